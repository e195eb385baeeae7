/// What one run of a case computed.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Output {
    pub length: usize,
    pub words: [u64; 255],
}

impl Output {
    pub const EMPTY: Self = Self { length: 0, words: [0; _] };

    pub fn written(&self) -> &[u64] {
        &self.words[..self.length]
    }

    pub fn put(&mut self, value: impl Words) {
        value.write(self);
    }
}

/// A value that a case can report.
pub trait Words {
    fn write(self, out: &mut Output);
}

macro_rules! words {
    ($($ty:ty),* => |$value:ident, $out:ident| $body:expr) => {$(
        impl Words for $ty {
            fn write(self, $out: &mut Output) {
                let $value = self;
                $body
            }
        }
    )*};
}

words!(u64 => |word, out| {
    out.words[out.length] = word;
    out.length += 1;
});
words!(bool, char, u8, u16, u32, usize, i8, i16, i32, i64, core::cmp::Ordering => |value, out| out.put(value as u64));
words!(u128, i128 => |value, out| out.put((value as u64, (value >> 64) as u64)));
// Rust does not say which NaN arithmetic gives.
words!(f32, f64 => |value, out| out.put(if value.is_nan() { !0 } else { value.to_bits() }));

impl<T: Words + Default> Words for Option<T> {
    fn write(self, out: &mut Output) {
        out.put((self.is_some(), self.unwrap_or_default()));
    }
}

impl<A: Words, B: Words> Words for (A, B) {
    fn write(self, out: &mut Output) {
        out.put(self.0);
        out.put(self.1);
    }
}
