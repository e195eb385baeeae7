//! Declares a module's variables in one fixed order. Given the same IR twice, libnvvm may choose two.
//!
//! They go by name, except that each comes after those whose addresses it starts with, as ptxas requires.
//!
//! ```text
//! .global .b8 c[1];                         .global .b8 b[1];
//! .global .b8 b[1];                         .global .u64 a = generic(b);
//! .global .u64 a = generic(b);              .global .b8 c[1];
//! ```

use std::collections::BTreeMap;

/// libnvvm declares them all together, each on a line, after the functions' declarations.
pub fn sort(ptx: &str) -> String {
    let lines = Vec::from_iter(ptx.split_inclusive('\n'));
    let mut sorted = String::with_capacity(ptx.len());
    for run in lines.chunk_by(|a, b| is_among_variables(a) && is_among_variables(b)) {
        let (mut comments, rest): (Vec<&str>, _) = run.iter().partition(|line| is_comment(line));
        if rest.len() < 2 {
            sorted.extend(run.iter().copied());
            continue;
        }
        let mut left =
            BTreeMap::from_iter(rest.into_iter().filter_map(|line| Some((name(line)?, line))));
        // With a stack of its own, since a list of statics may be of any length.
        let mut pending = Vec::new();
        while let Some((_, first)) = left.pop_first() {
            pending.push((first, words(initialiser(first))));
            while let Some((line, used)) = pending.last_mut() {
                match used.find_map(|word| left.remove(word)) {
                    Some(earlier) => pending.push((earlier, words(initialiser(earlier)))),
                    None => {
                        sorted.push_str(line);
                        pending.pop();
                    }
                }
            }
        }
        comments.sort_unstable();
        sorted.extend(comments);
    }
    sorted
}

fn is_among_variables(line: &str) -> bool {
    is_comment(line) || name(line).is_some()
}

/// It stands in for a shared variable that has moved into its one kernel.
fn is_comment(line: &str) -> bool {
    line.starts_with("// ") && line.trim_end().ends_with("has been demoted")
}

/// If the line declares a variable. One inside a function is indented.
fn name(line: &str) -> Option<&str> {
    let head = line.trim_end().strip_suffix(';').filter(|_| line.starts_with('.'))?;
    let head = head.split(['=', '[']).next()?;
    let is_linkage = |word: &&str| matches!(*word, ".visible" | ".extern" | ".weak" | ".common");
    let space = head.split_whitespace().find(|word| !is_linkage(word))?;
    head.split_whitespace().last().filter(|_| matches!(space, ".global" | ".const" | ".shared"))
}

fn initialiser(line: &str) -> &str {
    line.split_once('=').map_or("", |(_, values)| values)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric() && !"_$".contains(letter))
        .filter(|word| word.starts_with(|first: char| !first.is_ascii_digit()))
}

#[cfg(test)]
mod tests {
    const SORTED: [&str; 6] = [
        ".global .align 1 .b8 data$9[2] = {1, 2};\n",
        ".const .align 8 .u64 data$3 = generic(data$9)+1;\n",
        ".visible .global .align 8 .u8 a[9] = {0xFF(generic(data$3)), 7, 0xFF(f)};\n",
        ".extern .shared .align 16 .b8 b[];\n",
        ".global .align 4 .u32 data$1;\n",
        "// tile has been demoted\n",
    ];

    fn module(lines: [&str; 6]) -> String {
        format!(
            ".func f\n()\n;\n{}\n.func f()\n{{\n\t.shared .b8 z;\n\t.shared .b8 y;\n}}\n",
            lines.concat()
        )
    }

    #[test]
    fn every_order_gives_one_in_which_nothing_is_used_before_it_is_declared() {
        for mut number in 0..720 {
            let mut left = SORTED.to_vec();
            let shuffled = SORTED.map(|_| {
                let at = number % left.len();
                number /= left.len();
                left.remove(at)
            });
            assert_eq!(super::sort(&module(shuffled)), module(SORTED));
        }
    }
}
