//! Interprets the inline PTX that the legaliser and the cases write. Anything else panics if it is run.

use super::runtime;
use half::{bf16, f16};

/// Operands and named registers together.
const MOST_REGISTERS: usize = 32;

/// It is parsed once, since big-number arithmetic runs it millions of times.
pub struct Program {
    statements: Vec<Statement>,
    /// For each operand, the one whose register it is in.
    registers: Vec<usize>,
}

struct Statement {
    /// `atom.relaxed.sys.add.u32`, split at the dots.
    name: Vec<&'static str>,
    bits: u32,
    operands: Vec<Operand>,
}

#[derive(Clone, Copy)]
enum Operand {
    Number(u64),
    Register(usize),
}

impl Program {
    pub fn parse(text: &str, constraints: &str) -> Self {
        let operands =
            constraints.split(',').filter(|item| !item.is_empty() && !item.starts_with('~'));
        let registers: Vec<_> =
            operands.zip(0..).map(|(item, own)| item.parse().unwrap_or(own)).collect();
        let mut names: Vec<_> = (0..registers.len()).map(|index| format!("${index}")).collect();
        let mut operand = |word: &str| {
            let number = word
                .strip_prefix("0x")
                .map_or_else(|| word.parse(), |digits| u64::from_str_radix(digits, 16));
            match number.ok().or(matches!(word, "%gridid" | "%nsmid").then_some(1)) {
                Some(number) => Operand::Number(number),
                None => Operand::Register(
                    names.iter().position(|name| name == word).unwrap_or_else(|| {
                        names.push(word.into());
                        names.len() - 1
                    }),
                ),
            }
        };
        // A prefetch does nothing that a program could see.
        let text = if text.contains("prefetch") { "" } else { text };
        let text = text
            .strip_prefix("red.")
            .map_or(text.into(), |rest| "atom.".to_owned() + &rest.replacen(' ', " unused, ", 1));
        let statement = |text: &'static str| {
            let mut words = text.split_whitespace();
            let name: Vec<_> = words.next().filter(|&name| name != ".reg")?.split('.').collect();
            let bits = name.last()?.get(1..)?.parse().unwrap_or(64);
            Some(Statement { name, bits, operands: words.map(&mut operand).collect() })
        };
        let text = text.replace(['{', '}', '[', ']'], "").replace(',', " ").leak();
        Self { statements: text.split(';').filter_map(statement).collect(), registers }
    }
}

/// # Safety
/// `words` has a word for each of the program's operands, and the program's addresses are valid.
pub unsafe extern "C" fn run(program: &Program, words: *mut u64) {
    // SAFETY: as the caller promises.
    let words = unsafe { std::slice::from_raw_parts_mut(words, program.registers.len()) };
    let mut machine = Machine::default();
    for (word, &register) in words.iter().zip(&program.registers) {
        machine.registers[register] = *word;
    }
    program.statements.iter().for_each(|statement| machine.step(statement));
    words.copy_from_slice(&machine.registers[..words.len()]);
}

#[derive(Default)]
struct Machine {
    registers: [u64; MOST_REGISTERS],
    carry: bool,
}

