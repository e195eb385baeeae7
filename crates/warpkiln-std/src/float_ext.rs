//! The special functions of libdevice that `std` has no methods for.

use crate::{float::sealed::Sealed, intrinsics};

macro_rules! float_ext {
    ($($(#[$doc:meta])* $name:ident($this:ident $(, $other:ident: $ty:ty)*) -> $result:ty = $function:ident $arguments:tt;)*) => {
        /// Special functions of `f32` and `f64`. They run only on the GPU, within libdevice's error bounds.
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
                            unsafe { intrinsics::[<$function $suffix>] $arguments }
                        }
                    )*

                    #[inline(always)]
                    fn sincospi(self) -> (Self, Self) {
                        let (mut sine, mut cosine) = (0.0, 0.0);
                        // SAFETY: both pointers are to locals.
                        unsafe { intrinsics::[<sincospi $suffix>](self, &raw mut sine, &raw mut cosine) };
                        (sine, cosine)
                    }

                    #[inline(always)]
                    fn frexp(self) -> (Self, i32) {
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
    cospi(self) -> Self = cospi(self);
    /// The sine of `self * π`.
    sinpi(self) -> Self = sinpi(self);
    /// erf.
    error_function(self) -> Self = erf(self);
    /// erfc, which is `1 - erf` without its loss of precision.
    complementary_error_function(self) -> Self = erfc(self);
    /// The inverse of erfc.
    inv_complementary_error_function(self) -> Self = erfcinv(self);
    /// `exp(self²) * erfc(self)`.
    scaled_complementary_error_function(self) -> Self = erfcx(self);
    /// The exponent of the highest power of two within the magnitude.
    unbiased_exp(self) -> i32 = ilogb(self);
    /// The Bessel function of the first kind, of order 0.
    j0(self) -> Self = j0(self);
    /// The Bessel function of the first kind, of order 1.
    j1(self) -> Self = j1(self);
    /// The Bessel function of the first kind.
    jn(self, order: i32) -> Self = jn(order, self);
    /// The Bessel function of the second kind, of order 0.
    y0(self) -> Self = y0(self);
    /// The Bessel function of the second kind, of order 1.
    y1(self) -> Self = y1(self);
    /// The Bessel function of the second kind.
    yn(self, order: i32) -> Self = yn(order, self);
    /// `self` times two to the power of `exponent`.
    ldexp(self, exponent: i32) -> Self = ldexp(self, exponent);
    /// The same as [`Self::ldexp`].
    scale_by_n(self, exponent: i32) -> Self = scalbn(self, exponent);
    /// The natural logarithm of the gamma function's magnitude.
    log_gamma(self) -> Self = lgamma(self);
    /// The gamma function.
    gamma(self) -> Self = tgamma(self);
    /// `ln(1 + self)`, precise near zero.
    log1p(self) -> Self = log1p(self);
    /// The chance that a standard normal draw is below `self`.
    norm_cdf(self) -> Self = normcdf(self);
    /// The inverse of [`Self::norm_cdf`].
    inv_norm_cdf(self) -> Self = normcdfinv(self);
    /// One over the cube root.
    rcbrt(self) -> Self = rcbrt(self);
}
