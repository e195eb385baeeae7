use super::{Input, Output};
use cuda_std::GpuFloat;

macro_rules! floats {
    ($float:ident: $exact:ident, $casts:ident, $libdevice:ident) => {
        pub fn $exact(x: &Input, out: &mut Output) {
            let [a, b, c, _] = x.map(|bits| $float::from_bits(bits as _));
            out.put(((a + b, a - b), (a * b, a / b)));
            out.put((a % b, a * b + c));
            out.put((GpuFloat::mul_add(a, b, c), GpuFloat::sqrt(a)));
            out.put((
                (GpuFloat::floor(a), GpuFloat::ceil(a)),
                (GpuFloat::trunc(a), GpuFloat::fract(a)),
            ));
            out.put((GpuFloat::round(a), GpuFloat::round_ties_even(a)));
            out.put((GpuFloat::div_euclid(a, b), GpuFloat::rem_euclid(a, b)));
            // These three keep even a NaN's bits.
            out.put(((-a).to_bits(), (a.abs().to_bits(), a.copysign(b).to_bits())));
            out.put((-b * c, (c.abs() + b, a.signum())));
            // Either zero may come back from `min` and `max`, and either operand if one signals.
            let (p, q) = (a + 0.0, b + 0.0);
            if !a.is_nan() && !b.is_nan() {
                out.put((p.min(q), p.max(q)));
            }
            out.put((p.min($float::NAN), q.clamp(-1.0, 1.0)));
            out.put(((a < b, a <= b), (a == b, a != b)));
            out.put((a.total_cmp(&b), a.classify() as u8));
            out.put(((a.is_finite(), a.is_infinite()), (a.is_normal(), a.is_subnormal())));
        }

        pub fn $casts(x: &Input, out: &mut Output) {
            let a = $float::from_bits(x[0] as _);
            out.put(((a as u8, a as u16), (a as u32, (a as u64, a as u128))));
            out.put(((a as i8, a as i16), (a as i32, (a as i64, a as i128))));
            out.put((a as f32, a as f64));
        }

        pub fn $libdevice(x: &Input, out: &mut Output) {
            let [unit, wide] =
                [1.0, 20.0].map(|scale| (x[0] % 2001) as $float / 1000.0 * scale - scale);
            let positive = (x[1] % 100_000 + 1) as $float / 1000.0;
            let any: [fn($float) -> $float; _] = [
                GpuFloat::sin,
                GpuFloat::cos,
                GpuFloat::tan,
                GpuFloat::atan,
                GpuFloat::sinh,
                GpuFloat::cosh,
                GpuFloat::tanh,
                GpuFloat::exp,
                GpuFloat::exp2,
                GpuFloat::exp_m1,
                GpuFloat::cbrt,
            ];
            any.iter().for_each(|function| out.put(function(wide)));
            out.put((GpuFloat::asin(unit), (GpuFloat::acos(unit), GpuFloat::atanh(unit / 2.0))));
            out.put((GpuFloat::asinh(wide), GpuFloat::acosh(positive + 2.0)));
            out.put((
                (GpuFloat::ln(positive), GpuFloat::ln_1p(positive)),
                (GpuFloat::log2(positive), GpuFloat::log10(positive)),
            ));
            out.put((
                GpuFloat::powf(positive, unit),
                GpuFloat::powi(positive, (x[2] % 9) as i32 - 4),
            ));
            out.put((GpuFloat::hypot(wide, positive), GpuFloat::atan2(wide, positive)));
            out.put((GpuFloat::sin_cos(wide), GpuFloat::log(positive, 4.0)));
        }
    };
}

floats!(f32: exact_f32, casts_f32, libdevice_f32);
floats!(f64: exact_f64, casts_f64, libdevice_f64);

/// `sincosf` and `frexp` share their names with libdevice's, but not their signatures.
pub fn libm_crate(x: &Input, out: &mut Output) {
    let value = (x[0] % 20_001) as f64 / 1000.0 - 10.0;
    out.put((libm::sinf(value as f32), libm::exp(value)));
    out.put((libm::sincosf(value as f32), libm::frexp(value)));
    out.put((libm::ldexp(value, x[1] as i32 % 40), libm::erf(value)));
}
