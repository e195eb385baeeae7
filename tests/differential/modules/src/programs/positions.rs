//! Programs that index by the thread's own position, for the checks that are made once for the whole launch. Each length
//! is just enough for the last thread, or just too little.

use super::{Generator, Program, checked_loops::PRELUDE, stencils::SAME, tree::Node};

/// Each a condition, an index that is used under it, and how far that gets past the last position.
const EDGES: [(&str, &str, isize); 9] = [
    ("i > 0", "i - 1", -1),
    ("i > 0 && i + 1 < count", "i + 1", 0),
    ("i + 1 < count", "i + 1", 0),
    ("i + 1 < count", "i + 2", 1),
    ("i + 2 < count", "i + 3", 1),
    ("i + 2 <= count", "i + 2", 1),
    ("i != count - 1", "i + 1", 0),
    ("i + 1 != count", "i + 2", 1),
    ("x[0] % 8 != 3", "i", 0),
];
/// For 64 threads, the larger come to about 2³⁰ and 2³².
const WIDTHS: [usize; 5] = [1, 3, 36, (1 << 24) - 1, (1 << 26) + 1];
/// With `S` for a slice of `u16`. Each is a loop that threads leave at different times, and sets `found`.
const SEARCHES: [&str; 4] = [
    "let found = S.iter().position(|word| word % 4 == 1);",
    "let found = S.iter().take_while(|&word| word % 8 != 0).map(|&word| word as usize % 16).max();",
    "let mut found = None; for (k, triple) in S.as_chunks::<3>().0.iter().enumerate() { \
     if triple[1] % 4 == 0 { found = Some(k); break } sum ^= triple[2] as u64; }",
    "let (mut k, mut found) = (x[1] as usize % 16, None); while k > 0 { \
     if !(k < S.len()) { fail(out, 7, k as u64, sum) } if S[k] % 4 == 2 { found = Some(k); break } k = S[k] as usize % k; }",
];

impl Generator {
    pub(super) fn positions(&mut self) -> Node {
        let check = |test: &str, at: &str| {
            format!(
                "if !({test}) {{ fail(out, 1, ({at}) as u64, sum) }}\nsum = sum.wrapping_mul(3) ^ ({at}) as u64;\n"
            )
        };
        let (count, lacking) = (Program::INPUT_COUNT, self.pick(&[0, 1, 1]));
        // One check only, since any that fails for the launch restarts all threads, and so hides a fault in another.
        let indexing = if self.random.u8(..3) > 0 {
            let (condition, index, beyond) = self.pick(&EDGES);
            let length = count.strict_add_signed(beyond) - lacking;
            format!("if {condition} {{\n{}}}\n", check(&format!("{index} < same({length})"), index))
        } else {
            let width = self.pick(&WIDTHS);
            let test = format!("start <= end && end <= same({})", count * width - lacking);
            format!(
                "let (start, end) = (i * same({width}), (i + 1) * same({width}));\n{}",
                check(&test, "start + end")
            )
        };
        let slice = self.pick(&[
            "words[..x[2] as usize % 17]",
            "words[i % 5..]",
            "words[i % 4..4 + x[3] as usize % 13]",
        ]);
        let search = self
            .pick(&SEARCHES)
            .replace("S.", &format!("{slice}."))
            .replace("S[", &format!("{slice}["))
            + "\nsum = match found { Some(0) => sum + 1, Some(k) => (sum ^ words[k - 1] as u64).wrapping_mul(x[1]) / (k as u64), \
               None => sum.rotate_left(x[0] as u32).wrapping_mul(x[2] | 1) % 1_000_003 };\n";
        let form = format!(
            "{PRELUDE}{SAME}#[inline(always)]\npub fn run(x: &Input, out: &mut Output, (i, count): differential_case::Place) {{\n\
             // SAFETY: the input has 32 bytes.\n\
             let (words, mut sum) = (unsafe {{ core::slice::from_raw_parts(x.as_ptr().cast::<u16>(), 16) }}, 0u64);\n\
             @out.put(sum);\n}}\n"
        );
        let body = [indexing, search].map(|form| Node::statement(form, Vec::new()));
        Node::statement(form, vec![Node::block(body.into())])
    }
}
