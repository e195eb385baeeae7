//! Which tests a module has.

use crate::{
    chains, faults,
    gpu::{Gpu, NamedCheck},
    legacy, library, memory, params, threads, tools,
};
use anyhow::{Result, bail};
use differential_case::Case;
use differential_harness::{Expected, Recorded, Suite, TestModule, Variant};
use std::fmt;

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
    /// A test of `cuda_std`, and whether its launch is meant to fail.
    Library {
        check: library::Check,
        faults: bool,
    },
    /// Needs a real GPU.
    Launch(Check),
    /// Needs a real GPU, and spoils its context.
    Fault(Check),
    /// Needs a real GPU, and one of NVIDIA's tools, under which it runs another test.
    UnderTool(fn(&TestModule) -> Result<()>),
}

impl Kind {
    /// Whether it leaves a GPU's context unusable.
    pub fn faults(&self) -> bool {
        matches!(self, Self::Fault(_) | Self::Library { faults: true, .. })
    }
}

pub fn launches(lists: &[&[NamedCheck]]) -> Vec<(String, Kind)> {
    lists
        .concat()
        .into_iter()
        .map(|(name, check)| (name.into(), Kind::Launch(Box::new(check))))
        .collect()
}

pub fn of(module: &TestModule, on_jit: bool) -> Result<Vec<Test>> {
    let native = |cases: &[Case]| -> Vec<_> {
        cases.iter().map(|case| (case.kernel.to_owned(), Kind::Native(*case))).collect()
    };
    let mut tests = match &module.suite {
        // With contraction on, floats may differ from the host's by design.
        Suite::Language if module.variant.contracts() => Vec::new(),
        Suite::Language => native(differential_language::cases::ALL),
        Suite::Corpus(group) => match &**group {
            "crypto" => native(differential_corpus::crypto::ALL),
            "data" => native(differential_corpus::data::ALL),
            "numerics" => native(differential_corpus::numerics::ALL),
            _ => bail!("the corpus has no group `{group}`"),
        },
        Suite::Library | Suite::Legacy | Suite::Chains(_) if on_jit => Vec::new(),
        Suite::Chains(seeds) => chains::tests(seeds.clone()),
        Suite::Library => library::tests(Some(module.variant)),
        Suite::Legacy => launches(&[legacy::TESTS]),
        Suite::Recorded(name) => {
            let kernels = Recorded::load(&module.folder, name)?.0.into_iter();
            kernels
                .map(|(kernel, expected)| (kernel.clone(), Kind::Recorded { kernel, expected }))
                .collect()
        }
    };
    if module.suite == Suite::Language && !on_jit {
        tests.extend(launches(&[params::TESTS, memory::TESTS, threads::TESTS]));
        tests.extend(
            faults::tests(module.variant)
                .into_iter()
                .map(|(name, check)| (name.into(), Kind::Fault(check))),
        );
        tests.extend(match module.variant {
            Variant::Dev => {
                Some(("line_in_sanitizer".into(), Kind::UnderTool(tools::sanitizer_names_the_line)))
            }
            Variant::Debug => Some((
                "variables_in_debugger".into(),
                Kind::UnderTool(tools::debugger_shows_variables),
            )),
            _ => None,
        });
    }
    Ok(within(&module.name, tests))
}

pub fn within(group: &str, tests: Vec<(String, Kind)>) -> Vec<Test> {
    tests.into_iter().map(|(name, kind)| Test { name: format!("{group}/{name}"), kind }).collect()
}
