//! Rewrites the PTX instructions that ptxas, and so the driver, miscompiles. libnvvm makes them up by
//! itself, so they cannot be kept out of its input. Inline assembly stays as it was written.

pub fn ptx(ptx: &str) -> String {
    let (mut repaired, mut is_inline_asm) = (String::with_capacity(ptx.len()), false);
    let mut is_in_call = false;
    for line in ptx.lines() {
        // A call spans lines. Unoptimised, libnvvm puts a `.loc` before each if the call has no source line.
        let mut words = line.split_whitespace().skip_while(|word| word.starts_with('@'));
        match words.next() {
            Some(".loc") if is_in_call => continue,
            Some("call" | "call.uni") => is_in_call = true,
            _ => {}
        }
        is_in_call &= !line.contains(';');
        match line.trim() {
            "// begin inline asm" => is_inline_asm = true,
            "// end inline asm" => is_inline_asm = false,
            _ => {}
        }
        match replacement(line).filter(|_| !is_inline_asm) {
            Some(statements) => repaired.extend(["\t{ ", &statements, " }\n"]),
            None => repaired.extend([line, "\n"]),
        }
    }
    repaired
}

fn replacement(line: &str) -> Option<String> {
    let (name, operands) = line.trim().strip_suffix(';')?.split_once(char::is_whitespace)?;
    let (operation, ty) = name.rsplit_once('.')?;
    let operands: Vec<_> = operands.split(',').map(str::trim).collect();
    Some(match (operation, &operands[..]) {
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

#[test]
fn no_line_marker_splits_a_call() {
    let split = ".loc 1 0 0\ncall.uni \n.loc 1 0 0\nf, \n.loc 1 0 0\n();\n.loc 1 2 3\nret;\n";
    assert_eq!(ptx(split), ".loc 1 0 0\ncall.uni \nf, \n();\n.loc 1 2 3\nret;\n");
}

#[test]
fn an_inserted_field_becomes_masks() {
    let masks = |line| {
        let statements = replacement(line).unwrap();
        let words = statements.split([' ', ';']).filter(|word| word.starts_with("0x"));
        words.collect::<Vec<_>>().join(" ")
    };
    assert_eq!(masks("bfi.b64 %rd3, %rd2, %rd1, 16, 16;"), "0xffff0000 0xffffffff0000ffff");
    assert_eq!(masks("bfi.b32 %r3, %r2, %r1, 24, 16;"), "0xff000000 0xffffff");
    assert_eq!(replacement("bfi.b64 %rd3, %rd2, %rd1, 32, 32;"), None);
}
