// The wheel has machine code for these GPUs and their families, and PTX for any other.
warpkiln::compile_kernels!(cubins = ["sm_75", "sm_80", "sm_90", "sm_100", "sm_120"]);

#[warpkiln_python::module]
mod functions {
    use warpkiln::prelude::*;

    /// Divides each row of `x` by its root mean square, and weights each column.
    #[python(T = [f32, f16, bf16], shapes(weight = x[-1..], out = x), overwrites(out))]
    #[kernel]
    fn rms_norm<T: Float>(x: Input2d<T>, weight: &[T], eps: f32, out: BlockRows<T>) {
        for (y, out) in out {
            let row = x.row(y);
            let own: f32 = block::stride(row.len()).map(|i| row[i].into().powi(2)).sum();
            let mean = block::reduce(own, |a, b| a + b) / row.len() as f32;
            for (i, out) in out {
                *out = T::round(row[i].into() / (mean + eps).sqrt() * weight[i].into());
            }
        }
    }

    /// Takes the elements of `values` at those indices.
    #[python(shapes(out = indices), overwrites(out))]
    fn take(
        _: &Device,
        values: View<f32>,
        indices: View<i64>,
        out: ViewMut<f32>,
    ) -> warpkiln::Result<()> {
        out.for_each(|i, out| *out = values[indices[i] as usize])
    }

    /// The kernel computes in `f32`, whatever the arrays hold.
    trait Float: Copy + Into<f32> {
        fn round(value: f32) -> Self;
    }

    impl Float for f32 {
        fn round(value: f32) -> Self {
            value
        }
    }

    impl Float for f16 {
        fn round(value: f32) -> Self {
            Self::from_f32(value)
        }
    }

    impl Float for bf16 {
        fn round(value: f32) -> Self {
            Self::from_f32(value)
        }
    }
}
