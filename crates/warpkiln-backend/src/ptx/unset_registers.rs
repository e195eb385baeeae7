//! Sets to zero each register that is read and never written, which is how libnvvm spells `undef`. ptxas could
//! give it another value at each use, even after a copy.

use warpkiln_ptx::{Function, Kind, Statement};

/// The registers of one declaration, such as `.reg .b32 %r<9>;`.
struct Family {
    prefix: String,
    ty: &'static str,
    is_read: Vec<bool>,
    is_written: Vec<bool>,
}

pub fn clear(function: &mut Function) {
    let declarations = function
        .body
        .iter()
        .enumerate()
        .filter_map(|(at, statement)| Some((at, Family::declared_by(statement)?)));
    let (positions, mut families): (Vec<_>, Vec<_>) = declarations.unzip();
    let mut note = |text: &str, writes: bool| {
        for name in text.split('%').skip(1) {
            let (prefix, rest) = name.split_at(
                name.find(|letter: char| !letter.is_ascii_lowercase()).unwrap_or(name.len()),
            );
            let number = rest
                .split(|letter: char| !letter.is_ascii_digit())
                .next()
                .and_then(|digits| digits.parse::<usize>().ok());
            if let Some((family, number)) =
                families.iter_mut().find(|family| family.prefix == prefix).zip(number)
            {
                let flags = if writes { &mut family.is_written } else { &mut family.is_read };
                flags.get_mut(number).into_iter().for_each(|flag| *flag = true);
            }
        }
    };
    for statement in &function.body {
        if statement.kind == Kind::Assembly {
            note(&statement.text, true);
        } else if let Some(instruction) = statement.instruction() {
            note(instruction.guard, false);
            for (position, operand) in instruction.operands.iter().enumerate() {
                note(operand, position == 0 && !operand.starts_with('['));
            }
        }
    }
    let zeros = families.iter().flat_map(|Family { prefix, ty, is_read, is_written }| {
        let unset = (0..is_read.len()).filter(|&number| is_read[number] && !is_written[number]);
        unset.map(move |number| {
            Statement::new(Kind::Instruction, format!("mov.{ty} %{prefix}{number}, 0;"))
        })
    });
    let start = positions.last().map_or(0, |last| last + 1);
    function.body.splice(start..start, zeros);
}

impl Family {
    fn declared_by(statement: &Statement) -> Option<Self> {
        let (ty, names) = statement.text.strip_prefix(".reg .")?.split_once('%')?;
        let (prefix, count) = names.strip_suffix(">;")?.split_once('<')?;
        let ty = ["pred", "b16", "b32", "b64"]
            .into_iter()
            .find(|known| ty.trim_end().ends_with(&known[1..]))?;
        let flags = vec![false; count.parse().ok()?];
        Some(Self { prefix: prefix.into(), ty, is_read: flags.clone(), is_written: flags })
    }
}

#[test]
fn only_registers_that_nothing_writes_are_set() {
    let with = |zeros| {
        format!(
            ".entry k()\n{{\n\t.reg .pred %p<2>;\n\t.reg .f32 %f<4>;\n\t.reg .b64 %rd<2>;{zeros}\n\
             \t@%p1 mov.f32 %f2, %f1;\n\tst.f32 [%rd1], %f2;\n}}\n"
        )
    };
    let unset = with("");
    let mut ptx = warpkiln_ptx::Ptx::parse(&unset);
    clear(&mut ptx.functions[0]);
    assert_eq!(
        ptx.to_string(),
        with("\n\tmov.pred %p1, 0;\n\tmov.b32 %f1, 0;\n\tmov.b64 %rd1, 0;")
    );
}
