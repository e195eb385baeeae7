//! One operation feeding another. ptxas folds a negation or a narrow result into the instruction that
//! uses it, and has then lost a carry or a wrap.

use super::{Operation, Type};

/// Each makes `%p` from `%u` and `%v`.
const PRODUCERS: [(&str, &str); 10] = [
    ("abs", "%p = call $T @llvm.abs($T %u, i1 false)"),
    ("nabs", "%abs = call $T @llvm.abs($T %u, i1 false)\n%p = sub $T 0, %abs"),
    ("neg", "%p = sub $T 0, %u"),
    (
        "maybe neg",
        "%neg = sub $T 0, %u\n%odd = trunc $T %v to i1\n%p = select i1 %odd, $T %neg, $T %u",
    ),
    ("not", "%p = xor $T %u, -1"),
    ("sub", "%p = sub $T %u, %v"),
    ("add", "%p = add $T %u, %v"),
    ("shl", "%p = shl $T %u, 3"),
    ("mul", "%p = mul $T %u, %v"),
    (
        "distance",
        "%max = call $T @llvm.smax($T %u, $T %v)\n%min = call $T @llvm.smin($T %u, $T %v)\n%p = sub $T %max, %min",
    ),
];

pub fn all() -> Vec<Operation> {
    let (long, wide) = (Type::int(64), Type::int(128));
    let mut all = Vec::new();
    for (producer, first) in PRODUCERS {
        let mut add = |consumer: &str, bits, result, second: &str| {
            all.push(Operation::new(
                &format!("{producer} then {consumer}"),
                Type::int(bits),
                result,
                format!("{}{first}\n{second}", operands(bits)),
            ));
        };
        for bits in [8, 16, 32] {
            add("sext", bits, long, "%r = sext $T %p to i64");
            add("zext", bits, long, "%r = zext $T %p to i64");
            add("compare", bits, Type::int(1), "%r = icmp slt $T %p, %b");
            add("convert", bits, Type::float(32), "%r = sitofp $T %p to float");
        }
        for bits in [16, 32, 64] {
            for name in ["sdiv", "srem"] {
                let divisor = "%small = and $T %b, 255\n%divisor = add $T %small, 3";
                add(
                    name,
                    bits,
                    Type::int(bits),
                    &format!("{divisor}\n%r = {name} $T %p, %divisor"),
                );
            }
        }
        let placings = [
            ("low", "%w = zext $T %p to i128"),
            ("high", "%z = zext $T %p to i128\n%w = shl i128 %z, 64"),
        ];
        for (place, widen) in placings {
            let other = "%o0 = zext i64 %x1 to i128\n%o1 = zext i64 %x3 to i128\n%o2 = shl i128 %o1, 64\n%o = or i128 %o0, %o2";
            for (name, last) in [
                ("negate", "sub i128 0, %w"),
                ("subtract", "sub i128 %o, %w"),
                ("take from", "sub i128 %w, %o"),
                ("add", "add i128 %o, %w"),
                ("less 3", "add i128 %w, -3"),
            ] {
                add(
                    &format!("{name} {place}"),
                    64,
                    wide,
                    &format!("{widen}\n{other}\n%r = {last}"),
                );
            }
        }
    }
    all
}

/// Often zero or the smallest integer, and with no `select` for the optimiser to move a pair apart by.
fn operands(bits: u32) -> String {
    let narrow = |target, word| super::resize(target, word, 64, bits);
    format!(
        "%coin = and i64 %x3, 1\n%distance = mul i64 %coin, {}\n%shifted = shl i64 %x0, %distance\n{}{}",
        bits - 1,
        narrow("%u", "%shifted"),
        narrow("%v", "%x2")
    )
}
