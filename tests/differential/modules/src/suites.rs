//! The fixed suites, and the ways in which each is built.

use crate::{
    compile::Destination, in_parallel, operations, programs::Program, scratch::ScratchCrate, sweep,
};
use anyhow::{Result, ensure};
use cuda_builder::CudaBuilder;
use differential_harness::{
    Suite,
    Variant::{self, *},
};
use std::{fs, path::Path};
use warpkiln_toolkit::store;

const QUICK_PROGRAMS: u64 = 100;
const QUICK_CHAINS: u64 = 1024;
const SOURCE_INPUTS: usize = 512;

const VARIANTS: &[Variant] = &[Default, Fused, Dev, Unoptimised, Debug, Modern, Hopper, Switched];

/// Slowest first, so that the cores finish together.
const SUITES: [(&str, &[Variant]); 10] = [
    ("corpus-data", &[Default]),
    ("corpus-crypto", &[Default]),
    ("corpus-numerics", &[Default]),
    ("operations", &[Default, Modern]),
    ("library", &[Default, Dev, Modern, Hopper, Switched]),
    ("language", &[Default, Fused, Dev, Unoptimised, Debug, Modern]),
    ("programs", &[Default, Debug, Modern]),
    ("sources", &[Default, Dev, Debug, Modern]),
    ("chains", &[Default, Modern]),
    ("legacy", &[Default]),
];

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    destination: Destination,
    /// Build only the modules whose names contain one of these. A whole name, such as `corpus-data.dev`,
    /// may ask for any variant
    filters: Vec<String>,
}

pub fn build(Arguments { destination, filters }: &Arguments) -> Result<()> {
    let is_wanted = |name: &str, variant: Variant, is_usual: bool| {
        let name = format!("{name}.{variant:?}").to_lowercase();
        filters.contains(&name)
            || is_usual
                && (filters.is_empty() || filters.iter().any(|filter| name.contains(filter)))
    };
    let mut jobs = Vec::new();
    for (name, usual) in SUITES {
        let variants: Vec<_> = VARIANTS
            .iter()
            .filter(|&variant| is_wanted(name, *variant, usual.contains(variant)))
            .collect();
        if !variants.is_empty() {
            let (builder, suite) = prepare(name, destination)?;
            jobs.extend(
                variants
                    .into_iter()
                    .map(|&variant| (name, builder.clone(), suite.clone(), variant)),
            );
        }
    }
    ensure!(!jobs.is_empty(), "no module's name contains any of {filters:?}");
    in_parallel(jobs, |_, (name, builder, suite, variant)| {
        destination.compile(name, builder, suite, variant).map(drop)
    })
}

fn prepare(name: &str, destination: &Destination) -> Result<(CudaBuilder, Suite)> {
    if let Some(group) = name.strip_prefix("corpus-") {
        let builder = CudaBuilder::new("tests/differential/corpus");
        return Ok((
            builder.build_args(&["--no-default-features", "--features", group]),
            Suite::Corpus(group.into()),
        ));
    }
    let (scratch, answers) = match name {
        "language" => {
            return Ok((CudaBuilder::new("tests/differential/language"), Suite::Language));
        }
        "library" => return Ok((CudaBuilder::new("tests/device/library"), Suite::Library)),
        "legacy" => {
            return Ok((CudaBuilder::new("tests/device/legacy"), Suite::Legacy));
        }
        "chains" => return sweep::prepare(name, 0..QUICK_CHAINS),
        "operations" => operations::prepare()?,
        "programs" => {
            let programs: Vec<_> = (0..QUICK_PROGRAMS)
                .map(|seed| (format!("seed_{seed}"), Program::generate(seed).source()))
                .collect();
            let scratch = ScratchCrate::new(name, &programs)?;
            let answers = scratch.native_answers(Program::INPUT_COUNT)?;
            (scratch, answers)
        }
        _ => {
            let read = |file: &Path| {
                Ok((
                    file.file_stem().unwrap_or_default().display().to_string(),
                    fs::read_to_string(file)?,
                ))
            };
            let files = store::entries_named(Path::new("tests/differential/modules/sources"), "");
            let scratch = ScratchCrate::new(
                name,
                &files.iter().map(|file| read(file)).collect::<Result<Vec<_>>>()?,
            )?;
            let answers = scratch.native_answers(SOURCE_INPUTS)?;
            (scratch, answers)
        }
    };
    // Every toolchain must give the same answers, so they share the file.
    answers.save(&destination.out, name)?;
    Ok((scratch.builder(), Suite::Recorded(name.into())))
}
