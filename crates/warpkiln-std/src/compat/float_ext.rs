//! The special functions of libdevice that `std` has no methods for.

use crate::{float::sealed::Sealed, intrinsics};
#[cfg(not(target_os = "cuda"))]
use core::f64::consts::{PI, SQRT_2};

macro_rules! float_ext {
    ($($(#[$doc:meta])* $name:ident($this:ident $(, $other:ident: $ty:ty)*) -> $result:ty = $function:ident $arguments:tt or |$x:ident| $on_cpu:expr;)*) => {
        /// Special functions of `f32` and `f64`. On the GPU they are libdevice's, and on the host the `libm`
        /// crate's.
        pub trait FloatExt: Sized + Sealed {
            $($(#[$doc])* #[must_use] fn $name(self $(, $other: $ty)*) -> $result;)*

            /// The sine and the cosine of `self * π`.
            #[must_use]
            fn sincospi(self) -> (Self, Self);

            /// A fraction of magnitude in `0.5..1.0`, and the power of two that makes it `self`.
            #[must_use]
            fn frexp(self) -> (Self, i32);

            /// `self` clamped to `0.0..=1.0`, and 0 for NaN.
            #[must_use]
            fn saturate(self) -> Self;
        }

        macro_rules! implement {
            ($float:ident, $suffix:literal) => {pastey::paste! {
                impl FloatExt for $float {
                    $(
                        #[inline(always)]
                        fn $name($this $(, $other: $ty)*) -> $result {
                            // SAFETY: it takes no pointer.
                            on_gpu!(unsafe { intrinsics::[<$function $suffix>] $arguments }, else {
                                let $x = f64::from($this);
                                $on_cpu as _
                            })
                        }
                    )*

                    #[inline(always)]
                    fn sincospi(self) -> (Self, Self) {
                        #[cfg(not(target_os = "cuda"))]
                        return (FloatExt::sinpi(self), FloatExt::cospi(self));
                        let (mut sine, mut cosine) = (0.0, 0.0);
                        // SAFETY: both pointers are to locals.
                        unsafe { intrinsics::[<sincospi $suffix>](self, &raw mut sine, &raw mut cosine) };
                        (sine, cosine)
                    }

                    #[inline(always)]
                    fn frexp(self) -> (Self, i32) {
                        #[cfg(not(target_os = "cuda"))]
                        return libm::[<frexp $suffix>](self);
                        let mut exponent = 0;
                        // SAFETY: the pointer is to a local.
                        (unsafe { intrinsics::[<frexp $suffix>](self, &raw mut exponent) }, exponent)
                    }

                    #[inline(always)]
                    fn saturate(self) -> Self {
                        if self > 0.0 { self.min(1.0) } else { 0.0 }
                    }
                }
            }};
        }
        implement!(f32, "f");
        implement!(f64, "");
    };
}

float_ext! {
    /// The cosine of `self * π`.
    cospi(self) -> Self = cospi(self) or |x| ((x % 2.0) * PI).cos();
    /// The sine of `self * π`.
    sinpi(self) -> Self = sinpi(self) or |x| ((x % 2.0) * PI).sin();
    /// erf.
    error_function(self) -> Self = erf(self) or |x| libm::erf(x);
    /// erfc, which is `1 - erf` without its loss of precision.
    complementary_error_function(self) -> Self = erfc(self) or |x| libm::erfc(x);
    /// The inverse of erfc.
    inv_complementary_error_function(self) -> Self = erfcinv(self) or |x| inverse_erfc(x);
    /// `exp(self²) * erfc(self)`.
    scaled_complementary_error_function(self) -> Self = erfcx(self) or |x| scaled_erfc(x);
    /// The exponent of the highest power of two within the magnitude.
    unbiased_exp(self) -> i32 = ilogb(self) or |x| libm::ilogb(x);
    /// The Bessel function of the first kind, of order 0.
    j0(self) -> Self = j0(self) or |x| libm::j0(x);
    /// The Bessel function of the first kind, of order 1.
    j1(self) -> Self = j1(self) or |x| libm::j1(x);
    /// The Bessel function of the first kind.
    jn(self, order: i32) -> Self = jn(order, self) or |x| libm::jn(order, x);
    /// The Bessel function of the second kind, of order 0.
    y0(self) -> Self = y0(self) or |x| libm::y0(x);
    /// The Bessel function of the second kind, of order 1.
    y1(self) -> Self = y1(self) or |x| libm::y1(x);
    /// The Bessel function of the second kind.
    yn(self, order: i32) -> Self = yn(order, self) or |x| libm::yn(order, x);
    /// `self` times two to the power of `exponent`.
    ldexp(self, exponent: i32) -> Self = ldexp(self, exponent) or |x| libm::ldexp(x, exponent);
    /// The same as [`Self::ldexp`].
    scale_by_n(self, exponent: i32) -> Self = scalbn(self, exponent) or |x| libm::scalbn(x, exponent);
    /// The natural logarithm of the gamma function's magnitude.
    log_gamma(self) -> Self = lgamma(self) or |x| libm::lgamma(x);
    /// The gamma function.
    gamma(self) -> Self = tgamma(self) or |x| libm::tgamma(x);
    /// `ln(1 + self)`, precise near zero.
    log1p(self) -> Self = log1p(self) or |x| x.ln_1p();
    /// The chance that a standard normal draw is below `self`.
    norm_cdf(self) -> Self = normcdf(self) or |x| libm::erfc(-x / SQRT_2) / 2.0;
    /// The inverse of [`Self::norm_cdf`].
    inv_norm_cdf(self) -> Self = normcdfinv(self) or |x| -SQRT_2 * inverse_erfc(2.0 * x);
    /// One over the cube root.
    rcbrt(self) -> Self = rcbrt(self) or |x| x.cbrt().recip();
}

#[cfg(not(target_os = "cuda"))]
fn inverse_erfc(y: f64) -> f64 {
    let halve = |(low, high): (f64, f64), _| match low.midpoint(high) {
        middle if libm::erfc(middle) > y => (middle, high),
        middle => (low, middle),
    };
    match y {
        0.0 | 2.0 => (1.0 - y) * f64::INFINITY,
        0.0..2.0 => (0..100).fold((-28.0, 28.0), halve).1,
        _ => f64::NAN,
    }
}

#[cfg(not(target_os = "cuda"))]
fn scaled_erfc(x: f64) -> f64 {
    if x < 5.0 {
        return (x * x).exp() * libm::erfc(x);
    }
    // Laplace's continued fraction, where the product would lose digits and then overflow.
    (1..60).rev().fold(x, |tail, k| x + f64::from(k) / 2.0 / tail).recip() / PI.sqrt()
}
