//! Programs that index a small picture, for the passes that check several indices at once, or move a check out of an
//! `if`. Each length is just enough for its indices, or just too little.

use super::{Generator, checked_loops::PRELUDE, tree::Node};

/// With `P` for a position, `S` for the side that it is along, and `D` for a distance.
const COORDINATES: [&str; 7] = [
    "(P as i32 - D).clamp(0, S as i32 - 1) as usize",
    "(P as i32 + D).clamp(0, S as i32 - 1) as usize",
    "(P + D).min(S - 1)",
    "(P + D) % S",
    "(P % S + S - 1) % S",
    "(P % S + 1) % S",
    "S - 1 - P % S",
];
const OFFSETS: [&str; 9] = [
    "i",
    "i + 1",
    "i + 2",
    "i + n",
    "i + n + 1",
    "i + n * n",
    "i.wrapping_sub(1)",
    "i.wrapping_sub(n)",
    "i.wrapping_sub(n * n)",
];
const CONDITIONS: [&str; 5] =
    ["px < py", "i >= n", "px + 1 != py", "dice & 64 == 0", "i % 2 == 0 && n > 1"];
/// With `A` and `B` for words.
const DIVISIONS: [&str; 5] = [
    "(A >> 1) / (B >> (dice % 32)).max(1)",
    "(A >> 1) % (B >> (dice % 32)).max(1)",
    "(A % 4096 * (B % 999 + 1)) / (B % 999 + 1)",
    "(0x7fff_ffff - A % 4) / (B % 9 + 1)",
    "A / (B % 9 + 1)",
];
/// With `B` for a body that uses `word`.
const LOOPS: [&str; 4] = [
    "for word in bytes[px..].iter().step_by(py + n).take(i) { B }",
    "for word in bytes[..limit % 33].iter().step_by(n + px).take(i + 1) { B }",
    "for k in 0..i { if k * n + px >= limit { break } let word = &bytes[k % 32]; B }",
    "for k in 0..i { if limit.wrapping_sub(k * n) < py + 2 { break } let word = &bytes[k % 32]; B }",
];

/// A block is one thread high, which the optimiser does not know. So it takes `same` for a parameter.
pub const SAME: &str = "#[inline(always)]
fn same(number: usize) -> usize {
#[cfg(target_os = \"cuda\")]
let number = number * cuda_std::thread::block_dim_y() as usize;
number
}
";
const START: &str = "#[inline(always)]
pub fn run(x: &Input, out: &mut Output) {
let dice = (x[0] ^ x[1].rotate_right(7) ^ x[2].rotate_right(29) ^ x[3] ^ 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 24;
let (px, py, i, n) = (dice as usize >> 8 & 7, dice as usize >> 12 & 7, dice as usize >> 16 & 31, (dice as usize >> 22 & 3).max(1));
let (limit, mut sum) = (dice as usize >> 24 & 63, 0u64);
// SAFETY: the input has 32 bytes.
let bytes = unsafe { core::slice::from_raw_parts(x.as_ptr().cast::<u8>(), 32) };
";

impl Generator {
    pub(super) fn stencils(&mut self) -> Node {
        let (width, height) = (self.random.usize(2..6), self.random.usize(2..5));
        let length = width * height - self.pick(&[0, 1, 1]);
        let sizes =
            format!("let (w, h, length) = (same({width}), same({height}), same({length}));\n");
        // One group of checks, since any that fails restarts the thread, and so hides a fault in another.
        let kinds = self.pick(&[&[3, 2][..], &[3, 0], &[3, 1], &[4, 0], &[4, 2], &[1]]);
        let body = Node::block(kinds.iter().map(|&kind| self.stencil_statement(kind)).collect());
        Node::statement(format!("{PRELUDE}{SAME}{START}{sizes}@out.put(sum);\n}}\n"), vec![body])
    }

    /// Reads of the picture, at offsets, or in `if`s; divisions; or a loop.
    fn stencil_statement(&mut self, kind: u8) -> Node {
        let read = |index: &str, limit: &str| {
            format!(
                "let at = {index};\nif !(at < {limit}) {{ fail(out, {kind}, at as u64, sum) }}\n\
                 sum = sum.wrapping_mul(3) ^ x[at % 4];\n"
            )
        };
        let count = self.random.usize(if kind < 2 { 6..14 } else { 1..4 });
        let mut part = || match kind {
            0 => {
                let [row, column] = [("py", "h"), ("px", "w")].map(|(position, side)| {
                    let distance = self.pick(&["0", "1", "2"]);
                    self.pick(&COORDINATES)
                        .replace('P', position)
                        .replace('S', side)
                        .replace('D', distance)
                });
                read(&format!("({row}) * w + ({column})"), "length")
            }
            1 if self.random.u8(..8) == 0 => read(self.pick(&OFFSETS), "limit"),
            1 => {
                read(&format!("i + {} * n + {}", self.random.u8(..6), self.random.u8(..2)), "limit")
            }
            2 => format!(
                "if {} {{\n{}}}\n",
                self.pick(&CONDITIONS),
                read(self.pick(&OFFSETS), "limit")
            ),
            3 => {
                let [a, b] = [(); 2].map(|()| format!("(x[{}] as u32)", self.random.usize(..4)));
                format!(
                    "sum = sum.wrapping_mul(5) ^ ({}) as u64;\n",
                    self.pick(&DIVISIONS).replace('A', &a).replace('B', &b)
                )
            }
            _ => String::new(),
        };
        let form = match kind {
            4 => self.pick(&LOOPS).replace('B', "sum = sum.wrapping_mul(7) ^ *word as u64;"),
            _ => (0..count).map(|_| part()).collect(),
        };
        Node::statement(form, Vec::new())
    }
}
