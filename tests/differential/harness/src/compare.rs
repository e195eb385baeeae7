use crate::inputs;
use anyhow::{Result, ensure};
use differential_case::{Case, Output};
use serde::{Deserialize, Serialize};

/// The words that a kernel must give for each of the first so many [`inputs`].
#[derive(Clone, Serialize, Deserialize)]
pub struct Expected {
    pub outputs: Vec<Vec<u64>>,
    pub tolerance: u64,
}

impl Expected {
    /// Runs a case natively.
    pub fn of(case: &Case) -> Result<Self> {
        let mut outputs = Vec::new();
        for input in inputs(case.input_count) {
            let mut output = Output::EMPTY;
            (case.native)(&input, &mut output);
            let words = output.written();
            ensure!(
                words.starts_with(case.first_words),
                "the host gives {words:x?} for {input:x?}, not {:x?}",
                case.first_words
            );
            outputs.push(words.to_vec());
        }
        Ok(Self { outputs, tolerance: case.tolerance })
    }
}

pub fn compare(found: &[Output], expected: &Expected) -> Result<()> {
    ensure!(
        found.len() == expected.outputs.len(),
        "{} outputs are missing",
        expected.outputs.len() - found.len()
    );
    ensure!(expected.outputs.iter().any(|words| !words.is_empty()), "the case computes nothing");
    for ((input, found), words) in inputs(found.len()).iter().zip(found).zip(&expected.outputs) {
        ensure!(
            found.length == words.len(),
            "{} words, not {}, for {input:x?}",
            found.length,
            words.len()
        );
        for (index, (found, word)) in found.words.iter().zip(words).enumerate() {
            ensure!(
                found.abs_diff(*word) <= expected.tolerance,
                "word {index} is {found:#x}, not {word:#x}, for {input:x?}"
            );
        }
    }
    Ok(())
}
