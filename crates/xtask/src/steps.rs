//! Times the steps of a task.

use anyhow::{Context, Result};
use std::time::{Duration, Instant};

/// Prints each step's time when it is dropped, so also after one has failed.
#[derive(Default)]
pub struct Steps(Vec<(String, Duration)>);

impl Steps {
    pub fn run<T>(&mut self, name: &str, step: impl FnOnce() -> Result<T>) -> Result<T> {
        println!("\n== {name}");
        let (start, outcome) = (Instant::now(), step());
        self.0.push((name.into(), start.elapsed()));
        outcome.with_context(|| format!("in the step \"{name}\""))
    }
}

impl Drop for Steps {
    fn drop(&mut self) {
        let total = ("in all".into(), self.0.iter().map(|(_, time)| time).sum());
        println!();
        for (name, time) in self.0.iter().chain([&total]) {
            println!("{:5} s  {name}", time.as_secs());
        }
    }
}
