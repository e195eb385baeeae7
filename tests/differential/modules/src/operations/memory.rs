//! Each type on its way through memory, calls and branches, and the arithmetic of addresses.

use super::{Operation, Type, integers::WIDTHS, vectors};

pub fn all() -> Vec<Operation> {
    let scalars = WIDTHS.map(Type::int).into_iter().chain([Type::float(16)]);
    let types = scalars.chain(vectors::INTEGERS).chain(vectors::FLOATS).chain([vectors::FLAGS]);
    types.flat_map(journeys).chain(addresses()).collect()
}

fn journeys(ty: Type) -> Vec<Operation> {
    let with_globals = |name, globals: &str, body: &str| Operation {
        globals: globals.into(),
        ..Operation::new(name, ty, ty, body)
    };
    let through_memory = |volatile: &str| {
        // The far end of the output is scratch space. The second store must leave the first whole.
        format!(
            "%offset = urem i64 %x3, 8\n%far = getelementptr i8, ptr %out, i64 1024\n%first = getelementptr i8, ptr %far, i64 %offset\n\
             %same = and i64 %x3, 7\n%again = getelementptr i8, ptr %far, i64 %same\n%before = getelementptr i8, ptr %first, i64 -{}\n\
             store {volatile} $T %a, ptr %first, align 1\nstore {volatile} $T %b, ptr %before, align 1\n\
             call void asm sideeffect \"\", \"~{{memory}}\"()\n%r = load {volatile} $T, ptr %again, align 1",
            ty.bits().div_ceil(8)
        )
    };
    let callee = |name: &str, chosen: &str| {
        format!(
            "define internal {{ i8, [1 x $T] }} @$NAME.{name}($T %p, i1 %flag, $T %q) noinline {{\n\
             %pick = select i1 %flag, $T {chosen}\n%r = insertvalue {{ i8, [1 x $T] }} zeroinitializer, $T %pick, 1, 0\n\
             ret {{ i8, [1 x $T] }} %r\n}}\n"
        )
    };
    let callees = callee("one", "%p, $T %q") + &callee("two", "%q, $T %p");
    let call = |target: &str| {
        format!(
            "%flag = trunc i64 %x3 to i1\n%which = icmp ult i64 %x0, %x1\n%target = select i1 %which, ptr @$NAME.one, ptr {target}\n\
             %all = call {{ i8, [1 x $T] }} %target($T %a, i1 %flag, $T %b)\n%r = extractvalue {{ i8, [1 x $T] }} %all, 1, 0"
        )
    };
    let mut all = vec![
        Operation::new("unaligned", ty, ty, through_memory("")),
        Operation::new("volatile", ty, ty, through_memory("volatile")),
        with_globals("call", &callees, &call("@$NAME.one")),
        Operation::new(
            "loop",
            ty,
            ty,
            "%turns = urem i64 %x3, 5\nbr label %start\nstart:\nbr label %turn\nturn:\n%i = phi i64 [ 0, %start ], [ %next, %turn ]\n\
             %r = phi $T [ %a, %start ], [ %other, %turn ]\n%other = phi $T [ %b, %start ], [ %frozen, %turn ]\n%frozen = freeze $T %r\n\
             %next = add i64 %i, 1\n%again = icmp ult i64 %i, %turns\nbr i1 %again, label %turn, label %done\ndone:",
        ),
    ];
    // ptxas compiles every function whose address is taken again for each kernel that has such a call.
    if [16, 24, 107, 256].contains(&ty.bits()) {
        all.push(with_globals("call through pointer", &callees, &call("@$NAME.two")));
    }
    if ty == Type::int(ty.bits()) && ty.bits() > 1 {
        all.push(Operation::new(
            "switch",
            ty,
            ty,
            "switch $T %a, label %other [ $T 0, label %zero $T -1, label %ones $T 1, label %one ]\n\
             zero:\n%z = mul $T %b, %c\nbr label %done\nones:\n%o = mul $T %b, %b\nbr label %done\none:\n%n = mul $T %c, %c\nbr label %done\n\
             other:\nbr label %done\ndone:\n%r = phi $T [ %z, %zero ], [ %o, %ones ], [ %n, %one ], [ %a, %other ]",
        ));
    }
    all
}

