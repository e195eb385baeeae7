//! Aligns the frame of each function that may pass arguments on the stack. ptxas stores those 16 bytes at a time,
//! but aligns a frame to only 8 unless a variable asks for more. The store then faults with "misaligned address".

use std::collections::{HashMap, HashSet};
use warpkiln_ptx::{Function, Kind, Ptx, Statement};

/// What the standard calling convention has registers for. Recursion and calls through pointers use it.
const STANDARD_BYTES: u32 = 48;
/// For other calls, ptxas takes as many registers as it can spare.
const OTHER_BYTES: u32 = 128;

pub fn align_frames(ptx: &mut Ptx) {
    let in_registers = if has_standard_calls(ptx) { STANDARD_BYTES } else { OTHER_BYTES };
    for function in ptx.functions.iter_mut().filter(|each| largest_call(each) > in_registers) {
        let variable = ".local .align 16 .b8 __frame_alignment[1];";
        function.body.insert(1, Statement::new(Kind::Directive, variable.into()));
    }
}

/// Functions that call only finished ones are taken away in turn. What remains recurses, or calls a register.
fn has_standard_calls(ptx: &Ptx) -> bool {
    let callees = |function: &Function| -> Vec<String> {
        let calls =
            function.body.iter().filter_map(|each| Some(each.instruction()?.callee()?.0.into()));
        calls.collect()
    };
    let mut waiting: HashMap<_, _> =
        ptx.functions.iter().map(|each| (each.name, callees(each))).collect();
    let mut finished: HashSet<&str> = ptx.externals.iter().copied().collect();
    loop {
        let ready =
            waiting.extract_if(|_, callees| callees.iter().all(|name| finished.contains(&**name)));
        let ready = Vec::from_iter(ready.map(|(name, _)| name));
        if ready.is_empty() {
            return !waiting.is_empty();
        }
        finished.extend(ready);
    }
}

/// The bytes of its arguments and its result, which are declared just before it.
fn largest_call(function: &Function) -> u32 {
    let (mut largest, mut bytes) = (0, 0u32);
    for statement in &function.body {
        if let Some((size, alignment)) = statement.text.strip_prefix(".param ").and_then(layout) {
            bytes = bytes.next_multiple_of(alignment) + size;
        } else if statement.instruction().is_some_and(|each| each.callee().is_some()) {
            largest = largest.max(std::mem::take(&mut bytes));
        }
    }
    largest
}

/// The size and the alignment of `.b64 param0;` or `.align 8 .b8 param0[16];`.
fn layout(declaration: &str) -> Option<(u32, u32)> {
    let words = Vec::from_iter(declaration.split([' ', '[', ']']));
    match words[..] {
        [".align", alignment, _, _, size, _] => size.parse().ok().zip(alignment.parse().ok()),
        [ty, _] => ty
            .get(2..)?
            .parse()
            .ok()
            .map(|bits: u32| (bits.div_ceil(32) * 4, bits.div_ceil(32) * 4)),
        _ => None,
    }
}

#[test]
fn only_a_call_that_overflows_the_registers_needs_it() {
    let aligned = |callee: &str, bytes: u32| {
        let text = format!(
            ".func leaf()\n{{\n\tret;\n}}\n.func f()\n{{\n\t.param .b32 param0;\n\
             \t.param .align 8 .b8 param1[{bytes}];\n\tcall.uni {callee}, (param0, param1);\n}}\n"
        );
        let mut ptx = Ptx::parse(&text);
        align_frames(&mut ptx);
        ptx.to_string().matches("__frame_alignment").count()
    };
    let cases = [("f", 40), ("f", 48), ("%rd1", 48), ("leaf", 48), ("leaf", 128)];
    assert_eq!(cases.map(|(callee, bytes)| aligned(callee, bytes)), [0, 1, 1, 0, 1]);
}
