//! The last check before libnvvm, whose own verifier passes modules that it then miscompiles.
//! Whatever is not listed here is an error at its source line.

use super::{constant_expressions, intrinsic_family, signatures};
use crate::{
    analysis::report::Report,
    job::Error,
    llvm::{Module, Opcode, Ordering, Type, TypeKind, Value, ValueKind},
    nvptx::symbol,
    nvptx::{foreign::Foreign, initializer::Initializer},
};

const HELP: &str = "Warpkiln cannot express this for libnvvm; write it another way or with `asm!`, and please report it";

const INTRINSICS: [&str; 8] =
    ["memcpy", "memset", "trap", "ctpop", "ctlz", "cttz", "bswap", "bitreverse"];

pub fn check(module: &Module) -> Result<(), Error> {
    let mut report = Report::new(module);
    for global in report.reach.globals.clone() {
        if global.is_function() {
            for instruction in global.instructions() {
                if let Some(fault) = fault_in(instruction) {
                    report.error(instruction, format!("unsupported {fault}"), HELP);
                }
            }
        } else if !global.is_declaration()
            && let Err(fault) = Initializer::of(module, global)
        {
            report.error(
                global,
                format!("static `{}` holds {fault}", symbol::readable(global)),
                HELP,
            );
        }
    }
    let diagnostics = report.finish();
    if diagnostics.is_empty() { Ok(()) } else { Err(Error::Unsupported(diagnostics)) }
}

fn fault_in(instruction: Value) -> Option<String> {
    use Opcode::*;
    let is_wide = |value: Value| value.ty().any(&|kind| matches!(kind, TypeKind::Int(65..)));
    let allowed = match instruction.opcode()? {
        Ret | Br | Switch | Unreachable | Phi | Select | Freeze | ICmp | FCmp | Gep => true,
        Add | Sub | Mul | Shl | LShr | AShr | And | Or | Xor | FAdd | FSub | FMul | FDiv => true,
        Trunc | ZExt | SExt | FpTrunc | FpExt | PtrToInt | IntToPtr | BitCast | AddrSpaceCast => {
            true
        }
        ExtractElement | InsertElement | ExtractValue | InsertValue => true,
        UDiv | SDiv | URem | SRem | FpToUi | FpToSi | UiToFp | SiToFp => {
            !is_wide(instruction) && !is_wide(instruction.operand(0))
        }
        Load | Store => instruction.ordering() == Ordering::NotAtomic,
        Alloca => instruction.operand(0).as_u64() == Some(1),
        Call => match fault_in_call(instruction) {
            None => true,
            fault => return fault,
        },
        FNeg | FRem | PtrToAddr | Fence | CmpXchg | AtomicRmw | Other => false,
    };
    if !allowed {
        return Some(format!("instruction `{}`", instruction.to_string().split(", !").next()?));
    }
    instruction
        .operands()
        .into_iter()
        .find(|&operand| !is_allowed_operand(operand))
        .map(|operand| format!("constant `{operand}`"))
}

fn fault_in_call(call: Value) -> Option<String> {
    if let Some(name) = call.intrinsic() {
        let family = intrinsic_family(call);
        // Code for Rust-CUDA declares NVIDIA's own. libnvvm leaves one that it lacks undefined, which is found in the PTX.
        let (result, params) = call.call_type().signature();
        let is_scalar = |ty: &Type| {
            matches!(ty.kind(), TypeKind::Void | TypeKind::Int(1 | 16 | 32 | 64)) || ty.is_float()
        };
        let is_listed = INTRINSICS.contains(&&*family)
            || name.starts_with("nvvm.") && params.iter().chain([&result]).all(is_scalar);
        return (!is_listed || call.ty().is_vector()).then(|| format!("intrinsic `llvm.{name}`"));
    }
    let ty = call.call_type();
    let by_value = (0..call.arguments().len()).any(|index| call.by_value_type(index).is_some());
    let is_plain = (signatures::carrier(ty) == ty || Foreign::of(call.callee()).is_some())
        && !by_value
        && matches!(ty.kind(), TypeKind::Function { variadic: false, .. });
    (!is_plain && call.inline_asm().is_none()).then(|| format!("call of type `{ty}`"))
}

fn is_allowed_operand(value: Value) -> bool {
    match value.kind() {
        ValueKind::Instruction => true,
        ValueKind::Other => false,
        _ => {
            !constant_expressions::has_arithmetic(value)
                && value.operands().into_iter().all(is_allowed_operand)
        }
    }
}
