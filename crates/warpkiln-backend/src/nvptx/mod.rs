//! What several stages must know about the target: libnvvm's two dialects, its limits, and our own symbols.

pub mod foreign;
pub mod initializer;
pub mod launch;
pub mod symbol;
pub mod variables;

use warpkiln_toolkit::NvvmArch;

/// The constant memory that a module may have.
pub const CONSTANT_BYTES: u64 = 64 << 10;

/// The attributes of a function that reach libnvvm.
pub const FUNCTION_ATTRIBUTES: [&str; 6] =
    ["convergent", "noinline", "alwaysinline", "inlinehint", "optsize", "minsize"];

/// The first lines of a module of NVVM IR.
pub const HEADER: &str = "\
target datalayout = \"e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64\"
target triple = \"nvptx64-nvidia-cuda\"
";

/// The last lines of one that has no other metadata.
pub const VERSION_METADATA: &str = "!nvvmir.version = !{!0}\n!0 = !{i32 2, i32 0, i32 3, i32 1}\n";

/// libnvvm holds two compilers, and picks one by architecture.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// LLVM 7, below compute_100.
    TypedPointers,
    /// A recent LLVM, from compute_100.
    OpaquePointers,
}

impl Dialect {
    pub fn of(arch: NvvmArch) -> Self {
        if arch.capability() < 100 { Self::TypedPointers } else { Self::OpaquePointers }
    }

    /// The line of IR that keeps nvJitLink from dropping these, even kernels. Each is a pointer to bytes, with its type.
    pub fn keep_in_link(self, pointers: &[String]) -> String {
        let ty = if self == Self::TypedPointers { "i8*" } else { "ptr" };
        let (count, list) = (pointers.len(), pointers.join(", "));
        format!(
            "@llvm.used = appending global [{count} x {ty}] [{list}], section \"llvm.metadata\"\n"
        )
    }
}
