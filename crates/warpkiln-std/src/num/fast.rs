//! `f32` maths on the GPU's special function units: an instruction or two each, and less exact than
//! [`GpuFloat`](crate::GpuFloat). Subnormal arguments and results count as zero. On the host these are
//! `std`'s functions.

use core::f32::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2};

macro_rules! approximations {
    ($($(#[$doc:meta])* $name:ident($($x:ident),*) = $instruction:literal or $exact:expr;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name($($x: f32),*) -> f32 {
            #[cfg(target_os = "cuda")]
            {
                let result;
                pure!($instruction, out(reg32) result $(, in(reg32) $x)*);
                result
            }
            #[cfg(not(target_os = "cuda"))]
            $exact
        }
    )*};
}

approximations! {
    /// The sine. Within `-π..=π` it is off by at most 2⁻²⁰, and further out by more.
    sin(x) = "sin.approx.ftz.f32 {}, {};" or x.sin();
    /// The cosine, as exact as [`sin`].
    cos(x) = "cos.approx.ftz.f32 {}, {};" or x.cos();
    /// Two to the power of `x`, within 2 units in the last place.
    exp2(x) = "ex2.approx.ftz.f32 {}, {};" or x.exp2();
    /// The logarithm to base 2. Its error is 2⁻²², absolute within `0.5..2.0` and relative outside.
    log2(x) = "lg2.approx.ftz.f32 {}, {};" or x.log2();
    /// The square root, within 2 units in the last place.
    sqrt(x) = "sqrt.approx.ftz.f32 {}, {};" or x.sqrt();
    /// One over the square root, within 2 units in the last place.
    rsqrt(x) = "rsqrt.approx.ftz.f32 {}, {};" or x.sqrt().recip();
    /// One over `x`, within 1 unit in the last place.
    recip(x) = "rcp.approx.ftz.f32 {}, {};" or x.recip();
    /// `x / y`, within 2 units in the last place. It is 0 for a `y` beyond 2¹²⁶.
    div(x, y) = "div.approx.ftz.f32 {}, {}, {};" or x / y;
    /// The hyperbolic tangent, with a relative error of 2⁻¹¹. It needs sm_75.
    tanh(x) = "tanh.approx.f32 {}, {};" or x.tanh();
}

/// The tangent, from [`sin`] and [`cos`].
#[inline(always)]
pub fn tan(x: f32) -> f32 {
    div(sin(x), cos(x))
}

/// e to the power of `x`, from [`exp2`]. The error grows with `x`.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    exp2(x * LOG2_E)
}

/// Ten to the power of `x`, from [`exp2`]. The error grows with `x`.
#[inline(always)]
pub fn exp10(x: f32) -> f32 {
    exp2(x * LOG2_10)
}

/// The natural logarithm, from [`log2`].
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    log2(x) * LN_2
}

/// The logarithm to base 10, from [`log2`].
#[inline(always)]
pub fn log10(x: f32) -> f32 {
    log2(x) * LOG10_2
}

/// A positive `x` to the power of `y`, from [`log2`] and [`exp2`].
#[inline(always)]
pub fn powf(x: f32, y: f32) -> f32 {
    exp2(y * log2(x))
}
