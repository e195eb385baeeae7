//! `std`'s float methods as a trait.

pub(crate) mod sealed {
    pub trait Sealed {}
    impl Sealed for f32 {}
    impl Sealed for f64 {}
}

macro_rules! gpu_float {
    (
        libdevice { $($(#[$doc:meta])* $name:ident($($argument:ident: $ty:ty),*);)* }
        composed { $($(#[$composed_doc:meta])* $composed:ident($this:ident $(, $other:ident: $other_ty:ty)*) -> $result:ty $body:block)* }
        core { $($inherent:ident($($operand:ident),*) -> $inherent_result:ty;)* }
    ) => {
        /// Float maths for `f32` and `f64`, with the names and meanings of `std`'s methods.
        ///
        /// On the GPU these call libdevice. Rounding to integers, `sqrt` and `mul_add` are exact; the
        /// rest are within the few units in the last place that the CUDA programming guide lists,
        /// so they may differ from the host's in the last digits. On the host they are `std`'s.
        ///
        /// `x.sqrt()` needs no import. The trait is for generic code.
        pub trait GpuFloat: Copy + PartialOrd + sealed::Sealed {
            $($(#[$doc])* #[must_use] fn $name(self $(, $argument: $ty)*) -> Self;)*
            $($(#[$composed_doc])* #[must_use] fn $composed(self $(, $other: $other_ty)*) -> $result;)*
            $(
                #[doc = concat!("[`f32::", stringify!($inherent), "`], for generic code.")]
                #[must_use]
                #[allow(clippy::wrong_self_convention)]
                fn $inherent(self $(, $operand: Self)*) -> $inherent_result;
            )*
        }

        macro_rules! implement {
            ($float:ident) => {
                impl GpuFloat for $float {
                    $(
                        #[inline(always)]
                        fn $name(self $(, $argument: $ty)*) -> Self {
                            $float::$name(self $(, $argument)*)
                        }
                    )*
                    $(
                        #[inline(always)]
                        fn $composed($this $(, $other: $other_ty)*) -> $result $body
                    )*
                    $(
                        #[inline(always)]
                        fn $inherent(self $(, $operand: Self)*) -> $inherent_result {
                            $float::$inherent(self $(, $operand)*)
                        }
                    )*
                }
            };
        }
        implement!(f32);
        implement!(f64);
    };
}

gpu_float! {
    libdevice {
        /// Rounds down to an integer.
        floor();
        /// Rounds up to an integer.
        ceil();
        /// Rounds to the nearest integer, halves away from zero.
        round();
        /// Rounds to the nearest integer, halves to the even one.
        round_ties_even();
        /// Rounds towards zero.
        trunc();
        /// `self * a + b`, rounded once.
        mul_add(a: Self, b: Self);
        /// `self` to an integer power.
        powi(n: i32);
        /// `self` to the power `exponent`.
        powf(exponent: Self);
        /// The square root.
        sqrt();
        /// The cube root.
        cbrt();
        /// `sqrt(self² + other²)`, without overflow on the way.
        hypot(other: Self);
        /// e to the power `self`.
        exp();
        /// 2 to the power `self`.
        exp2();
        /// `exp(self) - 1`, accurate near zero.
        exp_m1();
        /// The natural logarithm.
        ln();
        /// `ln(1 + self)`, accurate near zero.
        ln_1p();
        /// The base-2 logarithm.
        log2();
        /// The base-10 logarithm.
        log10();
        /// The sine of an angle in radians.
        sin();
        /// The cosine of an angle in radians.
        cos();
        /// The tangent of an angle in radians.
        tan();
        /// The inverse sine.
        asin();
        /// The inverse cosine.
        acos();
        /// The inverse tangent.
        atan();
        /// The angle of the point (`x`, `self`).
        atan2(x: Self);
        /// The hyperbolic sine.
        sinh();
        /// The hyperbolic cosine.
        cosh();
        /// The hyperbolic tangent.
        tanh();
        /// The inverse hyperbolic sine.
        asinh();
        /// The inverse hyperbolic cosine.
        acosh();
        /// The inverse hyperbolic tangent.
        atanh();
    }
    composed {
        /// The part after the point, with `self`'s sign.
        fract(self) -> Self { self - GpuFloat::trunc(self) }
        /// The logarithm to `base`.
        log(self, base: Self) -> Self { GpuFloat::ln(self) / GpuFloat::ln(base) }
        /// The sine and the cosine.
        sin_cos(self) -> (Self, Self) { (GpuFloat::sin(self), GpuFloat::cos(self)) }
        /// The quotient that goes with [`Self::rem_euclid`].
        div_euclid(self, divisor: Self) -> Self {
            let towards_zero = GpuFloat::trunc(self / divisor);
            if self % divisor < 0.0 { towards_zero - divisor.signum() } else { towards_zero }
        }
        /// The remainder that is not negative.
        rem_euclid(self, divisor: Self) -> Self {
            match self % divisor {
                negative if negative < 0.0 => negative + divisor.abs(),
                remainder => remainder,
            }
        }
    }
    core {
        abs() -> Self;
        signum() -> Self;
        copysign(sign) -> Self;
        recip() -> Self;
        min(other) -> Self;
        max(other) -> Self;
        to_degrees() -> Self;
        to_radians() -> Self;
        is_nan() -> bool;
        is_infinite() -> bool;
        is_finite() -> bool;
        is_normal() -> bool;
        is_subnormal() -> bool;
        is_sign_positive() -> bool;
        is_sign_negative() -> bool;
    }
}
