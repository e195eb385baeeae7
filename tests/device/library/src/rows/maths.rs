//! Functions that are right within an error. The host's answers are the `libm` crate's, in `f64`.

use super::{Input, RowBits, Rows, between};
use core::f64::consts::{PI, SQRT_2};
use cuda_std::{FloatExt, fast, intrinsics::*};

const SINGLE: f64 = 16.0 * f32::EPSILON as f64;
const DOUBLE: f64 = 64.0 * f64::EPSILON;

/// The argument in `-10..10` at which a rising function is zero.
fn root(function: impl Fn(f64) -> f64) -> f64 {
    let halve = |(low, high): (f64, f64), _| match low.midpoint(high) {
        middle if function(middle) < 0.0 => (middle, high),
        middle => (low, middle),
    };
    (0..80).fold((-10.0, 10.0), halve).0
}

#[inline(always)]
pub fn libdevice(input: Input, rows: &mut Rows) {
    macro_rules! both {
        ($($($name:ident)+ ($($x:ident $word:literal: $low:literal $high:literal),*) $(=> $host:expr)?;)*) => {$(
            both!(@names [$($name)+] ($($x $word $low $high)*) [$($host)?]);
        )*};
        (@names [$($name:ident)+] $arguments:tt $host:tt) => { $(both!(@one $name $arguments $host);)+ };
        (@one $name:ident ($($x:ident $word:literal $low:literal $high:literal)*) []) => {
            both!(@one $name ($($x $word $low $high)*) [libm::$name($($x),*)])
        };
        (@one $name:ident ($($x:ident $word:literal $low:literal $high:literal)*) [$host:expr]) => {pastey::paste! {{
            $(let $x = between(input[$word], $low, $high);)*
            row!(rows, stringify!($name), $name($($x),*), $host, within DOUBLE);
            row!(rows, stringify!([<$name f>]), [<$name f>]($($x as f32),*), $host, within SINGLE);
        }}};
    }
    both! {
        acos asin atanh (x 0: -0.99 0.99);
        asinh atan cbrt ceil cos cosh erf erfc exp exp10 exp2 expm1 fabs floor j0 j1 rint round sin sinh tan
            tanh trunc (x 0: -7.0 7.0);
        acosh lgamma log log10 log1p log2 sqrt tgamma y0 y1 (x 0: 1.01 7.0);
        atan2 copysign fdim fmax fmin fmod hypot remainder (x 0: -9.0 9.0, y 1: 0.5 4.0);
        pow (x 0: 0.1 9.0, y 1: -3.0 3.0);
        fma (x 0: -9.0 9.0, y 1: -9.0 9.0, z 2: -9.0 9.0);
        nearbyint (x 0: -9.0 9.0) => x.round_ties_even();
        logb (x 0: 0.01 900.0) => x.log2().floor();
        rsqrt (x 0: 0.1 9.0) => x.sqrt().recip();
        rcbrt (x 0: 0.1 9.0) => x.cbrt().recip();
        sinpi (x 0: -2.0 2.0) => (x * PI).sin();
        cospi (x 0: -2.0 2.0) => (x * PI).cos();
        erfcx (x 0: 0.0 3.0) => (x * x).exp() * libm::erfc(x);
        erfinv (x 0: -0.9 0.9) => root(|y| libm::erf(y) - x);
        erfcinv (x 0: 0.1 1.9) => root(|y| x - libm::erfc(y));
        normcdf (x 0: -4.0 4.0) => libm::erfc(-x / SQRT_2) / 2.0;
        normcdfinv (x 0: 0.05 0.95) => root(|y| libm::erfc(-y / SQRT_2) / 2.0 - x);
    }

    let (x, y, n) =
        (between(input[0], 2.0, 7.0), between(input[1], 0.5, 3.0), (input[2] % 4) as i32);
    macro_rules! others {
        ($($float:ident $suffix:literal $error:ident),*) => {pastey::paste! {$({
            let (a, b, mut first, mut second, mut whole) = (x as $float, y as $float, 0.0, 0.0, 0);
            row!(rows, "jn", [<jn $suffix>](n, a), libm::jn(n, x), within 8.0 * $error);
            row!(rows, "yn", [<yn $suffix>](n, a), libm::yn(n, x), within 8.0 * $error);
            row!(rows, "powi", [<powi $suffix>](a, n), x.powi(n), within $error);
            row!(rows, "ldexp", [<ldexp $suffix>](a, n), a * (1 << n) as $float);
            row!(rows, "scalbn", [<scalbn $suffix>](a, -n), a / (1 << n) as $float);
            row!(rows, "ilogb", [<ilogb $suffix>](a), x.log2().floor() as i32);
            row!(rows, "nextafter", [<nextafter $suffix>](a, 0.0), a.next_down());
            row!(rows, "llrint", [<llrint $suffix>](a), a.round_ties_even() as i64);
            row!(rows, "llround", [<llround $suffix>](a), a.round() as i64);
            row!(rows, "nan", [<nan $suffix>](c"".as_ptr().cast_mut().cast()), $float::NAN);
            row!(rows, "frexp", ([<frexp $suffix>](a, &raw mut whole), whole), libm::[<frexp $suffix>](a));
            row!(rows, "modf", ([<modf $suffix>](a, &raw mut first), first), (a.fract(), a.trunc()));
            row!(rows, "remquo", ([<remquo $suffix>](a, b, &raw mut whole), whole % 8), {
                let (remainder, quotient) = libm::[<remquo $suffix>](a, b);
                (remainder, quotient % 8)
            });
            row!(rows, "sincos", { [<sincos $suffix>](a, &raw mut first, &raw mut second); first + 2.0 * second },
                x.sin() + 2.0 * x.cos(), within $error);
            row!(rows, "sincospi", { [<sincospi $suffix>](b, &raw mut first, &raw mut second); first + 2.0 * second },
                (y * PI).sin() + 2.0 * (y * PI).cos(), within $error);
        })*}};
    }
    others!(f32 "f" SINGLE, f64 "" DOUBLE);

    let (x, y) = (between(input[0], 0.1, 1.3), between(input[1], 0.5, 3.0));
    let (a, b, mut sine, mut cosine) = (x as f32, y as f32, 0.0, 0.0);
    row!(rows, "fast_sinf", fast_sinf(a), x.sin(), within SINGLE);
    row!(rows, "fast_cosf", fast_cosf(a), x.cos(), within SINGLE);
    row!(rows, "fast_tanf", fast_tanf(a), x.tan(), within 4.0 * SINGLE);
    row!(rows, "fast_expf", fast_expf(a), x.exp(), within SINGLE);
    row!(rows, "fast_exp10f", fast_exp10f(a), 10f64.powf(x), within SINGLE);
    row!(rows, "fast_logf", fast_logf(a), x.ln(), within SINGLE);
    row!(rows, "fast_log2f", fast_log2f(a), x.log2(), within SINGLE);
    row!(rows, "fast_log10f", fast_log10f(a), x.log10(), within SINGLE);
    row!(rows, "fast_powf", fast_powf(a, b), x.powf(y), within SINGLE);
    row!(rows, "fast_fdividef", fast_fdividef(a, b), x / y, within SINGLE);
    row!(rows, "fast_sincosf", { fast_sincosf(a, &raw mut sine, &raw mut cosine); sine + 2.0 * cosine },
        x.sin() + 2.0 * x.cos(), within SINGLE);
    row!(rows, "frsqrt_rn", frsqrt_rn(a), x.sqrt().recip() as f32);
    row!(rows, "saturatef", saturatef(b - 1.0), (b - 1.0).clamp(0.0, 1.0));
}

