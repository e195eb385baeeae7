//! Runs printed NVVM IR on this machine's processor, one thread after another.
//!
//! It shares no code with the back end: it starts from the text that libnvvm is given.

mod llvm;
mod ptx;
mod retarget;
mod runtime;

pub use llvm::{Jit, to_bitcode};

use anyhow::Result;
use differential_case::{Input, Output};
use warpkiln_abi::{runtime::Runtime, symbols::RUNTIME};

const STACK_BYTES: usize = 64 << 20;
/// What the module's guards are told that they have.
const GUARDED_BYTES: u64 = 16 << 20;

pub struct JitModule {
    jit: Jit,
    /// The address of the function that runs one thread.
    thread: usize,
}

impl JitModule {
    pub fn load(nvvm_ir: &str) -> Result<Self> {
        let (ir, declared) = retarget::for_host(nvvm_ir);
        let symbols =
            declared.iter().filter_map(|name| Some((name.as_str(), runtime::address_of(name)?)));
        let jit = Jit::new(&ir, symbols)?;
        if ir.contains(&format!("@{RUNTIME} = ")) {
            // SAFETY: the back end gives that static this type, and nothing is running.
            unsafe { (*(jit.address_of(RUNTIME)? as *mut Runtime)).stack_limit = GUARDED_BYTES };
        }
        // The first lookup compiles the whole module.
        let thread = jit.address_of(retarget::THREAD)?;
        Ok(Self { jit, thread })
    }

    /// Runs a kernel that `cases!` made, with a block of one thread for each input.
    pub fn run(&self, kernel: &str, inputs: &[Input]) -> Result<Vec<Output>> {
        type Thread = unsafe extern "C" fn(usize, *const Input, usize, *mut Output);
        let kernel = self.jit.address_of(kernel)?;
        // SAFETY: that is its signature. The last three are what `cases!` gives its kernels.
        let thread = unsafe { std::mem::transmute::<usize, Thread>(self.thread) };
        let mut outputs = vec![Output::EMPTY; inputs.len()];
        let launch = || {
            for block in 0..inputs.len() {
                runtime::start_thread(block as u32, STACK_BYTES);
                // SAFETY: there is an output for each input. A miscompiled kernel may do anything,
                // which is why the runner gives each module a process.
                unsafe { thread(kernel, inputs.as_ptr(), inputs.len(), outputs.as_mut_ptr()) }
            }
        };
        std::thread::scope(|scope| {
            std::thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, launch)
                .map(drop)
        })?;
        Ok(outputs)
    }
}
