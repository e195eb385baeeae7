use super::{Operation, Scalar, Type, integers::WIDTHS};

const FLOATS: [Type; 3] = [Type::float(16), Type::float(32), Type::float(64)];
/// The largest bound that the CUDA programming guide gives for these is 4, and glibc's is 2.
const LIBDEVICE_TOLERANCE: u64 = 6;
const TWO_TO_127: &str = "0x47E0000000000000";
const MINUS_TWO_TO_127: &str = "0xC7E0000000000000";

pub fn all() -> Vec<Operation> {
    FLOATS
        .into_iter()
        .flat_map(|ty| [exact_on(ty), conversions(ty), with_other_results(ty), transcendental(ty)])
        .flatten()
        .collect()
}

/// For a scalar or a vector.
pub fn exact_on(ty: Type) -> Vec<Operation> {
    let (flags, bits) =
        (ty.with_lanes_of(Scalar::Int(1)), ty.with_lanes_of(Scalar::Int(ty.lane_bits())));
    let mut all = Vec::new();
    for name in ["fadd", "fsub", "fmul", "fdiv", "frem"] {
        all.push(Operation::new(name, ty, ty, format!("%r = {name} $T %a, %b")));
    }
    for name in ["olt", "uge", "one", "ueq"] {
        all.push(Operation::new(
            &format!("fcmp {name}"),
            ty,
            flags,
            format!("%r = fcmp {name} $T %a, %b"),
        ));
    }
    for name in ["sqrt", "floor", "ceil", "trunc", "round", "roundeven", "rint", "nearbyint"] {
        all.push(Operation::intrinsic(name, ty, ty, 1, ""));
    }
    for (name, count) in
        [("fma", 3), ("minimum", 2), ("maximum", 2), ("minimumnum", 2), ("maximumnum", 2)]
    {
        all.push(Operation::intrinsic(name, ty, ty, count, ""));
    }
    for name in ["minnum", "maxnum"] {
        // These may give either zero, and either answer for a signalling NaN.
        let quiet = |operand| format!("%quiet_{operand} = fadd $T %{operand}, zeroinitializer\n");
        let call = format!("%r = call $T @llvm.{name}($T %quiet_a, $T %quiet_b)");
        all.push(Operation::new(name, ty, ty, quiet("a") + &quiet("b") + &call));
    }
    // These keep even a NaN's bits.
    for (name, value) in [
        ("fneg", "fneg $T %a"),
        ("fabs", "call $T @llvm.fabs($T %a)"),
        ("copysign", "call $T @llvm.copysign($T %a, $T %b)"),
    ] {
        all.push(Operation::new(
            name,
            ty,
            bits,
            format!("%signed = {value}\n%r = bitcast $T %signed to {bits}"),
        ));
    }
    for mask in [1, 2, 4 | 256, 8 | 128, 16 | 512, 32, 64 | 3] {
        let body = format!("%r = call {flags} @llvm.is.fpclass($T %a, i32 {mask})");
        all.push(Operation::new(&format!("is.fpclass {mask}"), ty, flags, body));
    }
    all
}

