//! Every instruction and intrinsic at every kind of width, written as LLVM IR.
//!
//! Rust source cannot ask for an `i107` or a `<3 x i8>`; only the optimiser makes them, and not on
//! demand. So these functions are bundled into a kernel crate as bitcode. The right answers come from
//! LLVM's own code generator for this machine, given the IR as it is written here.

mod copies;
mod floats;
mod integers;
mod memory;
mod pairs;
mod vectors;

use crate::scratch::ScratchCrate;
use anyhow::Result;
use differential_case::{Input, Output};
use differential_harness::{Expected, Recorded, inputs, jit};

const INPUT_COUNT: usize = 256;
const GPU_TARGET: &str = "target datalayout = \"e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64\"\ntarget triple = \"nvptx64-nvidia-cuda\"\n";

#[derive(Clone, Copy, PartialEq)]
enum Scalar {
    Int(u32),
    Float(u32),
}

/// A scalar, or a vector of that many lanes.
#[derive(Clone, Copy, PartialEq)]
struct Type(Scalar, Option<u32>);

impl Type {
    const fn int(bits: u32) -> Self {
        Self(Scalar::Int(bits), None)
    }

    const fn float(bits: u32) -> Self {
        Self(Scalar::Float(bits), None)
    }

    fn lane_bits(self) -> u32 {
        let (Scalar::Int(bits) | Scalar::Float(bits)) = self.0;
        bits
    }

    fn bits(self) -> u32 {
        self.lane_bits() * self.1.unwrap_or(1)
    }

    fn with_lanes_of(self, scalar: Scalar) -> Self {
        Self(scalar, self.1)
    }

    /// As in an intrinsic's name.
    fn suffix(self) -> String {
        let kind = if matches!(self.0, Scalar::Int(_)) { 'i' } else { 'f' };
        format!(
            "{}{kind}{}",
            self.1.map(|lanes| format!("v{lanes}")).unwrap_or_default(),
            self.lane_bits()
        )
    }

    /// A constant with that value in each lane.
    fn all(self, value: impl std::fmt::Display) -> String {
        if self.1.is_some() {
            format!("splat ({} {value})", Self(self.0, None))
        } else {
            value.to_string()
        }
    }
}

impl std::fmt::Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self(scalar, Some(lanes)) => write!(f, "<{lanes} x {}>", Self(scalar, None)),
            Self(Scalar::Int(bits), None) => write!(f, "i{bits}"),
            Self(Scalar::Float(16), None) => f.write_str("half"),
            Self(Scalar::Float(32), None) => f.write_str("float"),
            Self(Scalar::Float(_), None) => f.write_str("double"),
        }
    }
}

/// Instructions that make `%r` from `%a`, `%b` and `%c`. `$T` is the operands' type.
struct Operation {
    name: String,
    operands: Type,
    result: Type,
    body: String,
    globals: String,
    /// In units in the last place.
    tolerance: u64,
}

impl Operation {
    fn new(name: &str, operands: Type, result: Type, body: impl Into<String>) -> Self {
        let name = format!("{}_{}", name.replace(['.', ' '], "_"), operands.suffix());
        Self { name, operands, result, body: body.into(), globals: String::new(), tolerance: 0 }
    }

    /// A call of `llvm.NAME` on the first `count` operands, and then `rest`. LLVM's parser declares it.
    fn intrinsic(name: &str, operands: Type, result: Type, count: usize, rest: &str) -> Self {
        let arguments = ["$T %a", "$T %b", "$T %c"][..count].join(", ");
        Self::new(
            name,
            operands,
            result,
            format!("%r = call {result} @llvm.{name}({arguments}{rest})"),
        )
    }

    fn function(&self) -> String {
        let Self { name, operands, result, .. } = self;
        let mut text =
            format!("{}\ndefine void @operation_{name}(ptr %x, ptr %out) {{\n", self.globals);
        for word in 0..4 {
            text += &format!(
                "%at{word} = getelementptr i64, ptr %x, i64 {word}\n%x{word} = load i64, ptr %at{word}, align 8\n"
            );
        }
        for (operand, order) in [("a", [0, 2, 1, 3]), ("b", [1, 3, 0, 2]), ("c", [2, 0, 3, 1])] {
            text += &operand_from_words(operand, *operands, order);
        }
        text += &format!("{}\n{}ret void\n}}\n", self.body, store_result(*result));
        text.replace("$T", &operands.to_string()).replace("$NAME", name)
    }
}

