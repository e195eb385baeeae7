//! The smallest Python package.

warpkiln::compile_kernels!();

#[warpkiln_python::module]
mod functions {
    use warpkiln::prelude::*;

    /// Adds `a * x` to `y`.
    #[python(shapes(y = x))]
    #[kernel]
    fn saxpy(a: f32, x: &[f32], y: Output<f32>) {
        for (i, y) in y {
            *y += a * x[i];
        }
    }
}
