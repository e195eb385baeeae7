//! Keeps ptxas from taking a value to be the same in a whole warp when its lanes are in different iterations.
//!
//! Say that lanes can go round a loop without passing a block that all of them pass in the end, as with nested loops that
//! share a header. ptxas assumes that they meet at that block, and keeps what it computes in uniform registers. But it
//! has them meet at the back edges, so the block runs once for each group of lanes. It gets this right if the back edges
//! join in a block that it cannot remove.
//!
//! ```text
//! header:                            latch:
//!   @%p1 bra header;                   pmevent.mask 0;
//!   add.u32 %r1, %r1, %r2;           header:
//!   @%p2 bra header;                   @%p1 bra latch;
//!                                      add.u32 %r1, %r1, %r2;
//!                                      @%p2 bra latch;
//! ```

use crate::analysis::control_flow::Flow;
use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};
use warpkiln_ptx::{Function, Kind, Ptx, Statement};

/// It signals none of the profiler's counters.
const KEPT: &str = "pmevent.mask 0;";

pub fn join(ptx: &mut Ptx) {
    let ends_thread =
        ptx.functions.iter().filter(|each| each.head.trim_end().ends_with(".noreturn"));
    let ends_thread = HashSet::from_iter(ends_thread.map(|each| each.name));
    for function in &mut ptx.functions {
        let blocks = blocks_of(function, &ends_thread);
        let mut additions = mend(function, &blocks);
        additions.sort_by_key(|(at, _)| *at);
        for (at, text) in additions.into_iter().rev() {
            function.body.insert(at, Statement::new(Kind::Other, text));
        }
    }
}

#[derive(Default)]
struct Block {
    statements: Range<usize>,
    /// The statement that names its targets.
    branch: Option<usize>,
    successors: Vec<usize>,
    falls_through: bool,
    returns: bool,
}

fn label<'a>(statement: &'a Statement) -> Option<&'a str> {
    statement
        .text
        .strip_suffix(':')
        .filter(|name| statement.kind == Kind::Other && name.starts_with("$L__"))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| letter.is_whitespace() || ",;".contains(letter))
}

/// The first has only the opening brace, so nothing leads to it.
fn blocks_of(function: &Function, ends_thread: &HashSet<&str>) -> Vec<Block> {
    let (body, mut blocks, mut labels) = (&function.body, Vec::<Block>::new(), HashMap::new());
    let mut has_ended = true;
    for (index, statement) in body.iter().enumerate() {
        if has_ended || label(statement).is_some() {
            labels.extend(label(statement).map(|name| (name, blocks.len())));
            blocks.push(Block {
                statements: index..index,
                falls_through: true,
                ..Block::default()
            });
        }
        let block = blocks.last_mut().expect("one was pushed");
        (block.statements.end, has_ended) = (index + 1, index == 0);
        let Some(instruction) = statement.instruction() else { continue };
        match instruction.opcode.split('.').next() {
            Some("bra") => block.branch = Some(index),
            Some("brx") => {
                block.branch =
                    body[..index].iter().rposition(|each| each.text.starts_with(".branchtargets"))
            }
            Some("ret" | "exit") => block.returns = true,
            Some("trap") => {}
            _ if instruction.callee().is_some_and(|(name, _)| ends_thread.contains(name)) => {}
            _ => continue,
        }
        (block.falls_through, has_ended) = (!instruction.guard.is_empty(), true);
    }
    let count = blocks.len();
    for (index, block) in blocks.iter_mut().enumerate() {
        let named = block.branch.iter().flat_map(|&branch| words(&body[branch].text));
        let next = Some(index + 1).filter(|&next| block.falls_through && next < count);
        block.successors = named.filter_map(|word| labels.get(word).copied()).chain(next).collect();
    }
    blocks
}

