//! Errors and warnings that point into the user's Rust. They stay data until they are shown, in rustc's style.

use annotate_snippets::{AnnotationKind, Element, Origin, Renderer, Snippet};
use serde::{Deserialize, Serialize};
use std::{fmt, fs, path::PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Level {
    Error,
    Warning,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Diagnostic {
    pub level: Level,
    pub message: String,
    pub places: Vec<Place>,
    /// How a kernel gets to the first of those places.
    pub calls: Option<CallChain>,
    pub notes: Vec<String>,
    pub helps: Vec<String>,
}

/// Some characters of one line of source.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Place {
    pub position: Position,
    pub length: usize,
    pub label: Option<String>,
    /// The line's text, if the file could be read.
    pub text: Option<String>,
}

/// Lines and columns count from 1, and columns are in characters.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Position {
    pub file: PathBuf,
    pub line: usize,
    pub column: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CallChain {
    pub kernel: String,
    /// Each function's name and the position in it, outermost first.
    pub frames: Vec<(String, Position)>,
}

impl Diagnostic {
    pub fn new(level: Level, message: impl Into<String>) -> Self {
        let (places, calls, notes, helps) = Default::default();
        Self { level, message: message.into(), places, calls, notes, helps }
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.helps.push(help.into());
        self
    }
}

impl Place {
    /// One character, whose line is read from the file.
    pub fn at(position: Position) -> Self {
        let source = fs::read_to_string(&position.file).unwrap_or_default();
        let text = source.trim_start_matches('\u{feff}').lines().nth(position.line - 1);
        Self { position, length: 1, label: None, text: text.map(String::from) }
    }

    fn element(&self) -> Element<'_> {
        let Position { file, line, column } = &self.position;
        let Some(text) = &self.text else {
            return Origin::path(file.to_string_lossy()).line(*line).char_column(*column).into();
        };
        let offset =
            |characters| text.char_indices().nth(characters).map_or(text.len(), |(at, _)| at);
        let start = column.saturating_sub(1);
        let marked = AnnotationKind::Primary.span(offset(start)..offset(start + self.length));
        let snippet = Snippet::source(text).path(file.to_string_lossy()).line_start(*line);
        snippet.annotation(marked.label(self.label.as_deref())).into()
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use annotate_snippets::Level as Shown;
        let level = if self.level == Level::Error { Shown::ERROR } else { Shown::WARNING };
        let notes = self.calls.iter().map(ToString::to_string).chain(self.notes.iter().cloned());
        let group = annotate_snippets::Group::with_title(level.primary_title(&self.message))
            .elements(self.places.iter().map(Place::element))
            .elements(notes.map(|note| Shown::NOTE.message(note)))
            .elements(self.helps.iter().map(|help| Shown::HELP.message(help)));
        writeln!(f, "{}", Renderer::plain().render(&[group]))
    }
}

impl fmt::Display for CallChain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "reached from kernel `{}`", self.kernel)?;
        self.frames.iter().try_for_each(|(function, Position { file, line, column })| {
            write!(f, "\n  in `{function}` at {}:{line}:{column}", file.display())
        })
    }
}

/// With a blank line between one and the next.
pub fn render(diagnostics: &[Diagnostic]) -> String {
    diagnostics.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")
}
