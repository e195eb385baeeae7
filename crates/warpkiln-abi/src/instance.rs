//! Kernels that are compiled where they are launched, with the types and the closures of that launch.
//!
//! Each such instance has an *anchor*: a generic function of `cuda_std`. The builder compiles the crate for both sides,
//! and pairs the anchors by their debug information. The host then finds an instance by its own anchor's symbol.

/// The anchor's path.
pub const ANCHOR: &str = "cuda_std::launcher::anchor";
/// The type that stands for a closure among a kernel's parameters.
pub const CLOSURE: &str = "cuda_std::launcher::Closure";

/// The types that lend a device's memory to a closure. Each starts with an address and a length.
pub const LENDERS: [(&str, Kind); 3] = [
    ("warpkiln::memory::buffer::Buffer", Kind::Buffer),
    ("warpkiln::memory::view::View", Kind::View),
    ("warpkiln::memory::captured::Writable", Kind::Writable),
];

/// It makes a program that has the builder in it serve a macro, and holds the macro's request. rustc's arguments
/// follow on standard input, with NULs between them, and the answer is Rust.
pub const REQUEST_VARIABLE: &str = "WARPKILN_INTERNAL_REQUEST";
/// It is set for the compilers that the builder then starts, in which the macro must not ask again.
pub const IN_BUILDER_VARIABLE: &str = "WARPKILN_INTERNAL_IN_BUILDER";

/// The most PTX parameters that a typed launch can have.
pub const MOST_PARAMS: usize = 96;

/// One instance, in a [`Manifest`](crate::manifest::Manifest).
pub struct Instance {
    /// The symbol of its anchor on the host.
    pub anchor: &'static str,
    /// Its name in the PTX.
    pub name: &'static str,
    /// What each of its closures consists of.
    pub closures: &'static [&'static [Piece]],
}

/// A part of a closure that is passed as a parameter of its own. The first is the closure itself.
#[derive(Clone, Copy, Debug, Hash, PartialEq)]
pub struct Piece {
    /// The place in the list of the earlier [`Kind::Value`] that holds it, or that refers to it.
    pub parent: usize,
    /// Where in that it lies, or the reference to it.
    pub offset: usize,
    /// What it is.
    pub kind: Kind,
}

/// What a [`Piece`] is.
#[derive(Clone, Copy, Debug, Hash, PartialEq)]
pub enum Kind {
    /// Bytes that the launch copies: one parameter, unless there are none.
    Value {
        /// In bytes.
        size: usize,
        /// In bytes.
        align: usize,
    },
    /// A buffer to read. Like the next two, it is passed as an address and a length.
    Buffer,
    /// A part of one to read.
    View,
    /// A part of one that all threads may write.
    Writable,
}