/// Redirects the branches, and returns what to insert where.
fn mend(function: &mut Function, blocks: &[Block]) -> Vec<(usize, String)> {
    let flow = Flow::over(0, |block| blocks[block].successors.clone());
    let backwards = Flow::over(None, |block| match block {
        None => {
            flow.blocks.iter().copied().filter(|&block| blocks[block].returns).map(Some).collect()
        }
        Some(block) => flow.predecessors(block).iter().copied().map(Some).collect(),
    });
    let latches_of = |header: usize| {
        Vec::from_iter(
            flow.predecessors(header).iter().copied().filter(|&from| flow.goes_back(from, header)),
        )
    };
    let mut additions = Vec::new();
    for &header in &flow.blocks {
        let (latches, Block { statements, successors, .. }) = (latches_of(header), &blocks[header]);
        let Some(name) = label(&function.body[statements.start]).filter(|_| !latches.is_empty())
        else {
            continue;
        };
        let name = name.to_owned();
        // ptxas would remove a header that only copies registers, and the loop within would then share its own.
        let does_little = |statement: &Statement| match statement.instruction() {
            Some(each) => {
                each.opcode.starts_with("bra")
                    || each.opcode.starts_with("mov") && each.operands[1].starts_with('%')
            }
            None => statement.kind != Kind::Assembly,
        };
        if matches!(successors[..], [inner] if inner != header && !latches_of(inner).is_empty())
            && function.body[statements.clone()].iter().all(does_little)
        {
            additions.push((statements.start + 1, KEPT.into()));
        }

        let (mut members, mut pending) = (HashSet::from([header]), latches.clone());
        while let Some(block) = pending.pop() {
            if members.insert(block) {
                pending.extend(flow.predecessors(block));
            }
        }
        let can_be_missed = |block| !latches.iter().all(|&latch| flow.dominates(block, latch));
        let is_at_risk = match backwards.contains(Some(header)) {
            true => backwards
                .dominators(Some(header))
                .skip(1)
                .flatten()
                .take_while(|block| members.contains(block))
                .any(can_be_missed),
            false => latches.len() > 1,
        };
        if is_at_risk {
            let latch = format!("{name}_latch");
            for branch in latches.iter().filter_map(|&latch| blocks[latch].branch) {
                let text = &mut function.body[branch].text;
                *text = [",", ";"]
                    .iter()
                    .fold(text.to_string(), |text, end| {
                        text.replace(&format!("{name}{end}"), &format!("{latch}{end}"))
                    })
                    .into();
            }
            let enters = blocks[header - 1].falls_through && !latches.contains(&(header - 1));
            let skip = if enters { format!("bra.uni {name};") } else { String::new() };
            additions.push((statements.start, format!("{skip}\n{latch}:\n\t{KEPT}")));
        }
    }
    additions
}

#[cfg(test)]
mod tests {
    fn mended(body: &str) -> String {
        let text = format!(".func f()\n{{\n{}\n}}\n", body.replace('L', "$L__"));
        let mut ptx = warpkiln_ptx::Ptx::parse(&text);
        super::join(&mut ptx);
        let words = ptx.to_string().replace("$L__", "L");
        words
            .split_whitespace()
            .skip(3)
            .take_while(|word| *word != "}")
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[test]
    fn back_edges_that_miss_a_post_dominator_are_joined() {
        assert_eq!(
            mended("L1: @%p1 bra L1; add.u32 %r1, %r1, 1; @%p2 bra L1; ret;"),
            "bra.uni L1; L1_latch: pmevent.mask 0; L1: @%p1 bra L1_latch; add.u32 %r1, %r1, 1; @%p2 bra L1_latch; ret;"
        );
        assert_eq!(
            mended("bra.uni L1; L2: add.u32 %r1, %r1, 1; L1: @%p1 bra L1; @%p2 bra L2; ret;"),
            "bra.uni L1; L2: add.u32 %r1, %r1, 1; L1_latch: pmevent.mask 0; L1: @%p1 bra L1_latch; @%p2 bra L2; ret;"
        );
    }

    #[test]
    fn a_header_that_only_copies_is_kept() {
        let nest = |first: &str| mended(&format!("L1: {first} L2: @%p1 bra L2; @%p2 bra L1; ret;"));
        assert!(nest("mov.u32 %r1, %r2;").starts_with("L1: pmevent.mask 0; mov"));
        assert!(!nest("mov.u32 %r1, 0;").contains("pmevent"));
    }

    #[test]
    fn ordinary_loops_stay() {
        for body in [
            "L1: @%p1 bra L2; add.u32 %r1, %r1, 1; L2: @%p2 bra L1; ret;",
            "L1: @%p1 bra L3; @%p2 bra L1; add.u32 %r1, %r1, 1; bra.uni L1; L3: ret;",
        ] {
            assert_eq!(mended(body), body);
        }
    }
}
