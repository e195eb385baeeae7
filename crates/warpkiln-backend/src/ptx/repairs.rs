//! Rewrites the PTX instructions that ptxas, and so the driver, miscompiles. libnvvm makes them up by
//! itself, so they cannot be kept out of its input. Inline assembly stays as it was written.

use warpkiln_ptx::{Function, Instruction, Kind};

pub fn apply(function: &mut Function) {
    for statement in &mut function.body {
        if let Some(block) =
            statement.instruction().and_then(|instruction| guarded_replacement(&instruction))
        {
            (statement.kind, statement.text) = (Kind::Other, block.into());
        }
    }
}

/// A block in which each instruction has the original's guard. None of them writes a predicate.
fn guarded_replacement(instruction: &Instruction) -> Option<String> {
    let guarded = |statement: &str| match statement.starts_with('.') {
        false if !instruction.guard.is_empty() => format!("{} {statement}", instruction.guard),
        _ => statement.to_owned(),
    };
    let statements: Vec<_> =
        replacement(instruction)?.split_inclusive(';').map(str::trim).map(guarded).collect();
    Some(format!("{{ {} }}", statements.join(" ")))
}

fn replacement(instruction: &Instruction) -> Option<String> {
    let (operation, ty) = instruction.opcode.rsplit_once('.')?;
    Some(match (operation, &instruction.operands[..]) {
        // ptxas fuses one with a comparison of its result into an instruction for pairs of halves, and gets the
        // comparison wrong.
        ("min" | "max", [result, a, b]) if matches!(ty, "s16" | "u16") => {
            let wide = format!("{}32", &ty[..1]);
            format!(
                ".reg .{wide} %left, %right; cvt.{wide}.{ty} %left, {a}; cvt.{wide}.{ty} %right, {b}; {operation}.{wide} %left, %left, %right; cvt.u16.u32 {result}, %left;"
            )
        }
        // ptxas computes these in 32 bits and takes the result to fit, so -32768 comes out as +32768.
        ("neg" | "abs", [result, value]) if ty == "s16" => format!(
            ".reg .s32 %wide; cvt.s32.s16 %wide, {value}; {operation}.s32 %wide, %wide; cvt.u16.u32 {result}, %wide;"
        ),
        // ptxas folds a negation into what uses it, and then drops it from a three-way `max` or `min`, and
        // from the bound of a loop that it unrolls.
        ("neg", [result, value]) if matches!(ty, "s32" | "s64") => {
            format!("not.b{} {result}, {value}; add.{ty} {result}, {result}, 1;", &ty[1..])
        }
        // ptxas takes the result not to be negative, which for the smallest integer it is.
        ("abs", [result, value]) if matches!(ty, "s32" | "s64") => {
            let (bits, top) = (&ty[1..], if ty == "s32" { 31 } else { 63 });
            format!(
                ".reg .{ty} %sign; shr.{ty} %sign, {value}, {top}; xor.b{bits} {result}, {value}, %sign; sub.{ty} {result}, {result}, %sign;"
            )
        }
        // ptxas subtracts by adding the negation. If it finds that negation already made, as it does
        // after `abs`, it loses the carry of negating zero. Adding the complement and one is exact.
        ("sub.cc" | "subc.cc" | "subc", [result, a, b]) => {
            let bits = &ty[1..];
            let set_carry = if operation == "sub.cc" {
                format!("add.cc.u{bits} %not, -1, 1; ")
            } else {
                String::new()
            };
            let add = if operation == "subc" { "addc" } else { "addc.cc" };
            format!(
                ".reg .b{bits} %not; {set_carry}not.b{bits} %not, {b}; {add}.{ty} {result}, {a}, %not;"
            )
        }
        // ptxas converts a sign-extended field to a float as signed, even if told that it is unsigned.
        // It does not take these other ways of extending for a field.
        ("ld.param", [result, place]) if matches!(ty, "s8" | "s16") => {
            let (bits, wide) = (&ty[1..], register_bits(result)?);
            format!(
                ".reg .b32 %field; ld.param.u{bits} %field, {place}; cvt.s{wide}.{ty} {result}, %field;"
            )
        }
        ("bfe", [result, value, start, length]) if ty.starts_with('s') => {
            let [bits, start, length] =
                [&ty[1..], start, length].map(|number| number.parse::<u32>().ok());
            let (bits, down) = (bits?, bits?.checked_sub(length?)?);
            let up = down.checked_sub(start?)?;
            format!("shl.b{bits} {result}, {value}, {up}; shr.{ty} {result}, {result}, {down};")
        }
        // ptxas packs inserted fields into half registers, and can then write one to the wrong register.
        // The upper word of a pair is a whole register, and stays.
        ("bfi", [result, field, base, start, length]) if [*start, *length] != ["32", "32"] => {
            let [bits, start, length] =
                [&ty[1..], start, length].map(|number| number.parse::<u32>().ok());
            let ones = |count: u32| 1u128.unbounded_shl(count).wrapping_sub(1);
            let (all, start) = (ones(bits?), start?);
            let mask = ones(length?).unbounded_shl(start) & all;
            format!(
                ".reg .{ty} %field, %rest; shl.{ty} %field, {field}, {start}; and.{ty} %field, %field, {mask:#x}; and.{ty} %rest, {base}, {:#x}; or.{ty} {result}, %field, %rest;",
                all ^ mask
            )
        }
        _ => return None,
    })
}

/// By the names that libnvvm gives its integer registers.
fn register_bits(register: &str) -> Option<u32> {
    match register.trim_end_matches(|letter: char| letter.is_ascii_digit()) {
        "%rs" => Some(16),
        "%r" => Some(32),
        "%rd" => Some(64),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    fn repaired(line: &str) -> String {
        let text = format!(".func f()\n{{\n{line}\n}}\n");
        let mut ptx = warpkiln_ptx::Ptx::parse(&text);
        super::apply(&mut ptx.functions[0]);
        ptx.to_string().lines().nth(2).unwrap().into()
    }

    #[test]
    fn an_inserted_field_becomes_masks() {
        let masks = |line| {
            let statements = repaired(line);
            let words = statements.split([' ', ';']).filter(|word| word.starts_with("0x"));
            words.collect::<Vec<_>>().join(" ")
        };
        assert_eq!(masks("bfi.b64 %rd3, %rd2, %rd1, 16, 16;"), "0xffff0000 0xffffffff0000ffff");
        assert_eq!(masks("bfi.b32 %r3, %r2, %r1, 24, 16;"), "0xff000000 0xffffff");
        assert_eq!(masks("bfi.b64 %rd3, %rd2, %rd1, 32, 32;"), "");
    }

    #[test]
    fn a_guard_goes_on_each_instruction() {
        let expected = "{ @!%p2 not.b32 %r1, %r2; @!%p2 add.s32 %r1, %r1, 1; }";
        assert_eq!(repaired("@!%p2 neg.s32 %r1, %r2;"), expected);
        assert!(
            repaired("@%p1 abs.s16 %rs1, %rs2; // a")
                .starts_with("{ .reg .s32 %wide; @%p1 cvt.s32.s16")
        );
    }
}
