//! The unstable `f16`.

use differential_case::{Input, Output};

pub fn run(x: &Input, out: &mut Output) {
    #[inline(never)]
    fn blend(a: f16, pair: [f16; 2]) -> (f16, u8) {
        (a * pair[0] - pair[1], a as u8)
    }
    let [a, b, c, _] = x.map(|word| f16::from_bits((word ^ word >> 48) as u16));
    let (blended, byte) = blend(a, [b, c]);
    for value in [a + b, a / b, a % b, blended, x[0] as f16, x[1] as i128 as f16, f64::from_bits(x[2]) as f16] {
        out.put(value as f32);
    }
    out.put((byte, (a as i32, b as u128)));
    out.put(((-a).to_bits(), (a.abs().to_bits(), a.copysign(b).to_bits())));
    out.put(((a < b, a.is_nan()), a.total_cmp(&b)));
}
