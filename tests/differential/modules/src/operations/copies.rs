//! `memcpy`, `memmove` and `memset`, which libnvvm writes out differently for each alignment and length.

use super::{Operation, Type};

pub fn all() -> Vec<Operation> {
    let mut all = Vec::new();
    for (place, buffer) in [
        ("stack", "alloca [256 x i8], align 16"),
        ("global", "call ptr @llvm.ptrmask(ptr %far, i64 -16)"),
    ] {
        for (align, length) in [1, 2, 4, 8, 16]
            .into_iter()
            .flat_map(|align| ["3", "13", "24", "70", "%any"].map(|length| (align, length)))
        {
            let (to, from) = (format!("ptr align {align} %to"), format!("ptr align {align} %from"));
            let calls = [
                ("memmove", format!("{to}, {from}")),
                ("memcpy", format!("{to}, ptr align {align} %apart")),
                ("memset", format!("{to}, i8 %fill")),
            ];
            for (name, arguments) in calls {
                let body = format!(
                    "%far = getelementptr i8, ptr %out, i64 1040\n%buffer = {buffer}\n{}call void @llvm.{name}({arguments}, i64 {length}, i1 false)\n{SUM}",
                    set_up(align)
                );
                let name =
                    format!("{name} {place} {} align {align}", length.trim_start_matches('%'));
                all.push(Operation::new(&name, Type::int(64), Type::int(64), body));
            }
        }
    }
    all
}

/// Fills the buffer with different bytes, and picks places in it that often overlap. Its size is
/// hidden, since unrolled loops would be slow to compile.
fn set_up(align: u32) -> String {
    format!(
        "store volatile i64 128, ptr %out, align 8\n%half = load volatile i64, ptr %out, align 8\n%whole = shl i64 %half, 1\n\
         br label %start\nstart:\nbr label %fill_byte\nfill_byte:\n%i = phi i64 [ 0, %start ], [ %next, %fill_byte ]\n\
         %byte = trunc i64 %i to i8\n%cell = getelementptr i8, ptr %buffer, i64 %i\nstore volatile i8 %byte, ptr %cell\n\
         %next = add i64 %i, 1\n%more = icmp ult i64 %next, %whole\nbr i1 %more, label %fill_byte, label %ready\nready:\n\
         %to.step = urem i64 %x0, 3\n%to.offset = mul i64 %to.step, {align}\n%to = getelementptr i8, ptr %buffer, i64 %to.offset\n\
         %from.step = urem i64 %x1, 3\n%from.offset = mul i64 %from.step, {align}\n%from = getelementptr i8, ptr %buffer, i64 %from.offset\n\
         %apart = getelementptr i8, ptr %from, i64 128\n%any = urem i64 %x2, 90\n%fill = trunc i64 %x3 to i8\n"
    )
}

/// A hash of the half of the buffer that may have been written.
const SUM: &str = "br label %sum\nsum:\n%j = phi i64 [ 0, %ready ], [ %later, %sum ]\n%hash = phi i64 [ 0, %ready ], [ %r, %sum ]\n\
    %source = getelementptr i8, ptr %buffer, i64 %j\n%read = load volatile i8, ptr %source\n%word = zext i8 %read to i64\n\
    %scaled = mul i64 %hash, 257\n%r = add i64 %scaled, %word\n%later = add i64 %j, 1\n%again = icmp ult i64 %later, %half\n\
    br i1 %again, label %sum, label %done\ndone:";
