//! ptxas converted these as signed.

use differential_case::{Input, Output};

pub fn run(x: &Input, out: &mut Output) {
    #[inline(never)]
    fn from_parameters(byte: i8, short: i16) -> (f64, f32) {
        (byte as u32 as f64, short as u32 as f32)
    }
    #[inline(never)]
    fn widened_further(byte: i8, short: i16) -> (f64, f32) {
        (byte as u64 as f64, short as u64 as f32)
    }
    out.put(from_parameters(x[0] as i8, x[1] as i16));
    out.put(widened_further(x[0] as i8, x[1] as i16));
    out.put(((x[2] as u32 >> 8) as i8 as u32 as f32, (x[3] >> 16) as i16 as u64 as f64));
    out.put(((x[2] as i32) << 5 >> 21, (x[3] as i64) << 9 >> 40));
}
