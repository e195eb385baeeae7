//! The method, which cub.cu repeats.

use warpkiln::{Result, prelude::*};

pub struct Measured {
    /// Microseconds for a replay of a graph that holds one call. Its scratch memory is already there.
    pub in_graph: f64,
    /// Microseconds for one of many calls in a row, each of which takes its scratch memory from a pool.
    pub in_calls: f64,
    pub checksum: u64,
}

/// The median of several batches, in a graph and in plain calls.
pub fn time(device: &Device, len: usize, mut work: impl FnMut() -> Result<()>) -> Result<[f64; 2]> {
    let median = |work: &mut dyn FnMut() -> Result<()>| {
        let (calls, batches) = (((1 << 27) / len).clamp(1, 32), if len < 1 << 27 { 7 } else { 3 });
        let mut times = Vec::new();
        for _ in 0..batches {
            work()?;
            let start = device.event()?;
            (0..calls).try_for_each(|_| work())?;
            times.push(device.event()?.since(&start)?.as_secs_f64() * 1e6 / calls as f64);
        }
        times.sort_by(f64::total_cmp);
        Result::<f64>::Ok(times[batches / 2])
    };
    let in_calls = median(&mut work)?;
    let graph = device.capture(work)?;
    Ok([median(&mut || graph.launch())?, in_calls])
}
