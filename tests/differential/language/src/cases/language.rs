use super::{Input, Output, bytes, hash};
use alloc::{boxed::Box, collections::BTreeMap, format, rc::Rc, vec::Vec};
use core::{
    fmt::Write,
    hint::black_box,
    sync::atomic::{Ordering, compiler_fence},
};

/// rustc passes these as `i24`, `i96` and so on.
pub fn values_of_every_size(x: &Input, out: &mut Output) {
    #[inline(never)]
    fn stir<const N: usize>(mut value: [u8; N]) -> [u8; N] {
        value.reverse();
        value[N / 2] ^= 0x5a;
        value
    }
    macro_rules! sizes {
        ($($size:literal)*) => {$(
            out.put((hash(&stir(bytes::<$size>(x))), hash(&black_box(stir as fn(_) -> [u8; $size])(bytes::<$size>(x)))));
        )*};
    }
    sizes!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33);

    #[inline(never)]
    fn wide_pair(flag: bool, value: u128, small: i8) -> Option<u128> {
        flag.then(|| value.wrapping_add(small as u128))
    }
    out.put(wide_pair(x[0] & 1 == 1, u128::from(x[1]) << 60, x[2] as i8));
}

pub fn enums_and_matches(x: &Input, out: &mut Output) {
    enum Shape {
        Point,
        Circle(f32),
        Grid { columns: u16, rows: u64 },
        Label(char, Option<bool>),
    }
    #[inline(never)]
    fn make(x: &Input) -> Shape {
        match x[0] % 4 {
            0 => Shape::Point,
            1 => Shape::Circle(x[1] as f32),
            2 => Shape::Grid { columns: x[1] as u16, rows: x[2] },
            _ => Shape::Label(
                char::from_u32(x[1] as u32 % 0x11_0000).unwrap_or('?'),
                (x[2] > 9).then_some(x[3] > 9),
            ),
        }
    }
    match make(x) {
        Shape::Point => out.put(7u8),
        Shape::Circle(radius) => out.put(radius),
        Shape::Grid { columns, rows } => out.put((columns, rows)),
        Shape::Label(letter, flag) => out.put((letter, (letter.is_alphabetic(), flag))),
    }
    // The optimiser turns these into tables.
    out.put(match x[1] % 7 {
        0 => 1.5f32,
        1 => -2.0,
        2 => 1e30,
        3 => 0.1,
        4 => -0.0,
        _ => 9.0,
    });
    out.put(hash(
        match x[2] % 5 {
            0 => "zero",
            1 => "one",
            2 => "two",
            3 => "three",
            _ => "many",
        }
        .as_bytes(),
    ));
}

pub fn trait_objects_and_function_pointers(x: &Input, out: &mut Output) {
    let (offset, wide) = (x[1], u128::from(x[2]) << 40);
    let steps: [&dyn Fn(u64) -> u64; 3] =
        [&|v| v.wrapping_add(offset), &|v| v ^ (wide >> 50) as u64, &u64::reverse_bits];
    let step = black_box(steps)[x[0] as usize % 3];
    out.put((step(x[3]), (size_of_val(step), align_of_val(step))));
    static PLAIN: [fn(u8, u8) -> u8; 3] = [u8::wrapping_add, u8::saturating_sub, u8::max];
    out.put(PLAIN[x[1] as usize % 3](x[2] as u8, x[3] as u8));
}

pub fn recursion(x: &Input, out: &mut Output) {
    fn tree(depth: u32, seed: u64) -> u64 {
        if depth == 0 {
            seed
        } else {
            tree(depth - 1, seed ^ 1).rotate_left(7) ^ tree(depth / 2, !seed)
        }
    }
    out.put(tree(x[0] as u32 % 6, x[1]));
}

