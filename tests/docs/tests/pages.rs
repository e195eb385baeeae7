//! The manual's pages hang together.

use regex::Regex;
use std::{
    fs,
    path::{Path, PathBuf},
};
use test_docs::PAGES;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

#[test]
fn no_page_or_snippet_escapes_the_doctests() {
    for entry in fs::read_dir(root().join("docs")).unwrap() {
        let name = format!("docs/{}", entry.unwrap().file_name().display());
        assert!(
            !name.ends_with(".md") || PAGES.contains(&&*name),
            "list {name} in tests/docs/src/lib.rs"
        );
    }
    let block = Regex::new(r"(?s)```rust([^\n]*)\n(.*?)```").unwrap();
    for page in PAGES {
        for found in block.captures_iter(&fs::read_to_string(root().join(page)).unwrap()) {
            let has_hidden_lines = found[2].lines().any(|line| line.trim_start().starts_with("# "));
            // One that cannot be a doctest is quoted from the file that its first line names.
            let is_quoted = found[2].split_once('\n').is_some_and(|(first, code)| {
                fs::read_to_string(root().join(first.trim_start_matches("// ")))
                    .is_ok_and(|file| file.contains(code))
            });
            assert!(
                (is_quoted || !found[1].contains("ignore")) && !has_hidden_lines,
                "in {page}:\n{}",
                &found[0]
            );
        }
    }
}

#[test]
fn every_link_leads_somewhere() {
    let link = Regex::new(r"\]\(([^)#:]*)(?:#([^)]+))?\)").unwrap();
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "")
    };
    let mut broken = Vec::new();
    for page in PAGES.iter().map(|page| root().join(page)) {
        for found in link.captures_iter(&fs::read_to_string(&page).unwrap()) {
            let target = if found[1].is_empty() {
                page.clone()
            } else {
                page.with_file_name("").join(&found[1])
            };
            let has_heading = |wanted: regex::Match| {
                let text = fs::read_to_string(&target).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == wanted.as_str())
            };
            if !target.exists() || !found.get(2).is_none_or(has_heading) {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
