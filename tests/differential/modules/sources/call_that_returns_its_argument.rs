//! libnvvm deletes the call to `note`, and so its store. It takes these loops to make it do so.

use differential_case::{Input, Output};

#[inline(never)]
fn note(key: u16, at: u32, level: i8, table: &mut [u32; 4], bytes: &mut [u8; 24]) -> (u16, u32) {
    let mut tries = 0;
    while tries < 6 && key > 3 && level > 3 {
        tries += 1;
        table[at as usize % 4] = u32::from_be_bytes(*bytes[3..].first_chunk().unwrap());
    }
    (key, at)
}

pub fn run(x: &Input, out: &mut Output) {
    let (key, level, mut state) = (x[0].rotate_right(17) as u16, x[2] as i8, x[3] as i8);
    let table = &mut [x[3] as u32, x[2] as u32, x[1] as u32, x[0] as u32];
    let bytes = &mut differential_case::bytes::<24>(x);
    let (mut result, at) = note(key, 3, level, table, bytes);
    let mut round = 0u32;
    while round < 6 && state != 8 {
        round += 1;
        if bytes[at as usize % 8..][..5] < bytes[8..13] {
            if key > 3 {
                break;
            }
            let divisor = bytes[state as u32 as usize % 24] as i8;
            state = level.checked_mul(level).unwrap_or(level).checked_div(divisor).unwrap_or(7);
        }
        let mut step = 0u32;
        while step < 6 && level as u32 > at {
            step += 1;
            result = key;
        }
    }
    out.put(result);
    out.put(level);
    out.put(state);
    table.iter().for_each(|&word| out.put(word));
}
