//! LLVM's parser and its JIT, from the libLLVM that ships with rustc.

use anyhow::{Result, anyhow, ensure};
use libloading::Library;
use std::{
    ffi::{CStr, CString, c_char, c_int, c_void},
    ptr::{self, null_mut},
    sync::LazyLock,
};
use warpkiln_toolkit::{Compiler, Environment};

type Handle = *mut c_void;

static LLVM: LazyLock<Library> = LazyLock::new(|| {
    let open = || {
        let env = Environment::current();
        let path = Compiler::find(&env)?.libllvm(&env)?;
        // SAFETY: rustc's own libLLVM.
        anyhow::Ok(unsafe { Library::new(&path) }?)
    };
    open().unwrap_or_else(|error| panic!("the JIT needs rustc's LLVM: {error:#}"))
});

/// Calls a function of the C API, whose signature the arguments spell out.
macro_rules! call {
    ($name:expr $(, $argument:expr => $ty:ty)* $(; $result:ty)?) => {
        LLVM.get::<unsafe extern "C" fn($($ty),*) $(-> $result)?>($name)?($($argument),*)
    };
}

/// `LLVMOrcCSymbolMapPair`.
#[repr(C)]
struct Definition {
    name: Handle,
    address: usize,
    flags: [u8; 2],
}

/// One module as machine code. Nothing is ever freed, since a test process is short-lived.
pub struct Jit(Handle);

impl Jit {
    /// What `symbols` does not define comes from the libraries of this process.
    pub fn new<'a>(ir: &str, symbols: impl Iterator<Item = (&'a str, usize)>) -> Result<Self> {
        const EXPORTED_AND_CALLABLE: u8 = 0b101;
        const UNOPTIMISED: u32 = 0;
        const POSITION_INDEPENDENT: u32 = 2;
        LazyLock::force(&super::runtime::LIBM);
        let host = if cfg!(target_arch = "aarch64") { "AArch64" } else { "X86" };
        // SAFETY: the signatures are those of LLVM 22's C headers. Each handle comes from LLVM and is
        // not used after the call that takes it over, and each string outlives its call.
        unsafe {
            for part in ["TargetInfo", "Target", "TargetMC", "AsmPrinter"] {
                call!(&*format!("LLVMInitialize{host}{part}"));
            }
            let (context, module) = parse(ir)?;
            let triple = call!("LLVMGetDefaultTargetTriple"; *const c_char);
            let mut target = null_mut();
            call!("LLVMGetTargetFromTriple", triple => *const c_char, &mut target => *mut Handle, null_mut() => Handle; c_int);
            // With no optimisation, so that the IR means just what it says.
            let machine = call!(
                "LLVMCreateTargetMachine", target => Handle, triple => *const c_char,
                c"".as_ptr() => *const c_char, c"".as_ptr() => *const c_char,
                UNOPTIMISED => u32, POSITION_INDEPENDENT => u32, 0 => u32; Handle
            );
            let machine = call!("LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine", machine => Handle; Handle);
            let builder = call!("LLVMOrcCreateLLJITBuilder"; Handle);
            call!("LLVMOrcLLJITBuilderSetJITTargetMachineBuilder", builder => Handle, machine => Handle);
            let mut jit = null_mut();
            check(call!("LLVMOrcCreateLLJIT", &mut jit => *mut Handle, builder => Handle; Handle))?;
            let library = call!("LLVMOrcLLJITGetMainJITDylib", jit => Handle; Handle);

            for (name, address) in symbols {
                let name = CString::new(name)?;
                let name = call!("LLVMOrcLLJITMangleAndIntern", jit => Handle, name.as_ptr() => *const c_char; Handle);
                let definition = Definition { name, address, flags: [EXPORTED_AND_CALLABLE, 0] };
                let unit = call!("LLVMOrcAbsoluteSymbols", &definition => *const Definition, 1 => usize; Handle);
                check(call!("LLVMOrcJITDylibDefine", library => Handle, unit => Handle; Handle))?;
            }
            let context = call!("LLVMOrcCreateNewThreadSafeContextFromLLVMContext", context => Handle; Handle);
            let module = call!("LLVMOrcCreateNewThreadSafeModule", module => Handle, context => Handle; Handle);
            check(
                call!("LLVMOrcLLJITAddLLVMIRModule", jit => Handle, library => Handle, module => Handle; Handle),
            )?;
            Ok(Self(jit))
        }
    }

    pub fn address_of(&self, function: &str) -> Result<usize> {
        let (name, mut address) = (CString::new(function)?, 0);
        // SAFETY: a live JIT, an out-pointer and a C string.
        unsafe {
            check(
                call!("LLVMOrcLLJITLookup", self.0 => Handle, &mut address => *mut usize, name.as_ptr() => *const c_char; Handle),
            )?;
        }
        Ok(address)
    }
}

pub fn to_bitcode(ir: &str) -> Result<Vec<u8>> {
    // SAFETY: the buffer that LLVM returns has the size that it states.
    unsafe {
        let buffer = call!("LLVMWriteBitcodeToMemoryBuffer", parse(ir)?.1 => Handle; Handle);
        let start = call!("LLVMGetBufferStart", buffer => Handle; *const u8);
        Ok(std::slice::from_raw_parts(start, call!("LLVMGetBufferSize", buffer => Handle; usize))
            .to_vec())
    }
}

/// A new context, and the verified module in it.
fn parse(ir: &str) -> Result<(Handle, Handle)> {
    const RETURN_STATUS: u32 = 2;
    let (mut module, mut message) = (null_mut(), ptr::null());
    // SAFETY: the buffer is a copy of the text, which the parser takes over, and a failed call leaves a
    // C string in `message`.
    unsafe {
        let context = call!("LLVMContextCreate"; Handle);
        let buffer = call!(
            "LLVMCreateMemoryBufferWithMemoryRangeCopy", ir.as_ptr() => *const u8, ir.len() => usize,
            c"module.ll".as_ptr() => *const c_char; Handle
        );
        let failed = call!(
            "LLVMParseIRInContext", context => Handle, buffer => Handle, &mut module => *mut Handle,
            &mut message => *mut *const c_char; c_int
        ) != 0
            || call!("LLVMVerifyModule", module => Handle, RETURN_STATUS => u32, &mut message => *mut *const c_char; c_int)
                != 0;
        ensure!(!failed, "LLVM refuses the IR: {}", CStr::from_ptr(message).to_string_lossy());
        Ok((context, module))
    }
}

/// # Safety
/// `error` is null or an `LLVMErrorRef`.
unsafe fn check(error: Handle) -> Result<()> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: as the caller promises; the message is a C string.
    let message =
        unsafe { CStr::from_ptr(call!("LLVMGetErrorMessage", error => Handle; *const c_char)) };
    Err(anyhow!("the JIT failed: {}", message.to_string_lossy()))
}
