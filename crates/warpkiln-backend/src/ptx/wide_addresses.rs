//! In a fast path, scales an index by a widening multiplication, which ptxas fuses with the addition of each base.
//! libnvvm writes that only if the extension is in the same block as the shift, which otherwise takes two
//! instructions, and two more for each base.
//!
//! ```text
//! cvt.u64.u32 %rd1, %r1;                    cvt.u64.u32 %rd1, %r1;  mov.b32 %low_rd1, %r1;
//! ...                                       ...
//! shl.b64 %rd2, %rd1, 2;                    mul.wide.u32 %rd2, %low_rd1, 4;
//! ```

use super::descriptors::general_call;
use std::collections::{BTreeSet, HashMap};
use warpkiln_ptx::{Function, Kind, Statement};

pub fn multiply(function: &mut Function) {
    if general_call(function).is_none() {
        return;
    }
    // For each register, the position and the source of the extension that is its only definition.
    let mut extensions = HashMap::new();
    for (position, statement) in function.body.iter().enumerate() {
        let own = statement.instruction();
        let written = match &own {
            Some(own) => own.operands.first().copied().filter(|first| !first.starts_with('[')),
            None => (statement.kind == Kind::Assembly).then_some(&*statement.text),
        };
        let extension = own.as_ref().filter(|own| own.guard.is_empty()).and_then(|own| {
            let ty =
                ["cvt.u64.u32", "cvt.s64.s32"].contains(&own.opcode).then(|| &own.opcode[8..])?;
            // A wider source would be cut down first.
            let number = own.operands[1].strip_prefix("%r")?.parse::<u32>().ok()?;
            Some((position, ty, number))
        });
        for register in written
            .unwrap_or_default()
            .split(|letter: char| letter != '%' && !letter.is_ascii_alphanumeric())
        {
            extensions.entry(register).and_modify(|first| *first = None).or_insert(extension);
        }
    }
    let (mut products, mut copies) = (Vec::new(), BTreeSet::new());
    for (position, statement) in function.body.iter().enumerate() {
        if let Some(shift) =
            statement.instruction().filter(|each| each.opcode == "shl.b64" && each.guard.is_empty())
            && let [result, wide, bits] = shift.operands[..]
            && let (Some(&Some((at, ty, source))), Ok(bits @ 1..8)) =
                (extensions.get(wide), bits.parse::<u32>())
        {
            let low = format!("%low_{}", &wide[1..]);
            products.push((position, format!("mul.wide.{ty} {result}, {low}, {};", 1 << bits)));
            copies.insert((at, low, source));
        }
    }
    products.into_iter().for_each(|(position, text)| function.body[position].text = text.into());
    // The source may change before the shift, so there is a copy.
    for (at, low, source) in copies.iter().rev() {
        function
            .body
            .insert(*at, Statement::new(Kind::Instruction, format!("mov.b32 {low}, %r{source};")));
    }
    let declare = |(_, low, _)| Statement::new(Kind::Directive, format!(".reg .b32 {low};"));
    function.body.splice(1..1, copies.into_iter().map(declare));
}

#[test]
fn only_a_register_that_is_always_an_extension_is_multiplied() {
    let kernel = |start, shift| {
        format!(
            ".entry k()\n{{{start}\n\tcvt.s64.s32 %rd1, %r7;\n\tcvt.u64.u32 %rd2, %r7;\n\t{shift}\n\
             \tshl.b64 %rd4, %rd2, 2;\n\t@%p1 mov.b64 %rd2, -1;\n\tcall.uni k_general$1, ();\n}}\n"
        )
    };
    let before = kernel("", "shl.b64 %rd3, %rd1, 3;");
    let mut ptx = warpkiln_ptx::Ptx::parse(&before);
    multiply(&mut ptx.functions[0]);
    let start = "\n\t.reg .b32 %low_rd1;\n\tmov.b32 %low_rd1, %r7;";
    assert_eq!(ptx.to_string(), kernel(start, "mul.wide.s32 %rd3, %low_rd1, 8;"));
}
