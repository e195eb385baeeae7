//! Serves the macros `compile_kernels!` and `include_kernels!`, which run a program that has the builder in it. As with
//! the back end's worker, a constructor takes that program over before its `main`.

use crate::{CudaBuilder, CudaBuilderError, Result, program::Invocation};
use std::{
    env,
    io::{self, Write},
    path::PathBuf,
    process, thread,
};
use warpkiln_abi::instance::REQUEST_VARIABLE;
use warpkiln_toolkit::{Environment, IoContext};

/// After the worker's, since a worker has this process's environment.
#[used]
#[unsafe(link_section = ".init_array.00102")]
static CONSTRUCTOR: extern "C" fn() = serve_if_asked;

/// This program, which a macro can then run.
#[doc(hidden)]
pub fn program_for_macros() -> PathBuf {
    // Taking the address keeps the linker from dropping the constructor.
    std::hint::black_box(&raw const CONSTRUCTOR);
    env::current_exe().unwrap_or_default()
}

extern "C" fn serve_if_asked() {
    let Ok(request) = env::var(REQUEST_VARIABLE) else { return };
    // SAFETY: there is no other thread yet. The build scripts of the GPU's build may have the builder in them too.
    unsafe { env::remove_var(REQUEST_VARIABLE) };
    let work = move || {
        let code = serve(&request).unwrap_or_else(|error| {
            format!("::core::compile_error! {{ {:?} }}", error.to_string())
        });
        io::stdout().write_all(code.as_bytes()).and_then(|()| io::stdout().flush())
    };
    process::exit(if thread::spawn(work).join().is_ok_and(|written| written.is_ok()) {
        0
    } else {
        1
    })
}

fn serve(request: &str) -> Result<String> {
    let on_host =
        Invocation::parse(&io::read_to_string(io::stdin()).cannot("read", "rustc's arguments")?);
    let env = on_host.as_build_script(Environment::current());
    match request.strip_prefix("instances") {
        Some(options) => {
            CudaBuilder::with_options(&env, options)?.compile_instances(&env, &on_host)
        }
        None => {
            let name = serde_json::from_str::<String>(request.trim_start_matches("embedded"));
            let name = name.map_err(|_| CudaBuilderError::NotInBuildScript)?;
            let out_dir =
                Environment::current().path("OUT_DIR").ok_or(CudaBuilderError::NotInBuildScript)?;
            CudaBuilder::revise_embedded(&env, &on_host, &out_dir.join(format!("{name}.warpkiln")))
        }
    }
}