fn conversions(ty: Type) -> Vec<Operation> {
    let mut all = Vec::new();
    for other in FLOATS.into_iter().filter(|&other| other != ty) {
        let cast = if other.bits() > ty.bits() { "fpext" } else { "fptrunc" };
        all.push(Operation::new(
            &format!("to {}", other.suffix()),
            ty,
            other,
            format!("%r = {cast} $T %a to {other}"),
        ));
    }
    for (int, sign) in
        WIDTHS.into_iter().flat_map(|bits| ["u", "s"].map(|sign| (Type::int(bits), sign)))
    {
        let (to, from) =
            (format!("to {sign}{}", int.bits()), format!("{sign}i to {}", ty.suffix()));
        if int.bits() <= 128 {
            all.push(Operation::new(
                &to,
                ty,
                int,
                format!("%r = call {int} @llvm.fpto{sign}i.sat($T %a)"),
            ));
            all.push(Operation::new(&from, int, ty, format!("%r = {sign}itofp $T %a to {ty}")));
        } else if ty.bits() > 16 {
            // At these widths the witness cannot saturate, and is wrong where the answer is infinite.
            let lowest = if sign == "s" { MINUS_TWO_TO_127 } else { "0.0" };
            let fits = format!(
                "%above = fcmp oge $T %a, {lowest}\n%below = fcmp ole $T %a, {TWO_TO_127}\n\
                 %within = and i1 %above, %below\n%fits = select i1 %within, $T %a, $T 2.5"
            );
            all.push(Operation::new(
                &to,
                ty,
                int,
                format!("{fits}\n%r = fpto{sign}i $T %fits to {int}"),
            ));
            let (shift, excess) = (
                if sign == "s" { "ashr" } else { "lshr" },
                if ty.bits() == 32 { int.bits() - 127 } else { 0 },
            );
            let body =
                format!("%fits = {shift} $T %a, {excess}\n%r = {sign}itofp $T %fits to {ty}");
            all.push(Operation::new(&from, int, ty, body));
        }
    }
    all
}

fn with_other_results(ty: Type) -> Vec<Operation> {
    let (int, long) = (Type::int(32), Type::int(64));
    let small = "%fits = fcmp olt $T %magnitude, 6.0e4\n%small = select i1 %fits, $T %a, $T 2.5";
    let small = format!("%magnitude = call $T @llvm.fabs($T %a)\n{small}\n");
    let exponent = "%narrow = trunc i64 %x1 to i8\n%exponent = sext i8 %narrow to i32\n";
    let part = |name: &str, second: Type, index: usize| {
        let pair = format!("{{ $T, {second} }}");
        let body = format!(
            "{small}%pair = call {pair} @llvm.{name}($T %small)\n%r = extractvalue {pair} %pair, {index}"
        );
        Operation::new(&format!("{name} {index}"), ty, [ty, second][index], body)
    };
    let mut all = vec![
        Operation::new(
            "ldexp",
            ty,
            ty,
            format!("{exponent}%r = call $T @llvm.ldexp($T %a, i32 %exponent)"),
        ),
        part("frexp", int, 0),
        part("frexp", int, 1),
    ];
    // LLVM's code generator, the witness, fails on this one for a half.
    all.extend([0, 1].map(|index| part("modf", ty, index)).into_iter().filter(|_| ty.bits() > 16));
    all.extend(
        [0, 1]
            .map(|index| Operation { tolerance: LIBDEVICE_TOLERANCE, ..part("sincos", ty, index) }),
    );
    for (name, result) in [("lround", int), ("llround", long), ("lrint", long), ("llrint", long)] {
        all.push(Operation::new(
            name,
            ty,
            result,
            format!("{small}%r = call {result} @llvm.{name}($T %small)"),
        ));
    }
    all
}

fn transcendental(ty: Type) -> Vec<Operation> {
    let unit = "%count = urem i64 %x0, 1000\n%whole = uitofp i64 %count to $T\n%unit = fdiv $T %whole, 1024.0\n\
                %thirds = urem i64 %x1, 7\n%n = trunc i64 %thirds to i32\n%other = uitofp i64 %thirds to $T\n";
    let unary = [
        "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "exp", "exp2",
        "exp10", "log", "log2", "log10",
    ];
    let binary = [("pow", ", $T %other"), ("atan2", ", $T %other"), ("powi", ", i32 %n")];
    let operation = |(name, rest)| {
        let body = format!("{unit}%r = call $T @llvm.{name}($T %unit{rest})");
        Operation { tolerance: LIBDEVICE_TOLERANCE, ..Operation::new(name, ty, ty, body) }
    };
    unary.map(|name| (name, "")).into_iter().chain(binary).map(operation).collect()
}
