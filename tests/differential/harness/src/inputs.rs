use differential_case::Input;

/// The same on every machine, and a shorter list is the start of a longer one.
pub fn inputs(count: usize) -> Vec<Input> {
    let mut random = fastrand::Rng::with_seed(0x5eed);
    (0..count).map(|_| [(); 4].map(|()| awkward_word(&mut random))).collect()
}

/// Mostly values at the edges of some integer or float type, where lowerings go wrong.
fn awkward_word(random: &mut fastrand::Rng) -> u64 {
    let sign = if random.bool() { 1.0 } else { -1.0 };
    let float: f64 = match random.u8(..4) {
        0 => f64::from(random.u16(..700)) / 2.0,
        1 => 2f64.powi(random.i32(-150..130)),
        2 => random.f64() * 2f64.powi(random.i32(-4..130)),
        _ => [0.0, f64::INFINITY, f64::NAN, f64::MAX][random.usize(..4)],
    };
    // By the bits, since arithmetic and casts leave a NaN's sign to the compiler.
    let (double, single) = (float.copysign(sign), (float as f32).copysign(sign as f32));
    let nudge = random.i64(-1..=1);
    match random.u8(..8) {
        0 => 0u64.wrapping_add_signed(nudge),
        1 => (1u64 << random.u32(..64)).wrapping_add_signed(nudge),
        2 => (u64::MAX << random.u32(..64)).wrapping_add_signed(nudge),
        3 => random.u64(..) >> random.u32(..64),
        4 => double.to_bits().wrapping_add_signed(nudge),
        5 => u64::from(single.to_bits()).wrapping_add_signed(nudge),
        _ => random.u64(..),
    }
}
