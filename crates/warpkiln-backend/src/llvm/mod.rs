//! The only code that calls LLVM: its C API, from the libLLVM that ships with rustc.
//!
//! Each thread has one context, which is never freed, so a [`Type`] is always valid. A [`Value`] or a [`Block`] can
//! be erased, and using one after that is a panic: see `liveness.rs`.

mod builder;
mod constant;
mod debug_info;
mod debug_nodes;
mod ffi;
mod global;
mod inline_asm;
mod instruction;
mod kinds;
mod liveness;
mod loop_hints;
mod module;
#[cfg(test)]
mod tests;
mod types;
mod value;

pub use builder::Builder;
pub use debug_info::{Frame, Location, locate_device_library};
pub use debug_nodes::{DebugNode, Declaration, Fields};
pub use global::{Attribute, Place};
pub use inline_asm::InlineAsm;
pub use instruction::Block;
pub use kinds::*;
pub use loop_hints::Unrolling;
pub use module::Module;
pub use types::{Type, TypeKind};
pub use value::Value;

use ffi::*;
use std::{
    cell::RefCell,
    ffi::{CStr, CString, c_char, c_void},
    path::Path,
    ptr,
};

thread_local! {
    static CONTEXT: Context = new_context();
    static LAST_ERROR: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Loads libLLVM, once for the process, and sets the options that only its command line reaches.
pub fn load(library: &Path, options: &[&CStr]) -> Result<(), String> {
    if !ffi::load(library).map_err(|error| crate::describe(&error))? {
        return Ok(());
    }
    let known = &warpkiln_toolkit::pins::PINS.rust.llvm;
    let (mut major, mut minor, mut patch) = (0, 0, 0);
    // SAFETY: three valid out-pointers.
    unsafe { LLVMGetVersion(&mut major, &mut minor, &mut patch) };
    if !known.contains(&major.into()) {
        return Err(format!(
            "it is LLVM {major}.{minor}.{patch}, and the back end knows {known:?}"
        ));
    }
    kinds::use_numbers_of(major);
    // The NVPTX target is the optimiser's cost model. It generates no code here.
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    let arguments: Vec<_> = [c"warpkiln"].iter().chain(options).map(|text| text.as_ptr()).collect();
    // SAFETY: `arguments` holds that many C strings, which outlive the call.
    unsafe { LLVMParseCommandLineOptions(arguments.len() as _, arguments.as_ptr(), ptr::null()) };
    Ok(())
}

fn context() -> Context {
    CONTEXT.with(|context| *context)
}

fn new_context() -> Context {
    // Without a handler LLVM prints an error and exits.
    extern "C" fn record(info: DiagnosticInfo, _: *mut c_void) {
        const ERROR: u32 = 0;
        if LLVMGetDiagInfoSeverity(info) == ERROR {
            // SAFETY: the description is a fresh LLVM message.
            LAST_ERROR.set(unsafe { take_message(LLVMGetDiagInfoDescription(info)) });
        }
    }
    let context = LLVMContextCreate();
    // SAFETY: `record` has the handler's signature and ignores the null user data.
    unsafe { LLVMContextSetDiagnosticHandler(context, record, ptr::null_mut()) };
    context
}

/// # Safety
/// `message` is null, or a string that LLVM allocated for the caller to dispose of.
unsafe fn take_message(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    // SAFETY: the caller hands over a C string, which is copied before it is freed.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeMessage(message);
        text
    }
}

/// # Safety
/// `start` is null or points to `length` readable bytes.
unsafe fn copy_bytes(start: *const c_char, length: usize) -> Vec<u8> {
    if start.is_null() {
        return Vec::new();
    }
    // SAFETY: as the caller promises.
    unsafe { std::slice::from_raw_parts(start.cast::<u8>(), length) }.to_vec()
}

/// # Safety
/// `get` returns null, or a pointer to as many bytes as it stores in its argument.
unsafe fn copy_text<N: Default + Copy + TryInto<usize>>(
    get: impl FnOnce(*mut N) -> *const c_char,
) -> String {
    let mut length = N::default();
    let start = get(&mut length);
    // SAFETY: as the caller promises.
    let bytes = unsafe { copy_bytes(start, length.try_into().unwrap_or(0)) };
    String::from_utf8_lossy(&bytes).into_owned()
}

fn c_string(text: &str) -> CString {
    CString::new(text).expect("names that the back end makes hold no NUL")
}
