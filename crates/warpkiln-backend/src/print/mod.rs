//! Prints a legalised module as NVVM IR.
//!
//! For the typed-pointer dialect, every pointer is an `i8*` of its address space and is cast where
//! it is used, so two pointer types can never disagree.

mod constants;
mod debug;
mod function;
mod initializers;
mod lines;
mod metadata;
mod names;
mod types;

use crate::{
    analysis::{panic_paths, reachability::Reach},
    job::{Job, Options},
    llvm::{Module, Space, Value},
    nvptx::launch::{Launch, Launches},
    nvptx::{Dialect, HEADER, initializer::Initializer, variables::Variables},
};
use debug::Debug;
use lines::Lines;
use metadata::Metadata;
use std::{cell::RefCell, collections::HashMap};
use warpkiln_toolkit::NvvmArch;

struct Printer {
    dialect: Dialect,
    names: HashMap<Value, String>,
    initializers: HashMap<Value, Initializer>,
    metadata: RefCell<Metadata>,
}

/// Debug information. Each method returns the number of a node.
trait Positions {
    /// Starts on a function, and returns its subprogram.
    fn enter(&mut self, function: Value, printed_name: &str) -> usize;
    /// The verifier wants a position on every call that could be inlined.
    fn of(&mut self, instruction: Value) -> Option<usize>;
    /// The one that a [marker](crate::nvptx::variables::MARKER) declares.
    fn variable(&mut self, marker: Value) -> Option<usize>;
}

pub fn module(module: &Module, launches: &Launches, debug: &Variables, job: &Job) -> String {
    let (options, dialect) = (&job.options, Dialect::of(job.options.arch));
    let globals = Reach::of(module).globals;
    let (functions, variables): (Vec<Value>, Vec<Value>) =
        globals.iter().partition(|global| global.is_function());
    let initializer = |&variable| {
        (variable, Initializer::of(module, variable).expect("the allow-list passed it"))
    };
    let printer = Printer {
        dialect,
        names: names::assign(&globals, options),
        initializers: variables
            .iter()
            .filter(|variable| !variable.is_declaration())
            .map(initializer)
            .collect(),
        metadata: RefCell::default(),
    };

    let mut sections = vec![HEADER.to_owned()];
    sections.extend(variables.iter().map(|&variable| printer.variable(variable)));
    let mut positions: Option<Box<dyn Positions>> = match options {
        Options { variables: true, .. } => Some(Box::new(Debug::new(&printer.metadata, debug))),
        Options { line_info: true, .. } => Some(Box::new(Lines::new(&printer.metadata))),
        _ => None,
    };
    sections.extend(functions.iter().map(|&function| printer.function(function, &mut positions)));
    if job.cpp.is_some() && !options.variables {
        let exported =
            globals.iter().filter(|global| !global.is_local() && !global.is_declaration());
        let pointers = exported.map(|&global| {
            printer.typed_constant(if global.ty().space() == Some(Space::Generic) {
                global
            } else {
                global.to_generic()
            })
        });
        sections.push(dialect.keep_in_link(&Vec::from_iter(pointers)));
    }
    let kernels = functions.iter().filter(|function| function.is_kernel());
    let annotate =
        |&kernel: &Value| printer.annotation(kernel, &launches[&kernel.name()], options.arch);
    let annotations: Vec<_> = kernels.map(annotate).collect();
    let mut metadata = printer.metadata.take();
    metadata.name("nvvm.annotations", annotations);
    sections.push(metadata.finish());
    sections.join("\n")
}

/// The lines that put this PTX at the top of a module's.
pub fn module_assembly(ptx: &str) -> String {
    ptx.lines().map(|line| format!("module asm \"{}\"\n", escape(line.as_bytes()))).collect()
}

/// The printed names of the functions that only a panicking thread calls, and of the general bodies.
pub fn cold_functions(module: &Module, options: &Options) -> Vec<String> {
    let mut names = names::assign(&Reach::of(module).globals, options);
    let for_panics = panic_paths::functions(module);
    names.retain(|global, _| {
        for_panics.contains(global) || global.name().ends_with(crate::nvptx::symbol::GENERAL_BODY)
    });
    names.into_values().collect()
}

impl Printer {
    fn node(&self, text: String) -> usize {
        self.metadata.borrow_mut().node(text)
    }

    fn variable(&self, variable: Value) -> String {
        let space = variable.ty().space().unwrap_or(Space::Global) as u32;
        if variable.is_declaration() {
            let (name, align) = (&self.names[&variable], variable.alignment());
            return format!(
                "@{name} = external addrspace({space}) global [0 x i8], align {align}\n"
            );
        }
        let linkage = if variable.is_local() { "internal " } else { "" };
        let host_writes =
            if variable.is_externally_initialized() { "externally_initialized " } else { "" };
        let keyword = if variable.is_immutable() { "constant" } else { "global" };
        let initializer = &self.initializers[&variable];
        format!(
            "@{} = {linkage}addrspace({space}) {host_writes}{keyword} {} {}, align {}\n",
            self.names[&variable],
            self.initializer_type(initializer),
            self.initializer_value(initializer),
            initializer.align
        )
    }

    fn annotation(&self, kernel: Value, launch: &Launch, arch: NvvmArch) -> usize {
        let mut items = vec![format!("{} @{}", self.own_pointer_type(kernel), self.names[&kernel])];
        let numbers = launch.annotations().into_iter();
        items.extend(numbers.map(|(name, value)| format!("!\"{name}\", i32 {value}")));
        // Before compute_70 each thread gets a copy, as it does of any other parameter.
        if !launch.grid_constants.is_empty() && arch.capability() >= 70 {
            let positions = launch.grid_constants.iter().map(|index| format!("i32 {}", index + 1));
            let positions = self.node(format!("!{{{}}}", list(positions)));
            items.push(format!("!\"grid_constant\", !{positions}"));
        }
        self.node(format!("!{{{}}}", list(items)))
    }
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

/// Bytes as the inside of a quoted LLVM string.
fn escape(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for &byte in bytes {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => text.push(byte.into()),
            _ => text += &format!("\\{byte:02X}"),
        }
    }
    text
}
