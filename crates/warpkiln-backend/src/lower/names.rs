//! Chooses the PTX names of kernels and constants, which arrive under their keys.

use crate::llvm::Value;
use std::collections::HashMap;

/// Those whose names start with `prefix`, each with the rest of its name, sorted.
pub fn with_prefix(globals: Vec<Value>, prefix: &str) -> Vec<(String, Value)> {
    let with_rest = |global: Value| Some((global.name().strip_prefix(prefix)?.to_owned(), global));
    let mut found: Vec<_> = globals.into_iter().filter_map(with_rest).collect();
    found.sort_by(|a, b| a.0.cmp(&b.0));
    found
}

/// For each key, the shortest that no other shares: the item's name, its path, or all of the key.
pub fn choose<'a>(keys: impl Iterator<Item = &'a str>) -> Vec<String> {
    let spellings = |key: &str| {
        let path = key.split_once('/').map_or(key, |(_, path)| path);
        let as_identifier =
            |text: &str| text.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        [
            path.rsplit(':').next().unwrap_or(path).to_owned(),
            as_identifier(path),
            as_identifier(key),
        ]
    };
    let spellings: Vec<_> = keys.map(spellings).collect();
    let mut uses = HashMap::<_, usize>::new();
    for (form, spelling) in spellings.iter().flat_map(|own| own.iter().enumerate()) {
        *uses.entry((form, spelling)).or_default() += 1;
    }
    let shortest =
        |own: &[String; 3]| (0..2).find(|&form| uses[&(form, &own[form])] == 1).unwrap_or(2);
    spellings.iter().map(|own| own[shortest(own)].clone()).collect()
}

#[test]
fn only_namesakes_get_longer_names() {
    let keys = ["a@1/a::init", "b@1/b::x::init", "b@1/b::step", "c@1.0/c::go", "c@2.0/c::go"];
    assert_eq!(
        choose(keys.into_iter()),
        ["a__init", "b__x__init", "step", "c_1_0_c__go", "c_2_0_c__go"]
    );
}
