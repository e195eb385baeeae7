//! nvJitLink, which joins LTOIR. It is asked for PTX and not a cubin, so that the passes in `ptx/` still apply.

use super::nvvm::{float_flags, on_own_heap};
use crate::job::{Error, Job};
use libloading::Library;
use std::{
    ffi::{CStr, CString, c_char, c_int, c_void},
    fs, ptr,
};
use warpkiln_toolkit::IoContext;

type Linker = *mut c_void;
type Status = c_int;
type Create = unsafe extern "C" fn(*mut Linker, u32, *const *const c_char) -> Status;
type AddData = unsafe extern "C" fn(Linker, c_int, *const u8, usize, *const c_char) -> Status;
type GetSize = unsafe extern "C" fn(Linker, *mut usize) -> Status;
type GetText = unsafe extern "C" fn(Linker, *mut u8) -> Status;

const SUCCESS: Status = 0;
const INPUT_ANY: c_int = 10;

/// Links `ltoir` with the job's C++.
pub fn link(job: &Job, ltoir: &[u8], optimises: bool) -> Result<String, Error> {
    let (cpp, options) = (job.cpp.as_ref().expect("the job has C++"), &job.options);
    let mut inputs = vec![(c"the Rust".to_owned(), ltoir.to_vec())];
    for input in &cpp.inputs {
        let bytes = fs::read(&input.file).cannot("read", &input.file)?;
        inputs.push((CString::new(&*input.name).unwrap_or_default(), bytes));
    }
    // It takes no notice of the float flags that an input was compiled with.
    let mut flags = Vec::from(float_flags(options));
    flags.extend([
        format!("-arch={}", options.arch),
        format!("-O{}", if optimises { 3 } else { 0 }),
    ]);
    flags.extend(["-lto", "-ptx", "-no-cache"].map(String::from));
    flags.extend(options.line_info.then(|| "-lineinfo".into()));
    let flags = Vec::from_iter(flags.into_iter().map(|flag| CString::new(flag).expect("no NUL")));

    let session = || -> Result<Result<String, String>, libloading::Error> {
        let flags = Vec::from_iter(flags.iter().map(|flag| flag.as_ptr()));
        // SAFETY: the file is the toolkit's nvJitLink and the signatures are those of nvJitLink.h. Every pointer and
        // length come from one slice that outlives the linker, and results are read into buffers of the stated size.
        unsafe {
            // Never unloaded, and the linker never destroyed: this process is short-lived.
            let library = Box::leak(Box::new(Library::new(&cpp.libnvjitlink)?));
            let mut linker = ptr::null_mut();
            let mut status = library.get::<Create>("nvJitLinkCreate")?(
                &mut linker,
                flags.len() as u32,
                flags.as_ptr(),
            );
            if linker.is_null() {
                return Ok(Err(format!("it cannot start (nvJitLinkResult {status})")));
            }
            let add = library.get::<AddData>("nvJitLinkAddData")?;
            for (name, bytes) in &inputs {
                if status == SUCCESS {
                    status = add(linker, INPUT_ANY, bytes.as_ptr(), bytes.len(), name.as_ptr());
                }
            }
            if status == SUCCESS {
                status = library
                    .get::<unsafe extern "C" fn(Linker) -> Status>("nvJitLinkComplete")?(
                    linker
                );
            }
            let getter =
                if status == SUCCESS { "nvJitLinkGetLinkedPtx" } else { "nvJitLinkGetErrorLog" };
            let mut size = 0;
            library.get::<GetSize>(&*format!("{getter}Size"))?(linker, &mut size);
            let mut text = vec![0; size + 1];
            library.get::<GetText>(getter)?(linker, text.as_mut_ptr());
            let text = CStr::from_bytes_until_nul(&text)
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            Ok(if status == SUCCESS {
                Ok(text)
            } else {
                Err(format!("{} (nvJitLinkResult {status})", text.trim()))
            })
        }
    };
    on_own_heap(session)?
        .map_err(|error| Error::bad_toolkit_file(&cpp.libnvjitlink, crate::describe(&error)))?
        .map_err(|log| Error::CppLink { inputs: job.cpp_inputs(), log, arch: options.arch })
}
