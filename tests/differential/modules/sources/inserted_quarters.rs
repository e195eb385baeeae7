//! ptxas loses a quarter of a word that `bfi` puts together from 16-bit loads.

use differential_case::{Input, Output};

#[inline(never)]
fn look_up(at: u32, bytes: &mut [u8; 24]) -> u32 {
    bytes[at as usize % 24].into()
}

pub fn run(x: &Input, out: &mut Output) {
    let (mut bytes, words) =
        (differential_case::bytes::<24>(x), [x[3], x[2], x[1]].map(|word| word as u32));
    let mut byte = look_up(x[0] as u32, &mut bytes);
    let mut wide = u128::from(x[1]) << 64 | u128::from(x[0].rotate_right(17));
    match words[x[2] as u32 as usize % 3] % 8 {
        0 | 5 => wide = words[byte as usize % 3].into(),
        1..=3 => {
            let mut copy = [0; 16];
            copy[..14].copy_from_slice(&bytes[2..16]);
            wide = u128::from_le_bytes(copy);
        }
        7 => byte ^= 99,
        _ => {}
    }
    out.put(byte);
    out.put(wide ^ if x[2] as u32 == 0 { 9 } else { 0 });
    bytes.as_chunks().0.iter().for_each(|&word| out.put(u64::from_le_bytes(word)));
}
