//! Inputs, and the comparing of results.

use anyhow::{Result, bail};
use fastrand::Rng;
use rayon::prelude::*;
use std::{
    fmt::Debug,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

/// Each call gives other values, and each run the same.
pub fn random<T: Clone + Default + Send>(
    count: usize,
    draw: impl Fn(&mut Rng) -> T + Sync,
) -> Vec<T> {
    static CALLS: AtomicU64 = AtomicU64::new(0);
    let (mut values, call) = (vec![T::default(); count], CALLS.fetch_add(1, Relaxed));
    values.par_chunks_mut(1 << 16).enumerate().for_each(|(index, chunk)| {
        let mut random = Rng::with_seed(call << 32 | index as u64).fork();
        chunk.fill_with(|| draw(&mut random));
    });
    values
}

/// From −1 to 1.
pub fn floats(count: usize) -> Vec<f32> {
    random(count, |random| 2.0 * random.f32() - 1.0)
}

/// `expected` gives the right value for an index, and how far from it a result may be.
pub fn expect_near(found: &[f32], expected: impl Fn(usize) -> (f64, f64) + Sync) -> Result<()> {
    // A NaN is near nothing.
    let is_near =
        |found: f32, (right, slack): (f64, f64)| (f64::from(found) - right).abs() <= slack;
    match (0..found.len()).into_par_iter().find_first(|&i| !is_near(found[i], expected(i))) {
        Some(i) => bail!("result {i} is {}, not {}", found[i], expected(i).0),
        None => Ok(()),
    }
}

pub fn expect_equal<T: PartialEq + Debug>(found: &[T], expected: &[T]) -> Result<()> {
    match (0..found.len().max(expected.len())).find(|&i| found.get(i) != expected.get(i)) {
        Some(i) => bail!("result {i} is {:?}, not {:?}", found.get(i), expected.get(i)),
        None => Ok(()),
    }
}

/// Checks all of `c = a * b` through its product with a random vector, in `f64`. `error` is what one
/// element's may typically be.
pub fn expect_product(
    n: usize,
    [a, b, c]: [&(dyn Fn(usize, usize) -> f32 + Sync); 3],
    error: f64,
) -> Result<()> {
    let times = |matrix: &(dyn Fn(usize, usize) -> f32 + Sync), vector: &[f64]| -> Vec<f64> {
        let row = |row| (0..n).map(|k| f64::from(matrix(row, k)) * vector[k]).sum();
        (0..n).into_par_iter().map(row).collect()
    };
    let signs = random(n, |random| if random.bool() { 1.0 } else { -1.0 });
    let (found, right) = (times(c, &signs), times(a, &times(b, &signs)));
    let found: Vec<_> = found.into_iter().map(|sum| sum as f32).collect();
    expect_near(&found, |row| (right[row], 6.0 * error * (n as f64).sqrt()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_or_unwritten_result_is_refused() {
        assert!(expect_near(&[1.0, 1.05], |_| (1.0, 0.1)).is_ok());
        for wrong in [1.2, f32::NAN] {
            assert!(expect_near(&[1.0, wrong], |_| (1.0, 0.1)).is_err());
        }
        assert!(expect_equal(&[1, 2], &[1, 2, 3]).is_err());
    }

    #[test]
    fn one_wrong_element_of_a_product_is_found() {
        let (a, b) = (floats(64), floats(64));
        let (a, b) = (|i: usize, k: usize| a[i * 8 + k], |k: usize, j: usize| b[k * 8 + j]);
        let right = |i, j| (0..8).map(|k| a(i, k) * b(k, j)).sum::<f32>();
        assert!(expect_product(8, [&a, &b, &right], 1e-6).is_ok());
        let wrong = |i, j| right(i, j) + if (i, j) == (5, 2) { 0.01 } else { 0.0 };
        assert!(expect_product(8, [&a, &b, &wrong], 1e-6).is_err());
    }
}
