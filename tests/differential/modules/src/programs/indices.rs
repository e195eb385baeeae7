//! Programs of the index arithmetic that everyday kernels do in 64 bits, for the fast path and for narrowing. Their
//! values are mostly small, and now and then near 2³⁰, 2³¹ or 2³².

use super::{Generator, checked_loops::PRELUDE, tree::Node};

/// With `A`, `B` and `C` for variables, and `K` for a constant.
const VALUES: [&str; 24] = [
    "A.wrapping_add(B)",
    "A.wrapping_add(K)",
    "A.wrapping_sub(B)",
    "A.wrapping_sub(K)",
    "A.wrapping_mul(B).wrapping_add(C)",
    "A.wrapping_mul(K).wrapping_add(B % 4)",
    "A / (B | 1)",
    "A % (B | 1)",
    "(A % (B | 1)).wrapping_mul(C) ^ (A / (B | 1))",
    "A.wrapping_add(1).min(B)",
    "A.max(B) & K",
    "A.saturating_sub(B)",
    "(A as i64).wrapping_sub(3).clamp(-2, K) as u64",
    "(A as i32 as i64).wrapping_add(B as i16 as i64) as u64",
    "(A as i32 as i64 / (B as u16 as i64 + 1)) as u64",
    "(A as u32 as u64) + (B as u32 as u64)",
    "(A as u16 as u64) << (B % 18)",
    "(A as i32 as i64 >> (B % 40)) as u64",
    "A >> (B % 34)",
    "(A as f32 * 1.5) as u64",
    "(A as i64 as f32 - 7.0) as i64 as u64",
    "if A < B { B.wrapping_sub(A) } else { C }",
    "if A < K { A + K } else { B }",
    "if (A as i64) > -K { A } else { !B }",
];
const CONSTANTS: [&str; 9] = [
    "1",
    "3",
    "12",
    "1000",
    "0x1_0000",
    "0x3fff_ffff",
    "0x7fff_ffff",
    "0x8000_0000",
    "0xffff_ffff",
];

/// With `I` for the counter, and `N` for a number below 8.
const LOOPS: [&str; 8] = [
    "for I in 1..=N {",
    "for I in A..=A.saturating_add(N) {",
    "for I in (A..=A.saturating_add(N)).rev() {",
    "for I in (-2i32..=2).map(|step| step as u64) {",
    "for I in (250u8 + N as u8 % 6..=255).map(u64::from) {",
    "for I in (A as u32..=(A as u32).saturating_add(N as u32)).map(u64::from) {",
    "for I in (A as i32..=(A as i32).saturating_add(N as i32)).map(|step| step as u64) {",
    "for I in core::iter::successors(Some(N << 29), |gap| (*gap > 1 << 27).then_some(gap / 2)) {",
];

/// Written so that store sinking has work. It leaves a `match` alone, and LLVM would sink the stores itself if it saw a
/// `&mut` parameter, so rustc inlines the only function that has one.
const START: &str = "#[inline(always)]
pub fn run(x: &Input, out: &mut Output) { body(x, out) }
fn body(x: &Input, out: *mut Output) {
// SAFETY: it comes from `run`'s reference.
let out = unsafe { &mut *out };
let dice = (x[0] ^ x[1].rotate_left(7) ^ x[2].rotate_left(29) ^ x[3] ^ 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
let draw = |k: u32| {
let word = dice.rotate_left(11 * k).wrapping_mul(0xbf58_476d_1ce4_e5b9);
if word < 1 << 60 { x[k as usize % 4] } else if word < 3 << 60 { (1u64 << (30 + word % 3)).wrapping_add((word >> 40) as i8 as u64 / 64 % 4).wrapping_sub(2) } else if word < 6 << 60 { word >> 8 & 0xffff } else { word >> 8 & 63 }
};
let (mut v0, mut v1, mut v2, mut v3) = (draw(0), draw(1), draw(2), draw(3));
let (limit, n) = (if dice % 8 == 0 { x[3] } else { 0x3fff_ffff }, dice >> 20 & 7);
";

/// A sum that is cleared and then added to under a condition, as store sinking looks for.
const FIRST_SUM: &str = "out.words[0] = v1;
for k in 0..n {
if !(v2.wrapping_add(k) < limit) { differential_case::stop() }
if dice >> k & 1 == 0 { out.words[0] = out.words[0].wrapping_mul(3).wrapping_add(v3) }
}
";

impl Generator {
    pub(super) fn indices(&mut self) -> Node {
        // An output that no call sees can stay in registers.
        let reports = self.random.bool();
        let count = self.random.usize(5..12);
        let body = Node::block((0..count).map(|_| self.index_statement(2, reports)).collect());
        let end = "out.words[0] ^= v0; out.words[1] = v1; out.words[2] = v2; out.words[3] = v3; out.length = 4;\n}\n";
        let first = if reports && self.random.u8(..4) > 0 { "" } else { FIRST_SUM };
        Node::statement(format!("{PRELUDE}{START}{first}@{end}"), vec![body])
    }

    fn index_statement(&mut self, depth: u32, reports: bool) -> Node {
        let inner = |this: &mut Self| {
            vec![Node::block(
                (0..this.random.usize(1..4))
                    .map(|_| this.index_statement(depth - 1, reports))
                    .collect(),
            )]
        };
        // A report shows the running sum, so that an addition which a restart repeats is seen.
        let failure =
            if reports { "fail(out, 1, A, out.words[0])" } else { "differential_case::stop()" };
        let check = |limit: &str| format!("if !(A < {limit}) {{ {failure} }}");
        let (form, bodies) = match self.random.u8(..if depth > 0 { 15 } else { 12 }) {
            0..=5 => (format!("D = {};", self.pick(&VALUES)), Vec::new()),
            6 | 7 => (check("limit"), Vec::new()),
            // An index that passes its check, though it may not fit 32 bits.
            8 => (format!("A = (B as f32 * 2.5) as u64;\n{}", check("1 << 40")), Vec::new()),
            9..=11 => {
                ("if A & 1 == 0 { out.words[0] = out.words[0].wrapping_add(B) }".into(), Vec::new())
            }
            12 => ("if A < B {\n@}".into(), inner(self)),
            _ => (format!("{}\nD = D.wrapping_add(I);\n@}}", self.pick(&LOOPS)), inner(self)),
        };
        let mut form = form
            .replace('N', "n")
            .replace('I', &format!("i{depth}"))
            .replace('K', self.pick(&CONSTANTS));
        for letter in ['A', 'B', 'C', 'D'] {
            form = form.replace(letter, &format!("v{}", self.random.usize(..4)));
        }
        Node::statement(form, bodies)
    }
}
