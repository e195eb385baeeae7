use super::{Operation, Scalar, Type};

/// The native widths, those seen in optimised crates, and some beyond.
pub const WIDTHS: [u32; 14] = [1, 7, 8, 16, 24, 32, 40, 56, 64, 96, 107, 128, 192, 256];

pub fn all() -> Vec<Operation> {
    WIDTHS.into_iter().flat_map(|bits| on(Type::int(bits))).collect()
}

/// For a scalar or a vector.
pub fn on(ty: Type) -> Vec<Operation> {
    let (bits, flags) = (ty.lane_bits(), ty.with_lanes_of(Scalar::Int(1)));
    let same = |name: &str, body: String| Operation::new(name, ty, ty, body);
    let mut all = Vec::new();
    for name in ["add", "sub", "mul"] {
        all.push(same(name, format!("%r = {name} $T %a, %b")));
    }
    for name in ["ult", "sle", "eq"] {
        all.push(Operation::new(
            &format!("icmp {name}"),
            ty,
            flags,
            format!("%r = icmp {name} $T %a, %b"),
        ));
    }
    for name in ["umin", "umax", "smin", "smax", "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"] {
        all.push(Operation::intrinsic(name, ty, ty, 2, ""));
    }
    for (name, count, rest) in [
        ("abs", 1, ", i1 false"),
        ("ctlz", 1, ", i1 false"),
        ("cttz", 1, ", i1 false"),
        ("ctpop", 1, ""),
        ("bitreverse", 1, ""),
    ] {
        all.push(Operation::intrinsic(name, ty, ty, count, rest));
    }
    // LLVM's code generator, the witness, fails on the others.
    if bits <= 128 || bits.is_power_of_two() {
        all.extend(["fshl", "fshr"].map(|name| Operation::intrinsic(name, ty, ty, 3, "")));
    }
    if bits % 16 == 0 {
        all.push(Operation::intrinsic("bswap", ty, ty, 1, ""));
    }
    for name in ["ucmp", "scmp"] {
        all.push(Operation::intrinsic(name, ty, ty.with_lanes_of(Scalar::Int(8)), 2, ""));
    }
    for name in ["uadd", "usub", "sadd", "ssub", "umul", "smul"] {
        let pair = format!("{{ $T, {flags} }}");
        all.push(same(
            &format!("{name}.with.overflow"),
            format!(
                "%pair = call {pair} @llvm.{name}.with.overflow($T %a, $T %b)\n%low = extractvalue {pair} %pair, 0\n\
                 %over = extractvalue {pair} %pair, 1\n%flipped = xor $T %low, {}\n%r = select {flags} %over, $T %flipped, $T %low",
                ty.all(-1)
            ),
        ));
    }
    let wide = ty.with_lanes_of(Scalar::Int(bits + 13));
    all.push(Operation::new("sext", ty, wide, format!("%r = sext $T %a to {wide}")));
    if bits == 1 {
        return all;
    }

    let amount = format!("%amount = urem $T %b, {}", ty.all(bits));
    for name in ["shl", "lshr", "ashr"] {
        all.push(same(name, format!("{amount}\n%r = {name} $T %a, %amount")));
    }
    for name in ["ushl.sat", "sshl.sat"] {
        all.push(same(name, format!("{amount}\n%r = call $T @llvm.{name}($T %a, $T %amount)")));
    }
    for name in ["udiv", "urem", "sdiv", "srem"] {
        // Of any size, but neither 0 nor -1.
        let divisor = format!(
            "%amount = urem $T %c, {}\n%any = ashr $T %b, %amount\n%next = add $T %any, {}\n\
             %bad = icmp ult $T %next, {}\n%divisor = select {flags} %bad, $T {}, $T %any",
            ty.all(bits),
            ty.all(1),
            ty.all(2),
            ty.all(3)
        );
        all.push(same(name, format!("{divisor}\n%r = {name} $T %a, %divisor")));
        all.push(same(&format!("{name} by 10"), format!("%r = {name} $T %a, {}", ty.all(10))));
    }
    all
}
