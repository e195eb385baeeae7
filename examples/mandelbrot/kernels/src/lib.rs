#![no_std]
#![forbid(unsafe_code)]

use cuda_std::{Constant, Output2d, constant, kernel};

pub type Colour = [u8; 3];
pub type Palette = [Colour; 32];

const MOST_STEPS: usize = 256;

#[constant]
pub static PALETTE: Constant<Palette> = Constant::new([[0; 3]; 32]);

/// The host runs this too. Both sides fuse exactly where it says so, and so agree bit for bit.
pub fn colour(
    palette: &Palette,
    (x, y): (usize, usize),
    (width, height): (usize, usize),
) -> Colour {
    let scale = 3.2 / width as f32;
    let real = (x as f32).mul_add(scale, -2.3);
    let imaginary = (y as i32 - height as i32 / 2) as f32 * scale;
    let (mut a, mut b) = (0f32, 0f32);
    for step in 0..MOST_STEPS {
        let next_a = a.mul_add(a, b.mul_add(-b, real));
        (a, b) = (next_a, (a + a).mul_add(b, imaginary));
        if a.mul_add(a, b * b) > 4.0 {
            return palette[step % palette.len()];
        }
    }
    [0; 3]
}

#[kernel]
pub fn mandelbrot(picture: Output2d<Colour>) {
    let size = (picture.width(), picture.height());
    for (position, pixel) in picture {
        *pixel = colour(&PALETTE, position, size);
    }
}
