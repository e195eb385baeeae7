#![no_std]
#![forbid(unsafe_code)]

use cuda_std::all::*;

/// Puts each pixel through a tone curve.
#[kernel]
pub fn tone(curve: &[u8], pixels: Output<[u8; 4]>) {
    for (_, pixel) in pixels {
        *pixel = pixel.map(|level| curve[usize::from(level)]);
    }
}
