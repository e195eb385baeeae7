//! Which tests a module has.

use crate::{
    chains, faults,
    gpu::{Gpu, NamedCheck},
    library, memory, params, threads,
};
use anyhow::{Result, bail};
use differential_case::Case;
use std::fmt;
use test_harness::{Expected, Recorded, Suite, TestModule, Variant};

pub type Check = Box<dyn Fn(&Gpu) -> Result<()>>;

/// As an error, why a test was not run.
#[derive(Debug)]
pub struct Skip(pub &'static str);

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl std::error::Error for Skip {}

pub struct Test {
    pub name: String,
    pub kind: Kind,
}

pub enum Kind {
    /// Compared with the function that is linked into this program.
    Native(Case),
    Recorded {
        kernel: String,
        expected: Expected,
    },
    /// Needs a real GPU.
    Launch(Check),
    /// Needs a real GPU, and spoils its context.
    Fault(Check),
    /// Needs a real GPU, and compute-sanitizer.
    Sanitizer,
}

pub fn launches(lists: &[&[NamedCheck]]) -> Vec<(String, Kind)> {
    lists
        .concat()
        .into_iter()
        .map(|(name, check)| (name.into(), Kind::Launch(Box::new(check))))
        .collect()
}

pub fn of(module: &TestModule, on_cpu: bool) -> Result<Vec<Test>> {
    let native = |cases: &[Case]| -> Vec<_> {
        cases.iter().map(|case| (case.kernel.to_owned(), Kind::Native(*case))).collect()
    };
    let mut tests = match &module.suite {
        // With contraction on, floats may differ from the host's by design.
        Suite::Language if module.variant.contracts() => Vec::new(),
        Suite::Language => native(gpu_test_kernels::cases::ALL),
        Suite::Corpus(group) => match &**group {
            "crypto" => native(corpus_kernels::crypto::ALL),
            "data" => native(corpus_kernels::data::ALL),
            "numerics" => native(corpus_kernels::numerics::ALL),
            _ => bail!("the corpus has no group `{group}`"),
        },
        Suite::Library | Suite::Legacy | Suite::Chains(_) if on_cpu => Vec::new(),
        Suite::Chains(seeds) => chains::tests(seeds.clone()),
        Suite::Library => library::tests(module.variant),
        Suite::Legacy => launches(&[library::legacy::TESTS]),
        Suite::Recorded(name) => {
            let kernels = Recorded::load(&module.folder, name)?.0.into_iter();
            kernels
                .map(|(kernel, expected)| (kernel.clone(), Kind::Recorded { kernel, expected }))
                .collect()
        }
    };
    if module.suite == Suite::Language && !on_cpu {
        tests.extend(launches(&[params::TESTS, memory::TESTS, threads::TESTS]));
        tests.extend(
            faults::tests(module.variant)
                .into_iter()
                .map(|(name, check)| (name.into(), Kind::Fault(check))),
        );
        tests.extend(
            (module.variant == Variant::Dev).then(|| ("line_in_sanitizer".into(), Kind::Sanitizer)),
        );
    }
    Ok(tests
        .into_iter()
        .map(|(name, kind)| Test { name: format!("{}/{name}", module.name), kind })
        .collect())
}