pub fn statics(x: &Input, out: &mut Output) {
    static LARGE: [u32; 20_000] = {
        let (mut table, mut i) = ([0; _], 0);
        while i < table.len() {
            table[i] = (i as u32).wrapping_mul(0x9e37_79b9);
            i += 1;
        }
        table
    };
    static MIDDLE: &u32 = &LARGE[10_000];
    static NESTED: [(u8, &&u32, &str); 2] = [(1, &MIDDLE, "first"), (2, &&77, "second")];
    static WIDE: [(u128, f64); 2] = [(u128::MAX / 3, -0.5), (1 << 100, 1e300)];
    out.put(LARGE[x[0] as usize % LARGE.len()]);
    let (tag, number, name) = black_box(&NESTED)[x[1] as usize % 2];
    out.put((tag, (**number, hash(name.as_bytes()))));
    out.put(WIDE[x[2] as usize % 2]);
}

pub fn copies_and_comparisons(x: &Input, out: &mut Output) {
    let mut buffer = bytes::<200>(x);
    let (from, to, length) = (x[0] as usize % 100, x[1] as usize % 100, x[2] as usize % 100);
    let before = buffer;
    buffer.copy_within(from..from + length, to);
    out.put((hash(&buffer), buffer == before));
    out.put((buffer[..length].cmp(&before[to..][..length]), bytes::<3>(x) == [0; 3]));
    buffer[from..][..length].fill(x[3] as u8);
    buffer[100..][..length].copy_from_slice(&before[to..][..length]);
    buffer.rotate_left(from);
    out.put(hash(&buffer));
    out.put(unsafe { buffer.as_ptr().add(from).cast::<u128>().read_unaligned() });
    out.put((
        core::str::from_utf8(&buffer[..from % 8]).is_ok(),
        buffer.iter().position(|&byte| byte == 0),
    ));
}

pub fn volatile_and_black_box(x: &Input, out: &mut Output) {
    #[repr(align(16))]
    struct Aligned(Input);
    let mut copy = Aligned(black_box(*x));
    let at = &raw mut copy.0;
    unsafe {
        out.put((at.cast::<u8>().read_volatile(), at.cast::<i16>().read_volatile()));
        out.put((
            at.cast::<u32>().read_volatile(),
            (at.cast::<u64>().read_volatile(), at.cast::<u128>().read_volatile()),
        ));
        out.put(hash(&at.cast::<[u8; 3]>().read_volatile()));
        at.cast::<[u8; 12]>().write_volatile([0; 12]);
    }
    compiler_fence(Ordering::SeqCst);
    out.put((copy.0[0], copy.0[1]));
}

pub fn sorting_and_iterators(x: &Input, out: &mut Output) {
    let mut values = bytes::<16>(x);
    values.sort_unstable();
    out.put((hash(&values), values.binary_search(&(x[0] as u8)).is_ok()));
    out.put(values.windows(2).map(|pair| u32::from(pair[1] - pair[0])).max());
    out.put(
        values
            .chunks(3)
            .rev()
            .zip(1u64..)
            .filter(|(_, i)| i % 2 == 1)
            .map(|(chunk, i)| hash(chunk) * i)
            .sum::<u64>(),
    );
}

pub fn formatting(x: &Input, out: &mut Output) {
    struct Hasher(u64);
    impl Write for Hasher {
        fn write_str(&mut self, text: &str) -> core::fmt::Result {
            self.0 = text
                .bytes()
                .fold(self.0, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
            Ok(())
        }
    }
    let mut hasher = Hasher(0);
    let wide = u128::from(x[0]) * u128::from(x[1]);
    write!(
        hasher,
        "{:>24} {:#x} {wide} {:?} {:e}",
        x[0] as i64,
        x[1],
        (x[2] > 5).then_some("é\n"),
        f32::from_bits(x[3] as u32)
    )
    .unwrap();
    out.put(hasher.0);
}

pub fn heap(x: &Input, out: &mut Output) {
    #[repr(align(64))]
    struct Line(u64);
    let mut list: Vec<_> = (0..x[0] % 20).map(|i| x[1].wrapping_mul(i)).collect();
    list.retain(|value| value % 3 != 0);
    out.put((list.len(), list.last().copied()));
    let line = black_box(Box::new(Line(x[2])));
    out.put((line.0, (&raw const *line).addr() % 64));
    let map: Rc<BTreeMap<_, _>> = Rc::new(list.iter().zip(0u32..).collect());
    out.put(black_box(map.clone()).values().next().copied());
    out.put(format!("{}", x[3]).parse::<u64>().ok());
}
