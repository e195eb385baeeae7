//! Gives each `#[constant]` static its name in the PTX, and notes its type for the host.

use super::{entries::words, names};
use crate::{
    job::Item,
    llvm::{Module, Value},
};
use warpkiln_abi::symbols::{CONSTANT, CONSTANT_LAYOUT};

pub fn name(module: &Module) -> Vec<Item> {
    type Keyed = (String, Value);
    let [statics, layouts] =
        [CONSTANT, CONSTANT_LAYOUT].map(|prefix| names::with_prefix(module.variables(), prefix));
    let names = names::choose(statics.iter().map(|(key, _)| &**key));
    let item = |(((key, variable), (_, layout)), name): ((Keyed, Keyed), String)| {
        variable.set_name(&name);
        // LLVM changes a name that is taken.
        let item = Item {
            key,
            name: variable.name(),
            layout: words(layout).first().copied().unwrap_or(0),
        };
        layout.delete();
        item
    };
    statics.into_iter().zip(layouts).zip(names).map(item).collect()
}
