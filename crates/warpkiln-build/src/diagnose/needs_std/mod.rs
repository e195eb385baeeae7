//! Turns the flood of errors from crates that need `std` into one report for each.

mod advice;
mod need;

use crate::cargo::{
    archive::{is_for_gpu, rendered},
    crate_graph::CrateGraph,
    unit_graph::Crate,
};
use advice::{add_advice, std_feature};
use cargo_metadata::{Artifact, CompilerMessage, diagnostic::DiagnosticSpan};
use need::{Need, is_unresolved_name, primary_span};
use std::{collections::BTreeMap, fs};
use warpkiln_backend::diagnostic::{Diagnostic, Level, Place, Position};

/// For each crate that needs `std`, since any of its other errors may only follow from that.
const MOST_OTHER_ERRORS: usize = 5;

pub fn is_suspect(error: &CompilerMessage) -> bool {
    Need::shown_by(&error.message).is_some()
}

/// All that is to be shown for `errors`, related or not. `built` are the crates that compiled.
pub fn report(graph: &CrateGraph, errors: &[CompilerMessage], built: &[Artifact]) -> String {
    let (mut needing_std, mut not_reached) = (String::new(), String::new());
    let mut unrelated: Vec<_> = errors.iter().collect();
    for member in &graph.crates {
        let is_its = |error: &CompilerMessage| error.target.src_path == member.root_file;
        let its_errors: Vec<_> = errors.iter().filter(|error| is_its(error)).collect();
        if its_errors.is_empty() {
            if !built.iter().any(|artifact| {
                artifact.target.src_path == member.root_file && is_for_gpu(artifact)
            }) {
                not_reached.extend(suspicion(graph, member).map(|warning| format!("{warning}\n")));
            }
        } else if let Some((error, others)) = verdict(graph, member, &its_errors) {
            needing_std += &format!("{error}\n");
            needing_std.extend(others.into_iter().map(rendered));
            unrelated.retain(|error| !is_its(error));
        }
    }
    if !needing_std.is_empty() {
        needing_std += &not_reached;
    }
    needing_std + &unrelated.into_iter().map(rendered).collect::<String>()
}

/// Our error, and those of rustc's that are still worth showing. None if the crate does not lack `std`.
fn verdict<'a>(
    graph: &CrateGraph,
    member: &Crate,
    errors: &[&'a CompilerMessage],
) -> Option<(Diagnostic, Vec<&'a CompilerMessage>)> {
    let mut first_places = BTreeMap::new();
    let mut others = Vec::new();
    for &error in errors {
        match Need::shown_by(&error.message) {
            Some(need) => drop(first_places.entry(need).or_insert(primary_span(&error.message))),
            None => others.push(error),
        }
    }
    let has_switch = std_feature(member).is_some();
    let expects_std = has_switch || !member.is_local() || !mentions_no_std(&root_source(member));
    if !first_places.keys().any(|need| expects_std || need.is_only_in_std()) {
        return None;
    }

    // Otherwise the remedy is in a Cargo.toml, and one place is enough.
    let is_to_be_edited = member.is_root() || (member.is_local() && !has_switch);
    let places: Vec<_> =
        first_places.into_iter().take(if is_to_be_edited { usize::MAX } else { 1 }).collect();
    let mut error =
        Diagnostic::new(Level::Error, format!("`{}` v{} needs `std`", member.name, member.version));
    error
        .places
        .extend(places.iter().filter_map(|&(need, span)| Some(place_of(span?, need.label()))));
    let needs: Vec<_> = places.iter().map(|&(need, _)| need).collect();
    add_advice(&mut error, graph, member, if is_to_be_edited { &needs } else { &[] });

    others.retain(|error| {
        let follows = !is_to_be_edited || names_a_thread_local(graph, error, &needs);
        member.is_local() && !(is_unresolved_name(&error.message) && follows)
    });
    others.sort_by_key(|error| is_unresolved_name(&error.message));
    others.truncate(MOST_OTHER_ERRORS);
    match errors.len() - places.len() - others.len() {
        0 => {}
        1 => error.notes.push("1 more error in this crate is not shown".into()),
        hidden => error.notes.push(format!("{hidden} more errors in this crate are not shown")),
    }
    Some((error, others))
}

/// Without the macro, the statics in a `thread_local!` are missing too.
fn names_a_thread_local(graph: &CrateGraph, error: &CompilerMessage, needs: &[Need]) -> bool {
    let is_declared = || {
        let name = error.message.message.split('`').nth(1)?;
        let file = graph.workspace().join(&primary_span(&error.message)?.file_name);
        Some(fs::read_to_string(file).ok()?.contains(&format!("static {name}:")))
    };
    needs.contains(&Need::ThreadLocal) && is_declared() == Some(true)
}

/// cargo cannot try a crate whose dependency failed, so it is judged by its features and root file.
fn suspicion(graph: &CrateGraph, member: &Crate) -> Option<Diagnostic> {
    let source = root_source(member);
    let import = unconditional_import(&source);
    let is_silent = !member.is_root() && !mentions_no_std(&source);
    let has_switch = std_feature(member).is_some();
    if import.is_none() && !is_silent && !has_switch {
        return None;
    }
    let mut warning = Diagnostic::new(
        Level::Warning,
        format!("`{}` v{} may need `std` too", member.name, member.version),
    );
    if let Some((line, text)) = import {
        let file = member.root_file.strip_prefix(graph.workspace()).unwrap_or(&member.root_file);
        let position = Position { file: file.into(), line, column: 1 };
        warning.places.push(Place {
            position,
            length: text.len(),
            label: None,
            text: Some(text.into()),
        });
    } else if !has_switch {
        warning.notes.push("it does not say `#![no_std]`".into());
    }
    warning.notes.push("it was not compiled, since a crate that it depends on failed".into());
    let needs: &[_] = if member.is_local() && import.is_some() { &[Need::Crate] } else { &[] };
    add_advice(&mut warning, graph, member, needs);
    Some(warning)
}

/// The first line, with its number, that imports from `std` at the top level and under no attribute.
fn unconditional_import(source: &str) -> Option<(usize, &str)> {
    let previous = [""].into_iter().chain(source.lines());
    (1..).zip(source.lines().zip(previous)).find_map(|(number, (line, previous))| {
        let imports =
            ["use std::", "extern crate std;"].iter().any(|start| line.starts_with(start));
        let is_under_attribute = previous.ends_with(']') && !previous.starts_with("#!");
        (imports && !is_under_attribute).then_some((number, line))
    })
}

fn root_source(member: &Crate) -> String {
    let source = fs::read_to_string(&member.root_file).unwrap_or_default();
    source.trim_start_matches('\u{feff}').into()
}

fn mentions_no_std(source: &str) -> bool {
    source.lines().any(|line| line.split("//").next().is_some_and(|code| code.contains("no_std")))
}

fn place_of(span: &DiagnosticSpan, label: &str) -> Place {
    let line = span.text.first();
    Place {
        position: Position {
            file: (&span.file_name).into(),
            line: span.line_start,
            column: span.column_start,
        },
        length: line.map_or(1, |line| line.highlight_end.saturating_sub(line.highlight_start)),
        label: Some(label.into()),
        text: line.map(|line| line.text.clone()),
    }
}
