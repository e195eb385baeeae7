//! A transformer's residual addition and RMSNorm in one pass, forward and backward, as a Python package.

#![forbid(unsafe_code)]

mod kernels;
mod packet;

// Earlier GPUs have no instruction that rounds to `bf16`.
warpkiln::compile_kernels!(arch = "sm_80", cubins = ["sm_80", "sm_90"], fma_contraction = true);

#[warpkiln_python::module]
mod functions {
    use crate::{
        kernels::{BackwardMethod, ForwardMethod, launch_for},
        packet::Float,
    };
    use warpkiln::{Result, Shaped, ShapedMut, prelude::*};

    /// Adds `residual` to `x`, divides each row of the sum by its root mean square, and weights each column.
    ///
    /// Returns that, the sum, and the factor by which each row was scaled.
    #[python(
        T = [f32, f16, bf16],
        shapes(residual = x, weight = x[-1..], out = x, sum = x, scales = x[..-1]),
        overwrites(out, sum, scales),
        backward = add_rms_norm_backward,
    )]
    #[expect(clippy::too_many_arguments)]
    fn add_rms_norm<T: Float>(
        device: &Device,
        x: Shaped<T, 2>,
        residual: Shaped<T, 2>,
        weight: View<T>,
        eps: f32,
        out: ShapedMut<T, 2>,
        sum: ShapedMut<T, 2>,
        scales: ViewMut<f32>,
    ) -> Result<()> {
        let ([rows, width], weight) = (x.shape(), weight.shaped([1, weight.len()]));
        if [x, residual, weight].iter().all(Shaped::can_cast::<T::Wide>)
            && [&out, &sum].iter().all(|own| own.can_cast::<T::Wide>())
        {
            let x = x.cast::<T::Wide>()?;
            let (residual, weight) = (residual.cast::<T::Wide>()?, weight.cast::<T::Wide>()?);
            return device.with(launch_for(x.shape())).forward(
                x,
                residual,
                weight,
                eps,
                out.cast::<T::Wide>()?,
                sum.cast::<T::Wide>()?,
                scales,
            );
        }
        device.with(launch_for([rows, width])).forward(x, residual, weight, eps, out, sum, scales)
    }

    /// The gradients of `add_rms_norm`.
    #[python(
        T = [f32, f16, bf16],
        shapes(grad_out = sum, grad_sum = sum, weight = sum[-1..], scales = sum[..-1], grad_x = sum, grad_residual = sum, grad_weight = weight),
        overwrites(grad_x, grad_residual, grad_weight),
    )]
    #[expect(clippy::too_many_arguments)]
    fn add_rms_norm_backward<T: Float>(
        device: &Device,
        sum: &Buffer<T>,
        weight: &Buffer<T>,
        scales: &Buffer<f32>,
        grad_out: &Buffer<T>,
        grad_sum: &Buffer<T>,
        grad_x: &mut Buffer<T>,
        grad_residual: &mut Buffer<T>,
        grad_weight: &mut Buffer<T>,
    ) -> Result<()> {
        let shape @ [rows, width] = [scales.len(), weight.len()];
        let [of_sum, of_out, sums] = [grad_sum, grad_out, sum].map(|buffer| buffer.shaped(shape));
        device.with(launch_for(shape)).backward(
            sums,
            weight,
            scales,
            of_out,
            of_sum,
            grad_x.shaped_mut(shape),
            grad_residual.shaped_mut(shape),
        )?;

        // A column is summed in bands of rows, so that there are threads enough, and the order is always the same.
        const BAND: usize = 64;
        let partial = device.from_fn(rows.div_ceil(BAND) * width, |i| {
            let (first, x) = (i / width * BAND, i % width);
            let term = |y: usize| {
                grad_out[y * width + x].to_f32() * sum[y * width + x].to_f32() * scales[y]
            };
            (first..rows.min(first + BAND)).map(term).sum::<f32>()
        })?;
        grad_weight.for_each(|x, total| {
            *total = T::from_f32(partial.as_slice().iter().skip(x).step_by(width).sum())
        })
    }
}
