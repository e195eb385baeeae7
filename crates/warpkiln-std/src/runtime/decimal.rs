//! A float's digits, the same as `core::fmt` gives, for a panic's message.
//!
//! `core`'s fast algorithms take over a hundred registers, which every kernel that might show a float
//! would pay for. This is long multiplication on digits in memory: slow, and nearly free of registers.

use crate::ptx::unroll;

/// The place of the units. The largest `f64` has 309 digits, and rounding may add one.
const UNITS: usize = 309;
/// A quarter of the least `f64` ends this far after the point.
const PLACES: usize = UNITS + 1 + 1076;
/// So that a digit, shifted and with its carry, fits in 32 bits.
const LARGEST_SHIFT: u32 = 24;

/// The number `mantissa * 2^exponent`, which is finite and not negative.
#[derive(Clone, Copy)]
pub struct Binary {
    mantissa: u64,
    exponent: i32,
    /// At a power of two the float below is nearer than the one above.
    is_lopsided: bool,
    /// Whether reading a number halfway to a neighbour gives this float.
    wins_ties: bool,
}

impl Binary {
    /// Takes the bits without the sign, and the type's `MANTISSA_DIGITS` and `MIN_EXP`.
    #[inline(always)]
    pub fn new(bits: u64, digits: u32, least_exponent: i32) -> Self {
        let (field, leading) = ((bits >> (digits - 1)) as i32, 1 << (digits - 1));
        let fraction = bits % leading;
        Self {
            mantissa: if field == 0 { fraction } else { leading + fraction },
            exponent: field.max(1) - 1 + least_exponent - digits as i32,
            is_lopsided: fraction == 0 && field > 0,
            wins_ties: fraction.is_multiple_of(2) || field == 0,
        }
    }
}

/// How many digits to show.
#[derive(Clone, Copy)]
pub enum Style {
    /// As few as tell the float from its neighbours, as `{}`.
    Shortest,
    /// Likewise with at least one after the point, as `{:?}`.
    ShortestWithPoint,
    /// Likewise with an exponent, as `{:e}`.
    Scientific,
    /// This many after the point.
    Fixed(u16),
}

struct Digits([u8; PLACES]);

pub struct Workspace {
    value: Digits,
    /// Halfway to the float below, and to the one above.
    low: Digits,
    high: Digits,
    text: [u8; PLACES + 1],
    length: usize,
}

impl Digits {
    #[inline(never)]
    fn set_integer(&mut self, mut integer: u64) {
        for place in (0..PLACES).rev() {
            unroll(1);
            self.0[place] = 0;
            if place <= UNITS {
                (self.0[place], integer) = ((integer % 10) as u8, integer / 10);
            }
        }
    }

    /// Multiplies by two to the power of `bits`.
    #[inline(never)]
    fn shift_up(&mut self, bits: u32) {
        let mut carry = 0;
        for place in (0..PLACES as u32).rev() {
            unroll(1);
            let product = (u32::from(self.0[place as usize]) << bits) + carry;
            (self.0[place as usize], carry) = ((product % 10) as u8, product / 10);
        }
    }

    #[inline(never)]
    fn shift_down(&mut self, bits: u32) {
        let mut rest = 0;
        for place in 0..PLACES as u32 {
            unroll(1);
            let dividend = rest * 10 + u32::from(self.0[place as usize]);
            (self.0[place as usize], rest) = ((dividend >> bits) as u8, dividend % (1 << bits));
        }
    }

    #[inline(always)]
    fn at(&self, place: usize) -> u8 {
        self.0.get(place).copied().unwrap_or(0)
    }

    /// The first place from `start` on whose digit is not 0, or else [`PLACES`].
    #[inline(never)]
    fn next_nonzero(&self, mut start: usize) -> usize {
        while start < PLACES && self.0[start] == 0 {
            unroll(1);
            start += 1;
        }
        start.min(PLACES)
    }

    #[inline(always)]
    fn ends_at(&self, place: usize) -> bool {
        self.next_nonzero(place + 1) == PLACES
    }

    /// Drops the digits after `last`, and perhaps adds one there.
    #[inline(never)]
    fn round(&mut self, last: usize, mut carry: bool) {
        for place in (0..PLACES).rev() {
            unroll(1);
            let sum = if place > last { 0 } else { self.0[place] + u8::from(carry) };
            (self.0[place], carry) = (sum % 10, if place > last { carry } else { sum == 10 });
        }
    }
}

impl Workspace {
    pub const fn new() -> Self {
        const ZERO: Digits = Digits([0; PLACES]);
        Self { value: ZERO, low: ZERO, high: ZERO, text: [0; _], length: 0 }
    }

