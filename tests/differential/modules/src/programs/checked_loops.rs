//! Programs of loops with checks in them, for the optimisations that move checks. A check that fails reports
//! itself and ends the thread, so one that is lost, or made out of turn, shows.
//!
//! A dry run finds the extremes of each index. The input then puts each limit just inside or outside them.

use super::{Generator, tree::Node};

const TYPES: [&str; 8] = ["u64", "u64", "usize", "i64", "u32", "i32", "u8", "i16"];

/// With `I` for the counter, `A` for its start and `N` for a small number.
const LOOPS: [&str; 10] = [
    "for I in A..A.wrapping_add(N) {",
    "for I in A..A.saturating_add(N) {",
    "for I in (A..A.wrapping_add(N)).rev() {",
    "for I in A..=A.wrapping_add(N) {",
    "for I in (A..A.wrapping_add(N * 3)).step_by(3) {",
    "let mut next = A; while next != A.wrapping_add(N * 2) { let I = next; next = next.wrapping_add(2);",
    "let mut next = A; while next < A.saturating_add(N * 2) { let I = next; next = next.wrapping_add(3);",
    "let mut next = A; while next >= A.saturating_sub(N) { let I = next; next = next.wrapping_sub(2);",
    "let mut next = A; while next != A.wrapping_sub(N) { let I = next; next = next.wrapping_sub(3);",
    "let mut next = A; for word in &x[..N as usize % 5] { sum ^= word; let I = next; next = next.wrapping_add(c1);",
];

/// With `E` for what it is made from, `I` for a counter and `C` for a value that stays the same.
const INDICES: [&str; 12] = [
    "E.wrapping_add(C)",
    "E.wrapping_add(I)",
    "E.wrapping_sub(I)",
    "C.wrapping_sub(E)",
    "E.wrapping_mul(C)",
    "E.wrapping_mul(C).wrapping_add(I)",
    "E.wrapping_mul(5).wrapping_neg()",
    "(E << 2)",
    "(E >> 1)",
    "(!E)",
    "(E as u32 as T)",
    "(E as i8 as T)",
];

pub const PRELUDE: &str = "use differential_case::{Input, Output};
#[inline(never)]
fn fail(out: &mut Output, check: u32, index: u64, sum: u64) -> ! {
out.put((check, (index, sum)));
differential_case::stop()
}
";

/// The statements of each run, for the body of one loop.
#[derive(Default)]
struct Level {
    dry: String,
    checks: Vec<Node>,
}

impl Generator {
    pub(super) fn checked_loops(&mut self) -> Node {
        let ty = self.pick(&TYPES);
        let [mut limits, mut tightened, mut dry, mut real] = [const { String::new() }; 4];
        let mut blocks = Vec::new();
        let depth = self.random.usize(1..=2);
        for level in 0..depth {
            let start = self.pick(&["0 as T", "c0", "c0", "c1", "c2"]);
            let head = (self.pick(&LOOPS).replace('I', &format!("i{level}")))
                .replace('A', &format!("({start})"))
                .replace('N', &format!("n{level}"));
            let mut body = Level::default();
            for group in 0..self.random.usize(1..=2) {
                self.add_checks(2 * level + group, level, &mut limits, &mut tightened, &mut body);
            }
            dry = format!("{dry}{head}\nif fuel == 0 {{ break 'dry }}\nfuel -= 1;\n{}", body.dry);
            real = format!(
                "{real}{head}\nif fuel == 0 {{ fail(out, 99, 0, sum) }}\nfuel -= 1;\n@\
                 sum = sum.rotate_left(5) ^ x[i{level} as usize % 4];\n"
            );
            blocks.push(Node::block(body.checks));
        }
        let ends = "}\n".repeat(depth);
        let form = format!(
            "{PRELUDE}type T = {ty};\npub fn run(x: &Input, out: &mut Output) {{\n\
             let dice = (x[0] ^ x[1] ^ x[3]).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 16;\n\
             let (c0, c1, c2) = (x[0] as T, (x[1] % 9) as T, x[2] as T);\n\
             let (n0, n1) = ((dice % 8) as T, (dice / 8 % 8) as T);\n\
             let (mut fuel, mut sum) = (150u32, 0u64);\n{limits}'dry: {{\n{dry}{ends}}}\n{tightened}\
             fuel = 150;\n{real}{ends}out.put(sum);\n}}\n"
        );
        Node::statement(form, blocks)
    }

    /// Some that share a limit, on indices at constant distances.
    fn add_checks(
        &mut self,
        id: usize,
        level: usize,
        limits: &mut String,
        tightened: &mut String,
        body: &mut Level,
    ) {
        let mut index = format!("i{level}");
        for _ in 0..self.random.usize(..3) {
            let form =
                self.pick(&INDICES).replace('I', &format!("i{}", self.random.usize(..=level)));
            index = form.replace('C', self.pick(&["c0", "c1", "c1", "c2"])).replace('E', &index);
        }
        let test = self.pick(&["<", "<", "<", "<=", ">", ">=", "!="]);
        let (extreme, first, onward) =
            if test.starts_with('>') { ("min", "MAX", "sub") } else { ("max", "MIN", "add") };
        *limits += &format!("let mut limit{id} = T::{first};\n");
        let slack = format!("[0, 1, 1, 1, 2, 2, 2, 9][(dice >> {}) as usize % 8]", 6 + 3 * id);
        *tightened += &format!(
            "let limit{id} = core::hint::black_box(limit{id}.saturating_{onward}({slack}));\n"
        );
        for offset in self.pick(&[&[0][..], &[0], &[0, 1], &[1, 0, 2], &[0, -1, 3], &[0, 1, 2, 3]])
        {
            let index = format!("{index}.wrapping_add({offset}i8 as T)");
            body.dry += &format!("limit{id} = limit{id}.{extreme}({index});\n");
            let check = format!(
                "if !({index} {test} limit{id}) {{ fail(out, {id}, {index} as u64, sum) }}"
            );
            body.checks.push(Node::statement(check, Vec::new()));
        }
        if self.random.u8(..3) == 0 {
            body.checks.push(self.masked_check(level));
        }
    }

    /// One against a constant that its masks just keep it below, or just do not.
    fn masked_check(&mut self, level: usize) -> Node {
        let (mask, factor, spread) =
            (self.pick(&[1u64, 3, 6]), self.pick(&[1, 33, 1 << 29, 1 << 31]), self.pick(&[1, 2]));
        let (operator, less) = (self.pick(&["+", "|", "^"]), self.random.u64(..2));
        let limit = mask * factor + spread + self.random.u64(..2) - less;
        let index = format!(
            "((i{level} as u64 & {mask}) * {factor} {operator} (sum & {spread})).wrapping_sub({less})"
        );
        let cast = self.pick(&["u64", "i64"]);
        Node::statement(
            format!("if {index} as {cast} >= {limit} {{ fail(out, 50, {index}, sum) }}"),
            Vec::new(),
        )
    }
}
