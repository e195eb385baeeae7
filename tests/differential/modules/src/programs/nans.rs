// The NaN helpers of a random program, which has this file as text.

/// For a float whose bits will show, since Rust leaves open which NaN arithmetic gives. Another NaN
/// would not do: LLVM drops a choice between a NaN and a square root.
fn tame_f32(value: f32) -> f32 {
    if value.is_nan() { 1.5 } else { value }
}
fn tame_f64(value: f64) -> f64 {
    if value.is_nan() { 1.5 } else { value }
}

/// For a float that is made from bits, since `min` and `max` may treat a signalling NaN either way.
fn quiet_f32(value: f32) -> f32 {
    if value.is_nan() { f32::NAN } else { value }
}
fn quiet_f64(value: f64) -> f64 {
    if value.is_nan() { f64::NAN } else { value }
}
