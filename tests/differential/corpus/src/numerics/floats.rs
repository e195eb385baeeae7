use super::{Input, Output};
use core::hint::black_box;
use half::{bf16, f16};
use num_complex::Complex;

/// Elementary and special functions in both widths, on any bits and on moderate numbers.
pub fn libm(x: &Input, out: &mut Output) {
    use libm::*;

    let moderate = |word: u64| f64::from(word as i32) / f64::from(1 << 27);
    for (a, b) in [(f64::from_bits(x[0]), f64::from_bits(x[1])), (moderate(x[2]), moderate(x[3]))] {
        out.put(((sin(a), cos(a)), (tan(a), asin(a))));
        out.put(((exp(a), expm1(a)), (log(a), log2(a))));
        out.put(((tanh(a), cbrt(a)), (erf(a), j0(a))));
        out.put(((tgamma(a), lgamma(a)), (sqrt(a), round(a))));
        out.put(((pow(a, b), atan2(a, b)), (hypot(a, b), fmod(a, b))));
    }
    let [a, b, ..] = x.map(|word| f32::from_bits(word as u32));
    for (a, b) in [(a, b), (moderate(x[2]) as f32, moderate(x[3]) as f32)] {
        out.put(((sinf(a), cosf(a)), (expf(a), logf(a))));
        out.put(((powf(a, b), atan2f(a, b)), (erff(a), cbrtf(a))));
    }
}

/// Converts to and from `f16` and `bf16`, and does arithmetic in both.
pub fn half(x: &Input, out: &mut Output) {
    for value in black_box([1.0, 65504.0, 5.960_464_5e-8]) {
        out.put(f16::from_f32(value).to_bits());
    }

    macro_rules! exercise {
        ($half:ident) => {
            let [a, b, c, _] = x.map(|word| $half::from_bits(word as u16));
            let rounded = $half::from_f32(f32::from_bits(x[3] as u32));
            for value in [rounded, a + b, a - b, a * b + c, a / b] {
                out.put(value.to_f32());
            }
            out.put((a.to_f64(), a.classify() as u8));
            out.put((a < b, a.total_cmp(&b)));
        };
    }
    exercise!(f16);
    exercise!(bf16);
}

/// Complex arithmetic on any bits, a Mandelbrot orbit, and Gaussian integer division.
pub fn num_complex(x: &Input, out: &mut Output) {
    let [a, b, c, d] = x.map(f64::from_bits);
    let (p, q) = (Complex::new(a, b), Complex::new(c, d));
    for z in [p * q, p / q, p.inv() + q.conj(), p.powu(5)] {
        out.put((z.re, z.im));
    }

    let [a, b, c, d] = x.map(|word| word as i16);
    let point = Complex::new(f32::from(a), f32::from(b)) / 20000.0;
    let mut z = point;
    let escape = (0..100).position(|_| {
        z = z * z + point;
        z.norm_sqr() > 4.0
    });
    out.put((escape, (z.re, z.im)));

    let [a, b, c, d] = [a, b, c, d].map(i64::from);
    let remainder = Complex::new(a, b).powu(2) % Complex::new(c | 1, d);
    out.put((remainder.re, remainder.im));
}