    /// Digits beyond the longest float's are left out.
    #[inline(always)]
    pub fn float(&mut self, number: Binary, style: Style) -> &str {
        let Binary { mantissa, exponent, is_lopsided, wins_ties } = number;
        self.value.set_integer(4 * mantissa);
        self.low.set_integer((4 * mantissa + u64::from(is_lopsided)).saturating_sub(2));
        self.high.set_integer(4 * mantissa + 2);
        let mut left = exponent - 2;
        while left != 0 {
            unroll(1);
            let bits = left.unsigned_abs().min(LARGEST_SHIFT);
            for digits in [&mut self.value, &mut self.low, &mut self.high] {
                if left > 0 { digits.shift_up(bits) } else { digits.shift_down(bits) }
            }
            left -= left.signum() * bits as i32;
        }
        let last = match style {
            Style::Fixed(places) => self.round_to_even(UNITS + usize::from(places)),
            _ => self.round_to_shortest(wins_ties),
        };
        match style {
            Style::Scientific => self.write_scientific(last),
            Style::ShortestWithPoint => self.write_plain(last.max(UNITS + 1)),
            _ => self.write_plain(last.max(UNITS)),
        }
        self.text()
    }

    #[inline(always)]
    fn round_to_even(&mut self, last: usize) -> usize {
        let is_tie = self.value.ends_at(last + 1) && self.value.at(last + 1) == 5;
        let goes_up =
            if is_tie { self.value.at(last) % 2 == 1 } else { self.value.at(last + 1) >= 5 };
        self.value.round(last, goes_up);
        last
    }

    /// Stops at the first place where rounding down or up stays between the two bounds.
    #[inline(always)]
    fn round_to_shortest(&mut self, wins_ties: bool) -> usize {
        // What the digits so far of `high` exceed those of `value` by, up to 2.
        let (mut last, mut room_above) = (0, 0);
        loop {
            unroll(1);
            room_above = (room_above * 10 + self.high.at(last) - self.value.at(last)).min(2);
            let may_fall =
                self.low.at(last) != self.value.at(last) || wins_ties && self.low.ends_at(last);
            let may_rise =
                room_above == 2 || room_above == 1 && (wins_ties || !self.high.ends_at(last));
            if may_fall || may_rise {
                self.value.round(last, may_rise && (!may_fall || self.value.at(last + 1) >= 5));
                return last;
            }
            last += 1;
        }
    }

    #[inline(always)]
    fn write_plain(&mut self, last: usize) {
        self.write_digits(self.value.next_nonzero(0).min(UNITS), UNITS, last);
    }

    #[inline(always)]
    fn write_scientific(&mut self, last: usize) {
        let first = self.value.next_nonzero(0);
        self.write_digits(first, first, last);
        self.push(b'e');
        if first > UNITS {
            self.push(b'-');
        }
        let power = first.abs_diff(UNITS) as u16;
        for unit in [100, 10, 1] {
            if power >= unit || unit == 1 {
                self.push(b'0' + (power / unit % 10) as u8);
            }
        }
    }

    #[inline(never)]
    fn write_digits(&mut self, first: usize, before_point: usize, last: usize) {
        self.length = 0;
        for place in first..last + 1 {
            unroll(1);
            if place == before_point + 1 {
                self.push(b'.');
            }
            self.push(b'0' + self.value.at(place));
        }
    }

    #[inline(always)]
    fn push(&mut self, letter: u8) {
        if let Some(free) = self.text.get_mut(self.length) {
            *free = letter;
            self.length += 1;
        }
    }

    #[inline(always)]
    fn text(&self) -> &str {
        // SAFETY: `push` keeps the length in bounds, and is given only ASCII.
        unsafe { core::str::from_utf8_unchecked(self.text.get_unchecked(..self.length)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Philox;
    use std::format;

    macro_rules! agrees_with_core {
        ($name:ident, $float:ident) => {
            #[test]
            fn $name() {
                let (mut random, mut workspace) = (Philox::new(1, 0), Workspace::new());
                let edges = [
                    0.0,
                    0.5,
                    1.0,
                    2.5,
                    0.125,
                    9.995,
                    1e7,
                    1e23,
                    $float::MAX,
                    $float::MIN_POSITIVE,
                    $float::from_bits(1),
                ];
                let drawn = (0..450).map(|turn| match turn % 3 {
                    0 => $float::from_bits(random.next_u64() as _).abs(),
                    1 => (random.next_u32() % 100_000) as $float / 1000.0,
                    _ => $float::powi(2.0, random.next_u32() as i32 % 120),
                });
                for x in edges.into_iter().chain(drawn).filter(|x| x.is_finite()) {
                    let number =
                        Binary::new(x.to_bits().into(), $float::MANTISSA_DIGITS, $float::MIN_EXP);
                    assert_eq!(workspace.float(number, Style::Shortest), format!("{x}"));
                    assert_eq!(workspace.float(number, Style::Fixed(0)), format!("{x:.0}"));
                    assert_eq!(workspace.float(number, Style::Fixed(2)), format!("{x:.2}"));
                    if x == 0.0 || (1e-4..1e16).contains(&x) {
                        assert_eq!(
                            workspace.float(number, Style::ShortestWithPoint),
                            format!("{x:?}")
                        );
                    } else {
                        assert_eq!(workspace.float(number, Style::Scientific), format!("{x:?}"));
                    }
                }
            }
        };
    }
    agrees_with_core!(singles_are_as_in_core, f32);
    agrees_with_core!(doubles_are_as_in_core, f64);
}
