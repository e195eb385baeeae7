//! Fuses multiplies with adds for `#[kernel(fma)]`. libnvvm's own switch is for a whole module.
//!
//! ```llvm
//! %product = fmul float %a, %b
//! %sum = fadd float %product, %c            %sum = call float @__nv_fmaf(float %a, float %b, float %c)
//! ```

use crate::{
    analysis::reachability::Reach,
    llvm::{Builder, Module, Opcode, Type, Value},
    nvptx::launch::Launches,
    tools::libdevice::Libdevice,
};
use std::collections::HashSet;

/// A function that any other kernel calls too stays exact.
pub fn fuse_where_asked(module: &Module, launches: &Launches, libdevice: &Libdevice) {
    let mut roots = module.definitions();
    roots.retain(|global| !global.is_local());
    let asks =
        |root: &Value| launches.get(&root.name()).is_some_and(|launch| launch.bounds.fma != 0);
    let (fusing, exact): (Vec<_>, Vec<_>) = roots.into_iter().partition(asks);
    if fusing.is_empty() {
        return;
    }
    let exact: HashSet<_> = Reach::from_roots(exact).globals.into_iter().collect();
    let mut functions = Reach::from_roots(fusing).globals;
    functions.retain(|global| global.is_function() && !exact.contains(global));
    for sum in functions.into_iter().flat_map(Value::instructions) {
        if let Some(fused) = fused(module, libdevice, sum) {
            sum.replace_with(fused);
        }
    }
}

fn fused(module: &Module, libdevice: &Libdevice, sum: Value) -> Option<Value> {
    let (ty, subtracts) = (sum.ty(), sum.is(Opcode::FSub));
    let terms = (subtracts || sum.is(Opcode::FAdd)).then(|| sum.operands())?;
    // Of two products, the one with fewer other uses is the likelier to go.
    let products = (0..2).filter(|&side| terms[side].is(Opcode::FMul));
    let side = products.min_by_key(|&side| terms[side].users().len())?;
    let name = if ty == Type::f32() { "fmaf" } else { "fma" };
    let fma = libdevice.declare(module, name, Type::function(ty, &[ty; 3]))?;
    let builder = Builder::before(sum);
    let mut operands = [terms[side].operand(0), terms[side].operand(1), terms[1 - side]];
    if subtracts {
        let negated = &mut operands[if side == 0 { 2 } else { 0 }];
        *negated = builder.binary(Opcode::FSub, ty.float_constant(-0.0), *negated);
    }
    Some(builder.call(fma, &operands))
}
