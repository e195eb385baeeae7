//! The names by which the back end finds what the macros and the device library leave in the bitcode.
//!
//! A *marker* is an undefined function whose calls the back end replaces. A *helper* is a function of the
//! device library that the back end adds calls to. A *key* identifies a kernel or a constant in both the
//! host's build and the GPU's, and reads `package@version/crate::module::name`.

/// The `$` comes as an argument, since a macro cannot otherwise write it into another.
macro_rules! symbols {
    ($dollar:tt $($(#[$doc:meta])* $name:ident = $text:literal;)*) => {
        $($(#[$doc])* pub const $name: &str = $text;)*

        /// One of the [`symbols`](crate::symbols) as a literal, for an attribute. Any further literals are appended.
        #[macro_export]
        macro_rules! symbol {
            $(($name $dollar(, $dollar rest:expr)*) => { concat!($text $dollar(, $dollar rest)*) };)*
        }
    };
}

symbols! { $
    /// What every symbol below starts with.
    PREFIX = "__warpkiln_";

    /// With a key: a kernel's [`Descriptor`](crate::kernel::Descriptor). This name is the same in every version.
    KERNEL = "__warpkiln_kernel_";
    /// What marked a kernel in version 0.
    UNVERSIONED_KERNEL = "__warpkiln_params_";
    /// With a key: the user's function.
    KERNEL_BODY = "__warpkiln_body_";
    /// With a key: a function that takes the address of each parameter's value, and calls the body.
    KERNEL_CALLER = "__warpkiln_call_";
    /// A static that a generic kernel with no list of instances leaves. Its key follows.
    GENERIC_KERNEL = "__warpkiln_generic_";
    /// The marker in an [anchor](crate::instance). It takes a constant with a descriptor's, a caller's and a body's address.
    INSTANCE = "__warpkiln_instance";
    /// With a key: a `#[constant]` static.
    CONSTANT = "__warpkiln_constant_";
    /// With a key: a `u64` that is the hash of that static's type.
    CONSTANT_LAYOUT = "__warpkiln_layout_";

    /// The marker for `#[unroll]`. It takes the number of copies, or 0 to leave that to the optimiser.
    UNROLL = "__warpkiln_unroll";
    /// Takes a `u64`, a simpler one, and a condition under which that will do as well. Returns either.
    USUALLY = "__warpkiln_usually";
    /// The marker for `shared!`. It takes a size, an alignment and a `&TypeId` that identifies the allocation.
    SHARED = "__warpkiln_shared";
    /// The marker for dynamic shared memory. It takes an alignment.
    DYNAMIC_SHARED = "__warpkiln_dynamic_shared";
    /// With `cta`, `gpu` or `sys`: a marker that wraps the pointer of an atomic operation of that scope.
    SCOPE = "__warpkiln_scope_";
    /// Part of the symbol of a function that works with whichever lanes call it together.
    ANY_LANES = "__warpkiln_any_lanes";
    /// The marker at the start of a panic's formatting, which runs to the end of the thread.
    PANIC_STARTS = "__warpkiln_panic_starts";
    /// The marker before the formatting of `print!`.
    PRINT_STARTS = "__warpkiln_print_starts";
    /// The marker after it.
    PRINT_ENDS = "__warpkiln_print_ends";
    /// The marker of a barrier or a collective call. It takes a [`Level`](crate::convergence::Level), a
    /// `&Location` and a `&TypeId`, and returns a [`Plan`](crate::convergence::Plan).
    COLLECTIVE = "__warpkiln_collective";
    /// Wraps a `u32` that is the same in all lanes of a warp.
    WARP_UNIFORM = "__warpkiln_warp_uniform";
    /// Wraps a pointer to memory that nothing writes while the kernel runs.
    READ_ONLY = "__warpkiln_read_only";
    /// The marker before a collective call applies the user's operator.
    OPERATOR_STARTS = "__warpkiln_operator_starts";
    /// The marker after that.
    OPERATOR_ENDS = "__warpkiln_operator_ends";
    /// A marker that returns the [`Site`](crate::runtime::Site) of the user's call that led to it.
    CALL_SITE = "__warpkiln_call_site";

    /// With the name of a function in `std`, or of one that rustc generates: what takes its place.
    SUBSTITUTE = "__warpkiln_substitute_";

    /// What every helper's name starts with. Those for numbers go on with a trait and a type, as `Display_u8`.
    HELPER = "__warpkiln_helper_";
    /// A helper at the top of the device library's source folder, whose line table says where that is.
    LIBRARY_ROOT = "__warpkiln_helper_library_root";
    /// The step of `core::fmt::write` for literal text.
    WRITE_TEXT = "__warpkiln_helper_write_text";
    /// The step for one placeholder.
    WRITE_VALUE = "__warpkiln_helper_write_value";
    /// Each thread's last call, in a kernel whose blocks compare their `grid::sync` calls.
    GRID_LEAVE = "__warpkiln_helper_grid_leave";
    /// What the next two start with. Only a build for sm_90 or later has them.
    CLUSTER = "__warpkiln_helper_cluster_";
    /// Each thread's first call, in a kernel whose blocks compare their `cluster::sync` calls.
    CLUSTER_ENTER = "__warpkiln_helper_cluster_enter";
    /// Its last call there.
    CLUSTER_LEAVE = "__warpkiln_helper_cluster_leave";
    /// What the helpers that guard the stack start with.
    STACK = "__warpkiln_helper_stack_";
    /// For a kernel's start. Returns the lowest address that the stack may reach.
    STACK_ENTER = "__warpkiln_helper_stack_enter";
    /// Takes that address, the bytes that a call needs, a site and a function's name. Panics if there is no room.
    STACK_CHECK = "__warpkiln_helper_stack_check";
    /// What the helpers that write a panic's message start with. They stay out of line.
    PANIC = "__warpkiln_helper_output_";
    /// Returns only in the first thread to panic.
    PANIC_CLAIM = "__warpkiln_helper_output_claim";
    /// Adds text to the message.
    PANIC_APPEND = "__warpkiln_helper_output_append";
    /// Ends the message with a mark that something is missing.
    PANIC_CUT_SHORT = "__warpkiln_helper_output_cut_short";
    /// Reports the message, and fails the launch.
    PANIC_FINISH = "__warpkiln_helper_output_finish";

    /// A static that the host may point at a [`PanicRecord`](crate::runtime::PanicRecord).
    PANIC_RECORD = "__warpkiln_panic_record";
    /// The static [`Runtime`](crate::runtime::Runtime).
    RUNTIME = "__warpkiln_runtime";

    /// With `global`, `shared`, `constant` or `local`: the section of a static with `#[address_space]`.
    SPACE_SECTION = ".warpkiln.";
    /// Follows that for a static that safe code can borrow, since it is not `static mut`.
    BORROWABLE = ".borrowable";
    /// The section of a function with `#[externally_visible]`.
    VISIBLE_SECTION = ".warpkiln.visible";
}
