//! Rewrites today's LLVM IR into the subset that every supported libnvvm compiles correctly.
//!
//! Both dialects get the same rewrites, `freeze` apart, so that the path that most GPUs run is the one
//! tested for all. Each file says what libnvvm does without it.

mod allow_list;
mod atomics;
mod bit_operations;
mod constant_expressions;
mod endless_loops;
mod float_bits;
mod float_maths;
mod freezes;
mod helpers;
mod hints;
mod integer_arithmetic;
mod overlapping_copies;
mod read_only;
mod returned_arguments;
mod signatures;
mod stack_slots;
mod tensor_registers;
mod vectors;
mod wide_integers;
mod wide_products;

use crate::{
    Error, Options,
    libdevice::Libdevice,
    link::Archive,
    llvm::{Builder, Module, Opcode, Type, Value},
    lower,
    print::Dialect,
};
use warpkiln_toolkit::NvvmArch;

/// One instruction that a rule may replace.
struct Site<'a> {
    module: &'a Module,
    libdevice: &'a Libdevice,
    arch: NvvmArch,
    instruction: Value,
    opcode: Opcode,
    /// For an intrinsic, its name without `llvm.` and without its type suffixes; else empty.
    intrinsic: String,
    /// A call's arguments, or any other instruction's operands.
    operands: Vec<Value>,
    /// Positioned just before the instruction.
    builder: Builder,
}

/// Returns what stands for the instruction, or `None` to leave it to the next rule.
type Rule = fn(&Site) -> Option<Value>;

const RULES: [Rule; 9] = [
    hints::rewrite,
    vectors::rewrite,
    atomics::rewrite,
    overlapping_copies::rewrite,
    integer_arithmetic::rewrite,
    bit_operations::rewrite,
    float_bits::rewrite,
    float_maths::rewrite,
    wide_integers::rewrite,
];

pub fn run(
    module: &mut Module,
    archive: &Archive,
    libdevice: &Libdevice,
    options: &Options,
) -> Result<(), Error> {
    let arch = options.arch;
    read_only::mark_loads(module);
    endless_loops::keep_calls(module);
    tensor_registers::keep_floats(module);
    wide_products::chain(module);
    // Code that one round expands or links needs a further round.
    loop {
        vectors::scalarise(module);
        while apply_rules(module, libdevice, arch) {}
        if !wide_integers::expand_widest(module) && !wide_integers::link_builtins(module, archive)?
        {
            break;
        }
    }
    atomics::remove_scope_markers(module);
    signatures::simplify(module);
    helpers::inline(module);
    returned_arguments::hide(module);
    if matches!(Dialect::of(arch), Dialect::OpaquePointers) {
        stack_slots::keep_frames_apart(module);
    }
    stack_slots::share(module);
    module.run_passes("function(dce),globaldce");
    if options.use_constant_memory {
        lower::move_to_constant_memory(module);
    }
    lower::move_to_global_memory(module);
    constant_expressions::expand(module);
    freezes::remove(module, Dialect::of(arch));

    if let Err(faults) = module.verify() {
        panic!("legalising broke the module:\n{faults}");
    }
    allow_list::check(module)
}

/// Returns whether anything changed, since what one rule makes may need another.
fn apply_rules(module: &Module, libdevice: &Libdevice, arch: NvvmArch) -> bool {
    let mut changed = false;
    for instruction in module.instructions() {
        let opcode = instruction.opcode().expect("an instruction");
        let site = Site {
            module,
            libdevice,
            arch,
            instruction,
            opcode,
            intrinsic: intrinsic_family(instruction),
            operands: if opcode == Opcode::Call {
                instruction.arguments()
            } else {
                instruction.operands()
            },
            builder: Builder::before(instruction),
        };
        if let Some(replacement) = RULES.iter().find_map(|rule| rule(&site)) {
            instruction.replace_with(replacement);
            changed = true;
        }
    }
    changed
}

impl Site<'_> {
    fn ty(&self) -> Type {
        self.instruction.ty()
    }

    /// Calls the external function or intrinsic `name`.
    fn call(&self, name: &str, result: Type, arguments: &[Value]) -> Value {
        self.builder.call(self.module.declare(name, signature(result, arguments)), arguments)
    }

    /// What a rule returns to delete an instruction that has no result.
    fn nothing(&self) -> Value {
        assert!(self.ty() == Type::void());
        self.instruction
    }
}

fn signature(result: Type, arguments: &[Value]) -> Type {
    Type::function(result, &arguments.iter().map(|argument| argument.ty()).collect::<Vec<_>>())
}

/// `uadd.sat` for a call to `llvm.uadd.sat.i32`.
fn intrinsic_family(instruction: Value) -> String {
    let is_type_suffix = |part: &&str| {
        let mut letters = part.chars();
        letters.next().is_some_and(|kind| "ifpv".contains(kind))
            && letters.next().is_some_and(|next| next.is_ascii_digit())
    };
    let name = instruction.intrinsic().unwrap_or_default();
    name.split('.').take_while(|part| !is_type_suffix(part)).collect::<Vec<_>>().join(".")
}