#[inline(always)]
pub fn float_ext(input: Input, rows: &mut Rows) {
    let x = between(input[0], 0.1, 0.9);
    macro_rules! both {
        ($($name:ident($($argument:expr)?) => $host:expr;)*) => {$(
            row!(rows, stringify!($name), FloatExt::$name(x $(, $argument)?), $host, within 8.0 * DOUBLE);
            row!(rows, stringify!($name), FloatExt::$name(x as f32 $(, $argument)?), $host, within SINGLE);
        )*};
    }
    both! {
        cospi() => (x * PI).cos();
        sinpi() => (x * PI).sin();
        error_function() => libm::erf(x);
        complementary_error_function() => libm::erfc(x);
        inv_complementary_error_function() => root(|y| x - libm::erfc(y));
        scaled_complementary_error_function() => (x * x).exp() * libm::erfc(x);
        unbiased_exp() => x.log2().floor();
        j0() => libm::j0(x);
        j1() => libm::j1(x);
        jn(2) => libm::jn(2, x);
        y0() => libm::y0(x);
        y1() => libm::y1(x);
        yn(2) => libm::yn(2, x);
        ldexp(3) => x * 8.0;
        scale_by_n(-2) => x / 4.0;
        log_gamma() => libm::lgamma(x);
        gamma() => libm::tgamma(x);
        log1p() => x.ln_1p();
        norm_cdf() => libm::erfc(-x / SQRT_2) / 2.0;
        inv_norm_cdf() => root(|y| libm::erfc(-y / SQRT_2) / 2.0 - x);
        rcbrt() => x.cbrt().recip();
    }
    row!(rows, "sincospi", FloatExt::sincospi(x).0, (x * PI).sin(), within DOUBLE);
    row!(rows, "sincospi", FloatExt::sincospi(x as f32).1, (x * PI).cos(), within SINGLE);
    row!(rows, "frexp", FloatExt::frexp(x), libm::frexp(x));
    row!(rows, "frexp", FloatExt::frexp(x as f32), libm::frexpf(x as f32));
    row!(rows, "saturate", FloatExt::saturate(4.0 * x - 1.5), (4.0 * x - 1.5).clamp(0.0, 1.0));
    row!(rows, "saturate", FloatExt::saturate(x as f32 * f32::NAN), 0f32);
}

