//! A block does a row.

use crate::packet::{Float, Packet};
use warpkiln::prelude::*;

const MOST_THREADS: usize = 256;

pub fn launch_for([rows, width]: [usize; 2]) -> Launch {
    Launch::new(
        rows.clamp(1, i32::MAX as usize),
        width.next_multiple_of(32).clamp(32, MOST_THREADS),
    )
}

#[kernel(max_threads = MOST_THREADS)]
pub fn forward<P: Packet>(
    x: Input2d<P>,
    residual: Input2d<P>,
    weight: Input2d<P>,
    eps: f32,
    out: BlockRows<P>,
    sum: BlockRows<P>,
    scales: BlockValues<f32>,
) {
    for (((y, out), (_, mut sum)), (_, row_scale)) in out.into_iter().zip(sum).zip(scales) {
        // A thread's last packet stays in registers. The others are read again, from the cache.
        let (mut squares, mut last) = (0.0, (0, P::zeroed()));
        for (i, sum) in sum.iter_mut() {
            let (a, b, mut rounded) =
                (x[[y, i]].fetch().read(), residual[[y, i]].fetch().read(), P::zeroed());
            rounded.write(|lane| a[lane] + b[lane]);
            last = (i, rounded);
            squares += rounded.read()[..P::LANES].iter().map(|value| value * value).sum::<f32>();
            *sum = rounded;
        }
        let mean = block::reduce(squares, |a, b| a + b) / (x.width() * P::LANES) as f32;
        let scale = 1.0 / (mean + eps).sqrt();
        if block::thread_rank() == 0 {
            row_scale.set(scale);
        }
        for ((i, out), (_, sum)) in out.into_iter().zip(sum) {
            let sum = if i == last.0 { last.1 } else { sum.fetch() }.read();
            let weight = weight[[0, i]].fetch().read();
            out.write(|lane| sum[lane] * scale * weight[lane]);
        }
    }
}

#[kernel(max_threads = MOST_THREADS)]
pub fn backward<T: Float>(
    sum: Input2d<T>,
    weight: &[T],
    scales: &[f32],
    grad_out: Input2d<T>,
    grad_sum: Input2d<T>,
    grad_x: BlockRows<T>,
    grad_residual: BlockRows<T>,
) {
    for ((y, grad_x), (_, grad_residual)) in grad_x.into_iter().zip(grad_residual) {
        let weighted = |i: usize| grad_out[[y, i]].to_f32() * weight[i].to_f32();
        let own: f32 = block::stride(sum.width()).map(|i| weighted(i) * sum[[y, i]].to_f32()).sum();
        let pull = block::reduce(own, |a, b| a + b) * scales[y].powi(3) / sum.width() as f32;
        for ((i, grad_x), (_, grad_residual)) in grad_x.into_iter().zip(grad_residual) {
            *grad_x = T::from_f32(
                scales[y] * weighted(i) - pull * sum[[y, i]].to_f32() + grad_sum[[y, i]].to_f32(),
            );
            *grad_residual = *grad_x;
        }
    }
}
