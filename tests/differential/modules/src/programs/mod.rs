//! Random Rust programs that always end, never panic, and have only one right answer.

mod checked_loops;
mod expressions;
mod indices;
mod positions;
mod statements;
mod stencils;
mod tree;

use fastrand::Rng;
use tree::{Node, Type};

const ARRAY_LENGTHS: [usize; 5] = [1, 3, 4, 7, 12];
const BUFFER_BYTES: usize = 24;

const PRELUDE: &str = concat!(
    "use cuda_std::GpuFloat;\nuse differential_case::{Input, Output};\n",
    include_str!("nans.rs")
);

#[derive(Clone)]
pub struct Program(Node);

/// Every function of a program has the same variables `v0`, `v1`…, an array `m` and a byte buffer `b`,
/// so any statement can be taken out.
struct Generator {
    random: Rng,
    variables: Vec<Type>,
    element: Type,
    length: usize,
    /// The helpers `h0`, `h1`… that the function being written may call.
    helpers: usize,
    /// The loops around the statement being written, whose counters are `i0`, `i1`…
    loops: usize,
}

impl Program {
    pub const INPUT_COUNT: usize = 64;

    pub fn generate(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        // A few types for each program, so that its values meet each other.
        let types: Vec<_> = (0..random.usize(2..5)).map(|_| Type::any(&mut random)).collect();
        let mut pick = || types[random.usize(..types.len())];
        let (variables, element) = ((0..5).map(|_| pick()).collect(), pick());
        let length = ARRAY_LENGTHS[random.usize(..ARRAY_LENGTHS.len())];
        let mut generator = Generator { random, variables, element, length, helpers: 0, loops: 0 };
        Self(match seed % 8 {
            1 | 5 => generator.indices(),
            2 => generator.stencils(),
            3 | 7 => generator.checked_loops(),
            6 => generator.positions(),
            _ => generator.program(),
        })
    }

    pub fn source(&self) -> String {
        self.0.to_string()
    }

    /// The programs that are one step simpler, smallest first.
    pub fn simplifications(&self) -> Vec<Self> {
        let mut simpler = self.0.simplifications();
        simpler.sort_by_cached_key(Node::size);
        simpler.into_iter().map(Self).collect()
    }
}

impl Generator {
    fn program(&mut self) -> Node {
        let numbered = || self.variables.iter().zip(0..);
        let params: String =
            numbered().map(|(ty, index)| format!("mut v{index}: {ty}, ")).collect();
        let signature = format!(
            "({params}m: &mut [{}; {}], b: &mut [u8; {BUFFER_BYTES}]) -> ({}, {})",
            self.element, self.length, self.variables[0], self.variables[1]
        );
        let start: String = numbered()
            .map(|(ty, index)| {
                format!("let mut v{index} = {};\n", ty.made_from(index % 4, index / 4 * 17))
            })
            .collect();
        let results: String =
            numbered().map(|(_, index)| format!("out.put(v{index});\n")).collect();

        let (mut form, mut bodies) = (PRELUDE.to_owned(), Vec::new());
        for helper in 0..self.random.usize(..3) {
            let attribute = self.pick(&["#[inline(never)]", "#[inline(never)]", "#[inline]", ""]);
            form +=
                &format!("{attribute}\nfn h{helper}{signature} {{\n'body: {{\n@}}\n(v0, v1)\n}}\n");
            bodies.push(self.block(3, 1));
            self.helpers += 1;
        }
        let elements: Vec<_> = (0..self.length)
            .map(|index| self.element.made_from(3 - index % 4, index / 4 * 9))
            .collect();
        // With the length known, reporting needs no bounds checks, which would be most of the code.
        form += &format!(
            "pub fn run(x: &Input, out: &mut Output) {{\n{start}let m = &mut [{}];\n\
             let b = &mut differential_case::bytes::<{BUFFER_BYTES}>(x);\n'body: {{\n@}}\nout.length = 0;\n{results}\
             m.iter().for_each(|&element| out.put(element));\n\
             b.as_chunks().0.iter().for_each(|&word| out.put(u64::from_le_bytes(word)));\n}}\n",
            elements.join(", ")
        );
        bodies.push(self.block(7, 2));
        Node::statement(form, bodies)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }
}

#[cfg(test)]
mod tests {
    use super::Program;

    include!("nans.rs");

    #[test]
    fn no_nan_shows_its_bits() {
        // Each sign, every payload bit, and a signalling NaN.
        let singles = [0x7fc0_0000, 0xffc0_0000, !0, 0x7f80_0001].map(f32::from_bits);
        let doubles = [0x7ff8 << 48, 0xfff8 << 48, !0, 0x7ff0 << 48 | 1].map(f64::from_bits);
        for (single, double) in singles.into_iter().zip(doubles) {
            assert_eq!((tame_f32(single), tame_f64(double)), (1.5, 1.5));
            assert_eq!(quiet_f32(single).to_bits(), f32::NAN.to_bits());
            assert_eq!(quiet_f64(double).to_bits(), f64::NAN.to_bits());
        }
    }

    #[test]
    fn a_seed_names_one_program() {
        assert_eq!(Program::generate(7).source(), Program::generate(7).source());
        assert_ne!(Program::generate(7).source(), Program::generate(8).source());
    }

    #[test]
    fn shrinking_keeps_the_cause_and_little_else() {
        let fails = |program: &Program| program.source().contains("rotate_left");
        let mut programs: Vec<_> =
            (0..40).step_by(2).map(Program::generate).filter(fails).collect();
        assert!(!programs.is_empty());
        for program in &mut programs {
            while let Some(simpler) = program.simplifications().into_iter().find(fails) {
                *program = simpler;
            }
            assert!(program.0.size() < 30, "{}", program.source());
        }
    }
}
