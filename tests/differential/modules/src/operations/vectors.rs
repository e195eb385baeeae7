use super::{Operation, Scalar, Type, floats, integers};

pub const INTEGERS: [Type; 3] =
    [Type(Scalar::Int(8), Some(4)), Type(Scalar::Int(16), Some(3)), Type(Scalar::Int(64), Some(4))];
pub const FLOATS: [Type; 2] = [Type(Scalar::Float(16), Some(2)), Type(Scalar::Float(32), Some(3))];
pub const FLAGS: Type = Type(Scalar::Int(1), Some(11));

pub fn all() -> Vec<Operation> {
    let mut all: Vec<_> = INTEGERS
        .into_iter()
        .flat_map(integers::on)
        .chain(FLOATS.into_iter().flat_map(floats::exact_on))
        .collect();
    for ty in INTEGERS.into_iter().chain([FLAGS]) {
        for name in ["add", "mul", "and", "or", "xor", "umin", "umax", "smin", "smax"] {
            all.push(Operation::intrinsic(
                &format!("vector.reduce.{name}"),
                ty,
                Type(ty.0, None),
                1,
                "",
            ));
        }
        all.extend(lane_moves(ty));
    }
    for ty in FLOATS {
        let (lane, bytes) = (Type(ty.0, None), ty.with_lanes_of(Scalar::Int(8)));
        for name in ["fadd", "fmul"] {
            let body = format!("%r = call {lane} @llvm.vector.reduce.{name}({lane} 1.5, $T %a)");
            all.push(Operation::new(&format!("reduce {name}"), ty, lane, body));
        }
        for name in ["fminimum", "fmaximum"] {
            all.push(Operation::intrinsic(&format!("vector.reduce.{name}"), ty, lane, 1, ""));
        }
        all.push(Operation::intrinsic("fptosi.sat", ty, bytes, 1, ""));
        all.push(Operation::new("sitofp", bytes, ty, format!("%r = sitofp $T %a to {ty}")));
    }
    all
}

fn lane_moves(ty: Type) -> Vec<Operation> {
    let (lanes, lane, flags) =
        (ty.1.expect("a vector"), Type(ty.0, None), ty.with_lanes_of(Scalar::Int(1)));
    let index = format!("%index = urem i64 %x3, {lanes}\n");
    let mask: Vec<_> =
        (0..5).map(|position| format!("i32 {}", (position * 5 + 1) % (lanes * 2))).collect();
    let memory = "%memory = alloca $T, align 32\nstore $T %a, ptr %memory, align 32\n%mask = icmp ult $T %b, %c\n";
    let mut all = vec![
        Operation::new(
            "extract",
            ty,
            lane,
            format!("{index}%r = extractelement $T %a, i64 %index"),
        ),
        Operation::new(
            "insert",
            ty,
            ty,
            format!(
                "{index}%lane = extractelement $T %b, i64 0\n%r = insertelement $T %a, {lane} %lane, i64 %index"
            ),
        ),
        Operation::new(
            "shuffle",
            ty,
            Type(ty.0, Some(5)),
            format!("%r = shufflevector $T %a, $T %b, <5 x i32> <{}>", mask.join(", ")),
        ),
        Operation::intrinsic("vector.reverse", ty, ty, 1, ""),
    ];
    if ty != FLAGS {
        let pointers = format!("<{lanes} x ptr>");
        let scattered = format!(
            "%order = urem $T %c, {}\n%pointers = getelementptr {lane}, ptr %memory, $T %order\n",
            ty.all(lanes)
        );
        let reload = "%r = load $T, ptr %memory, align 32";
        all.extend([
            ("masked load", format!("%r = call $T @llvm.masked.load(ptr align 32 %memory, {flags} %mask, $T %b)")),
            ("masked store", format!("call void @llvm.masked.store($T %b, ptr align 32 %memory, {flags} %mask)\n{reload}")),
            ("gather", format!("{scattered}%r = call $T @llvm.masked.gather({pointers} align 1 %pointers, {flags} %mask, $T %b)")),
            ("scatter", format!("{scattered}call void @llvm.masked.scatter($T %b, {pointers} align 1 %pointers, {flags} %mask)\n{reload}")),
        ].map(|(name, body)| Operation::new(name, ty, ty, format!("{memory}{body}"))));
    }
    all
}
