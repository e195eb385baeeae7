//! A recursive call whose arguments overflow the registers. ptxas stores them 16 bytes at a time.

use differential_case::{Input, Output};

#[inline(never)]
fn compare(a: i128, b: i128, c: i128, d: i128) -> core::cmp::Ordering {
    let (left, right) = (a.div_euclid(b), c.div_euclid(d));
    let (above, below) = (a.rem_euclid(b), c.rem_euclid(d));
    match left.cmp(&right) {
        order if order.is_ne() => order,
        _ if above == 0 || below == 0 => above.cmp(&below),
        _ => compare(b, above, d, below).reverse(),
    }
}

pub fn run(x: &Input, out: &mut Output) {
    let [a, b, c, _] = x.map(|word| i128::from(word as u16) + 1);
    out.put(compare(a, b, a * c + 1, b * c) as i8);
}