#[inline(always)]
pub fn fast(input: Input, rows: &mut Rows) {
    let (x, y) = (between(input[0], 0.05, 1.3), between(input[1], -3.0, 3.0));
    let (a, b) = (x as f32, y as f32);
    row!(rows, "sin", fast::sin(b), y.sin(), within SINGLE);
    row!(rows, "cos", fast::cos(b), y.cos(), within SINGLE);
    row!(rows, "tan", fast::tan(a), x.tan(), within 4.0 * SINGLE);
    row!(rows, "exp", fast::exp(b), y.exp(), within SINGLE);
    row!(rows, "exp2", fast::exp2(b), y.exp2(), within SINGLE);
    row!(rows, "exp10", fast::exp10(b), 10f64.powf(y), within SINGLE);
    row!(rows, "ln", fast::ln(a), x.ln(), within SINGLE);
    row!(rows, "log2", fast::log2(a), x.log2(), within SINGLE);
    row!(rows, "log10", fast::log10(a), x.log10(), within SINGLE);
    row!(rows, "powf", fast::powf(a, b), x.powf(y), within 4.0 * SINGLE);
    row!(rows, "sqrt", fast::sqrt(a), x.sqrt(), within SINGLE);
    row!(rows, "rsqrt", fast::rsqrt(a), x.sqrt().recip(), within SINGLE);
    row!(rows, "recip", fast::recip(a), x.recip(), within SINGLE);
    row!(rows, "div", fast::div(b, a), y / x, within SINGLE);
    row!(rows, "tanh", fast::tanh(b), y.tanh(), within 1.0 / 2048.0);
}