/// No answer depends on where a static is.
fn addresses() -> Vec<Operation> {
    let long = Type::int(64);
    let globals = "@$NAME.bytes = internal global [64 x i8] c\"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ+/\", align 32\n\
                   @$NAME.other = internal global [3 x i64] [i64 5, i64 6, i64 7], align 8\n";
    let (bytes, other) =
        ("ptrtoint (ptr @$NAME.bytes to i64)", "ptrtoint (ptr @$NAME.other to i64)");
    // A round trip through memory, so that the optimiser cannot undo what made the value.
    let hide = |value: &str| {
        format!(
            "store volatile i64 {value}, ptr %out, align 8\n%hidden = load volatile i64, ptr %out, align 8\n"
        )
    };
    let read = "%byte = load i8, ptr %pointer, align 1\n%r = zext i8 %byte to i64";
    let scratch = "%far = getelementptr i8, ptr %out, i64 1024\n";
    let bodies = [
        ("address plus", format!("{}%pointer = inttoptr i64 %hidden to ptr\n{read}", hide(&format!("add (i64 {bytes}, i64 9)")))),
        ("address xor", format!("{}%back = xor i64 %hidden, 1024\n%pointer = inttoptr i64 %back to ptr\n{read}", hide(&format!("xor (i64 {bytes}, i64 1027)")))),
        ("address difference", format!("{}%back = add i64 %hidden, {other}\n%pointer = inttoptr i64 %back to ptr\n{read}", hide(&format!("sub (i64 {bytes}, i64 {other})")))),
        ("address truncated", format!("{}%low = trunc i64 %hidden to i32\n%same = icmp eq i32 %low, ptrtoint (ptr @$NAME.bytes to i32)\n%r = zext i1 %same to i64", hide(bytes))),
        ("address in aggregate", format!("{scratch}store volatile {{ i64, i64 }} {{ i64 3, i64 add (i64 {bytes}, i64 20) }}, ptr %far, align 8\n%second = getelementptr i64, ptr %far, i64 1\n%pointer = load volatile ptr, ptr %second, align 8\n{read}")),
        ("ptrmask", format!("%offset = urem i64 %a, 64\n%inside = getelementptr i8, ptr @$NAME.bytes, i64 %offset\n%pointer = call ptr @llvm.ptrmask(ptr %inside, i64 -8)\n{read}")),
        ("ptrtoaddr", "%offset = urem i64 %a, 64\n%inside = getelementptr i8, ptr @$NAME.bytes, i64 %offset\n%address = ptrtoaddr ptr %inside to i64\n%r = urem i64 %address, 32".into()),
        ("narrow index", format!("%index = trunc i64 %a to i5\n%middle = getelementptr i8, ptr @$NAME.bytes, i64 32\n%pointer = getelementptr i8, ptr %middle, i5 %index\n{read}")),
        ("memcpy inline", format!("{scratch}call void @llvm.memcpy.inline(ptr %far, ptr %x, i32 27, i1 true)\n%offset = urem i64 %a, 27\n%pointer = getelementptr i8, ptr %far, i64 %offset\n{read}")),
        ("memset inline", format!("{scratch}%fill = trunc i64 %b to i8\ncall void @llvm.memset.inline(ptr %far, i8 %fill, i64 27, i1 true)\n%offset = urem i64 %a, 27\n%pointer = getelementptr i8, ptr %far, i64 %offset\n{read}")),
        ("hints", "%likely = call i64 @llvm.expect(i64 %a, i64 1)\ncall void @llvm.prefetch(ptr %x, i32 0, i32 3, i32 1)\ncall void @llvm.sideeffect()\n\
                   call void (...) @llvm.fake.use(i64 %b)\n%laundered = call ptr @llvm.launder.invariant.group(ptr %x)\n%word = load i64, ptr %laundered, align 8\n%r = add i64 %likely, %word".into()),
    ];
    bodies
        .map(|(name, body)| Operation {
            globals: globals.into(),
            ..Operation::new(name, long, long, body)
        })
        .into()
}
