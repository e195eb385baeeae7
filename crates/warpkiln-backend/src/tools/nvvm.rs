//! libnvvm, loaded by its path so that no other copy on the library path is taken for it.

use crate::job::{Error, Job, Options};
use crate::nvptx::{HEADER, VERSION_METADATA};
use libloading::Library;
use std::{
    ffi::{CString, c_char, c_int, c_void},
    ptr, thread,
};
use warpkiln_ptx::Ptx;

type Program = *mut c_void;
type Status = c_int;
type AddModule = unsafe extern "C" fn(Program, *const u8, usize, *const c_char) -> Status;
type GetSize = unsafe extern "C" fn(Program, *mut usize) -> Status;
type GetText = unsafe extern "C" fn(Program, *mut u8) -> Status;

const SUCCESS: Status = 0;
/// libnvvm recurses deeply on large kernels. Only the pages that it touches cost memory.
const STACK_BYTES: usize = 1 << 30;

/// Compiles NVVM IR to PTX, taking from libdevice only the functions that it calls.
pub fn compile(job: &Job, nvvm_ir: &str, libdevice: Option<&[u8]>) -> Result<String, Error> {
    run(job, flags(&job.options), nvvm_ir, libdevice).map(|bytes| until_nul(&bytes))
}

/// Likewise to LTOIR, for a linker to finish.
pub fn compile_to_ltoir(
    job: &Job,
    nvvm_ir: &str,
    libdevice: Option<&[u8]>,
) -> Result<Vec<u8>, Error> {
    run(job, [flags(&job.options), vec!["-gen-lto".into()]].concat(), nvvm_ir, libdevice)
}

fn until_nul(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into()
}

fn run(
    job: &Job,
    flags: Vec<String>,
    nvvm_ir: &str,
    libdevice: Option<&[u8]>,
) -> Result<Vec<u8>, Error> {
    let flags = Vec::from_iter(flags.into_iter().map(|flag| CString::new(flag).expect("no NUL")));
    let session = || -> Result<Result<Vec<u8>, String>, libloading::Error> {
        let flags: Vec<_> = flags.iter().map(|flag| flag.as_ptr()).collect();
        // SAFETY: the file is the toolkit's libnvvm and the signatures are those of nvvm.h. Every
        // pointer and length come from one slice that outlives the program, and results are read
        // into buffers of the size that libnvvm states.
        unsafe {
            // Never unloaded, and the program never destroyed: this process is short-lived.
            let library = Box::leak(Box::new(Library::new(&job.libnvvm)?));
            let create =
                library.get::<unsafe extern "C" fn(*mut Program) -> Status>("nvvmCreateProgram")?;
            let add = library.get::<AddModule>("nvvmAddModuleToProgram")?;
            let add_lazily = library.get::<AddModule>("nvvmLazyAddModuleToProgram")?;
            let compile =
                library
                    .get::<unsafe extern "C" fn(Program, c_int, *const *const c_char) -> Status>(
                        "nvvmCompileProgram",
                    )?;

            let mut program = ptr::null_mut();
            let mut status = create(&mut program);
            if status == SUCCESS {
                status = add(program, nvvm_ir.as_ptr(), nvvm_ir.len(), c"module.ll".as_ptr());
            }
            if let (SUCCESS, Some(libdevice)) = (status, libdevice) {
                status =
                    add_lazily(program, libdevice.as_ptr(), libdevice.len(), c"libdevice".as_ptr());
            }
            if status == SUCCESS {
                status = compile(program, flags.len() as c_int, flags.as_ptr());
            }

            let getter =
                if status == SUCCESS { "nvvmGetCompiledResult" } else { "nvvmGetProgramLog" };
            let mut size = 0;
            library.get::<GetSize>(&*format!("{getter}Size"))?(program, &mut size);
            let mut text = vec![0; size.max(1)];
            library.get::<GetText>(getter)?(program, text.as_mut_ptr());
            Ok(if status == SUCCESS {
                Ok(text)
            } else {
                Err(format!("{} (nvvmResult {status})", until_nul(&text).trim()))
            })
        }
    };
    on_own_heap(session)?
        .map_err(|error| Error::bad_toolkit_file(&job.libnvvm, crate::describe(&error)))?
        .map_err(|log| Error::Refused { log, kept: job.nvvm_ir() })
}

/// libnvvm orders some of its work by address, so its PTX depends on the holes that earlier work left in the heap.
/// glibc gives another thread an arena of its own, in which the same calls get addresses in the same order.
pub(super) fn on_own_heap<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    // SAFETY: these only tune `malloc`. Left alone, both vary with the environment and with earlier work.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 8);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
    }
    thread::scope(|scope| {
        let builder = thread::Builder::new().name("libnvvm".into()).stack_size(STACK_BYTES);
        let thread = builder.spawn_scoped(scope, work).map_err(|error| {
            Error::System(format!("cannot reserve {STACK_BYTES} bytes of stack: {error}"))
        })?;
        Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

fn flags(options: &Options) -> Vec<String> {
    let level = if options.nvvm_opts && !options.variables { 3 } else { 0 };
    let own = [format!("-arch={}", options.arch), format!("-opt={level}")];
    own.into_iter()
        .chain(float_flags(options))
        .chain(options.variables.then(|| "-g".into()))
        .collect()
}

pub(super) fn float_flags(options: &Options) -> [String; 4] {
    [
        format!("-ftz={}", u8::from(options.ftz)),
        format!("-prec-sqrt={}", u8::from(!options.fast_sqrt)),
        format!("-prec-div={}", u8::from(!options.fast_div)),
        format!("-fma={}", u8::from(options.fma_contraction)),
    ]
}

/// The PTX version that this libnvvm writes.
pub fn ptx_version(job: &Job) -> Result<(u32, u32), Error> {
    let empty = format!("{HEADER}{VERSION_METADATA}");
    Ok(Ptx::parse(&compile(job, &empty, None)?).version.expect("libnvvm states a version"))
}