impl Machine {
    fn step(&mut self, &Statement { ref name, bits, ref operands }: &Statement) {
        let ty = name[name.len() - 1];
        let value = |index: usize| match operands[index] {
            Operand::Number(number) => number,
            Operand::Register(register) => self.registers[register],
        };
        let sized = |index| u128::from(value(index) & u64::MAX >> (64 - bits));
        let result = match name[..] {
            ["fence" | "membar", ..] => return,
            ["stackrestore", _] => return,
            ["stacksave", _] => runtime::stack_pointer(),
            ["mov", _] => value(1),
            ["selp", _] => value(if value(3) != 0 { 1 } else { 2 }),
            ["prmt", "b32"] => {
                let bytes = (value(2) << 32 | sized(1) as u64).to_le_bytes();
                let chosen = [0, 4, 8, 12].map(|shift| bytes[(value(3) >> shift & 15) as usize]);
                u32::from_le_bytes(chosen).into()
            }
            ["cvt", "rzi", "u32", "f32"] => (f32::from_bits(value(1) as u32) as u32).into(),
            ["cvt", "rzi", "s32", "f32"] => (f32::from_bits(value(1) as u32) as i32 as u32).into(),
            ["cvt", "rp", "f32", "u32"] => {
                let nearest = sized(1) as f32;
                (nearest.to_bits() + u32::from((nearest as u128) < sized(1))).into()
            }
            ["rcp", "approx", "ftz", "f32"] => {
                f32::from_bits(value(1) as u32).recip().to_bits().into()
            }
            ["cvt", "f32", "f16"] => f16::from_bits(value(1) as u16).to_f32().to_bits().into(),
            ["cvt", "rn", "f16", "f32"] => {
                f16::from_f32(f32::from_bits(value(1) as u32)).to_bits().into()
            }
            ["cvt", "rn", "bf16", "f32"] => {
                bf16::from_f32(f32::from_bits(value(1) as u32)).to_bits().into()
            }
            ["isspacep", "local"] => runtime::is_on_stack(value(1)).into(),
            ["mul", "hi", "u32" | "u64"] => ((sized(1) * sized(2)) >> bits) as u64,
            ["mul", "rn", "f32"] => {
                (f32::from_bits(value(1) as u32) * f32::from_bits(value(2) as u32)).to_bits().into()
            }
            ["add", "rn", "f64"] => (f64::from_bits(value(1)) + f64::from_bits(value(2))).to_bits(),
            [add @ ("add" | "addc"), .., "u16" | "u32" | "u64"] => {
                let sum = sized(1) + sized(2) + u128::from(add == "addc" && self.carry);
                self.carry = if name.contains(&"cc") { sum >> bits != 0 } else { self.carry };
                sum as u64
            }
            [mad @ ("mad" | "madc"), half @ ("lo" | "hi"), .., "u32"] => {
                let product = ((sized(1) * sized(2)) >> if half == "hi" { bits } else { 0 }) as u32;
                let sum = u128::from(product) + sized(3) + u128::from(mad == "madc" && self.carry);
                self.carry = if name.contains(&"cc") { sum >> bits != 0 } else { self.carry };
                sum as u64
            }
            ["ld", ..] => Cell::at(value(1), bits).get(),
            ["st", ..] => return Cell::at(value(0), bits).set(value(1)),
            ["atom", .., operation, _] => {
                let (cell, operand) = (Cell::at(value(1), bits), sized(2) as u64);
                let old = cell.get();
                let rank = |number: &u64| {
                    if ty.starts_with('s') { number ^ 1 << (bits - 1) } else { *number }
                };
                cell.set(match operation {
                    "exch" => operand,
                    "cas" if old == operand => value(3),
                    "cas" => old,
                    "add" if ty == "f32" => (f32::from_bits(old as u32)
                        + f32::from_bits(operand as u32))
                    .to_bits()
                    .into(),
                    "add" if ty == "f64" => {
                        (f64::from_bits(old) + f64::from_bits(operand)).to_bits()
                    }
                    "add" => old.wrapping_add(operand),
                    "and" => old & operand,
                    "or" => old | operand,
                    "xor" => old ^ operand,
                    "min" => std::cmp::min_by_key(old, operand, rank),
                    "max" => std::cmp::max_by_key(old, operand, rank),
                    _ => panic!("PTX has no `atom.{operation}`"),
                });
                old
            }
            _ => panic!("the JIT's interpreter does not know `{}`", name.join(".")),
        };
        let Operand::Register(target) = operands[0] else { panic!("a result goes to a register") };
        self.registers[target] = result;
    }
}

/// Memory that an atomic access names. Only one thread runs at a time.
struct Cell {
    address: *mut u8,
    bytes: usize,
}

impl Cell {
    fn at(address: u64, bits: u32) -> Self {
        assert!(!runtime::is_on_stack(address), "a GPU has no atomics on a thread's own stack");
        assert!(address.is_multiple_of((bits / 8).into()), "a GPU refuses a misaligned access");
        Self { address: address as *mut u8, bytes: bits as usize / 8 }
    }

    fn get(&self) -> u64 {
        let mut bytes = [0; 8];
        // SAFETY: the caller of `run` answers for the address.
        unsafe { self.address.copy_to(bytes.as_mut_ptr(), self.bytes) };
        u64::from_le_bytes(bytes)
    }

    fn set(&self, value: u64) {
        // SAFETY: the caller of `run` answers for the address.
        unsafe { self.address.copy_from(value.to_le_bytes().as_ptr(), self.bytes) };
    }
}