/// Joins the input's words. Now and then an integer is the smallest or the largest signed one, which
/// those words would seldom give at an odd width.
fn operand_from_words(name: &str, ty: Type, order: [usize; 4]) -> String {
    let (bits, int) = (ty.bits(), Type::int(ty.bits()));
    let (mut text, mut sum) = (String::new(), "0".to_owned());
    for (word, low) in order.into_iter().cycle().zip((0..bits).step_by(64)) {
        let id = format!("%{name}.{low}");
        text += &resize(&format!("{id}.word"), &format!("%x{word}"), 64, bits);
        text += &format!(
            "{id}.placed = shl {int} {id}.word, {low}\n{id} = or {int} {sum}, {id}.placed\n"
        );
        sum = id;
    }
    let id = format!("%{name}");
    text + &format!(
        "{id}.hash = mul i64 %x{}, -7046029254386353131\n{id}.kind = lshr i64 {id}.hash, 60\n\
         {id}.min = shl {int} 1, {}\n{id}.max = xor {int} {id}.min, -1\n\
         {id}.is_min = icmp eq i64 {id}.kind, 5\n{id}.is_max = icmp eq i64 {id}.kind, 11\n\
         {id}.either = select i1 {id}.is_min, {int} {id}.min, {int} {sum}\n\
         {id}.bits = select i1 {id}.is_max, {int} {id}.max, {int} {id}.either\n\
         {id} = bitcast {int} {id}.bits to {ty}\n",
        order[3],
        bits - 1
    )
}

fn store_result(ty: Type) -> String {
    let lanes = ty.with_lanes_of(Scalar::Int(ty.lane_bits()));
    let mut text = format!("%r.lanes = bitcast {ty} %r to {lanes}\n");
    // LLVM does not say which NaN arithmetic gives.
    let value = if ty == lanes {
        "%r.lanes"
    } else {
        let flags = ty.with_lanes_of(Scalar::Int(1));
        text += &format!(
            "%r.nan = fcmp uno {ty} %r, %r\n%r.tame = select {flags} %r.nan, {lanes} {}, {lanes} %r.lanes\n",
            lanes.all(-1)
        );
        "%r.tame"
    };
    let (int, words) = (Type::int(ty.bits()), ty.bits().div_ceil(64));
    text += &format!(
        "%r.bits = bitcast {lanes} {value} to {int}\nstore i64 {words}, ptr %out, align 8\n"
    );
    for word in 0..words {
        let id = format!("%r.{word}");
        text += &format!("{id}.low = lshr {int} %r.bits, {}\n", word * 64);
        text += &resize(&id, &format!("{id}.low"), ty.bits(), 64);
        text += &format!(
            "{id}.at = getelementptr i64, ptr %out, i64 {}\nstore i64 {id}, ptr {id}.at, align 8\n",
            word + 1
        );
    }
    text
}

fn resize(target: &str, value: &str, from: u32, to: u32) -> String {
    let cast = ["zext", "bitcast", "trunc"][(from.cmp(&to) as isize + 1) as usize];
    format!("{target} = {cast} i{from} {value} to i{to}\n")
}

pub fn prepare() -> Result<(ScratchCrate, Recorded)> {
    let operations: Vec<_> = [
        integers::all(),
        floats::all(),
        vectors::all(),
        memory::all(),
        pairs::all(),
        copies::all(),
    ]
    .into_iter()
    .flatten()
    .collect();
    let ir: String = operations.iter().map(Operation::function).collect();
    let case = |Operation { name, .. }: &Operation| {
        let source = format!(
            "use differential_case::{{Input, Output}};\n\
             unsafe extern \"C\" {{ safe fn operation_{name}(x: &Input, out: &mut Output); }}\n\
             pub fn run(x: &Input, out: &mut Output) {{ operation_{name}(x, out) }}"
        );
        (name.clone(), source)
    };
    let scratch =
        ScratchCrate::new("operations", &operations.iter().map(case).collect::<Vec<_>>())?;
    scratch
        .write("liboperations.a", archive_of(&jit::to_bitcode(&format!("{GPU_TARGET}{ir}"))?))?;
    scratch.write(
        "build.rs",
        r#"fn main() {
            println!("cargo::rerun-if-changed=liboperations.a");
            println!("cargo::rustc-link-search={}", env!("CARGO_MANIFEST_DIR"));
            println!("cargo::rustc-link-lib=static=operations");
        }"#,
    )?;

    let jit = jit::Jit::new(&ir, std::iter::empty())?;
    let answers = |Operation { name, tolerance, .. }: &Operation| {
        let address = jit.address_of(&format!("operation_{name}"))?;
        // SAFETY: `Operation::function` gives each this signature, and touches nothing else.
        let function =
            unsafe { std::mem::transmute::<usize, extern "C" fn(&Input, &mut Output)>(address) };
        let answer = |input| {
            let mut output = Output::EMPTY;
            function(&input, &mut output);
            output.written().to_vec()
        };
        Ok((
            name.clone(),
            Expected {
                outputs: inputs(INPUT_COUNT).into_iter().map(answer).collect(),
                tolerance: *tolerance,
            },
        ))
    };
    Ok((scratch, Recorded(operations.iter().map(answers).collect::<Result<_>>()?)))
}

/// In the format of `ar`. Bitcode's length is even, so it needs no padding.
fn archive_of(bitcode: &[u8]) -> Vec<u8> {
    let header = format!(
        "!<arch>\n{:16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n",
        "operations.o/",
        0,
        0,
        0,
        644,
        bitcode.len()
    );
    [header.as_bytes(), bitcode].concat()
}
