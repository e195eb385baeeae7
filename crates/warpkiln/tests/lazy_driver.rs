//! The driver is found when it is first needed.

mod common;

use common::with_driver;
use object::{Object, ObjectSection};
use std::{env, fs};
use warpkiln::cust::{self, CudaFlags, device::Device, error::CudaError};

#[test]
fn the_program_names_no_libcuda_to_the_loader() {
    let bytes = fs::read(env::current_exe().unwrap()).unwrap();
    let program = object::File::parse(&*bytes).unwrap();
    let names =
        String::from_utf8_lossy(program.section_by_name(".dynstr").unwrap().data().unwrap());
    assert!(names.contains("libc.so") && !names.contains("libcuda"));
}

#[test]
fn without_a_driver_every_call_is_an_error_that_prints() {
    with_driver(None, || {
        assert!(warpkiln::raw::init().unwrap_err().to_string().contains("does not exist"));
        let error = cust::init(CudaFlags::empty()).unwrap_err();
        assert_eq!(error, CudaError::NoDevice);
        assert!(error.to_string().contains("WARPKILN_LIBCUDA names"));
    });
}

#[test]
fn plain_cust_calls_reach_the_driver() {
    let source = "int cuInit(unsigned flags) { return 0; }
        int cuDeviceGetCount(int *count) { *count = 3; return 0; }
        int cuDeviceGet(int *device, int ordinal) { return 914; }";
    with_driver(Some(source), || {
        warpkiln::raw::init().unwrap();
        assert_eq!(Device::num_devices(), Ok(3));
        // A code newer than `cust`, and a function that this driver lacks.
        assert_eq!(Device::get_device(0), Err(CudaError::UnknownError));
        assert_eq!(cust::context::CurrentContext::synchronize(), Err(CudaError::NotSupported));
    });
}

#[test]
fn no_device_is_not_a_fault() {
    with_driver(Some("int cuInit(unsigned flags) { return 100; }"), || {
        assert!(warpkiln::raw::init().unwrap_err().is_no_gpu())
    });
}

#[test]
fn a_driver_that_does_not_start_is_a_fault() {
    let source = "int cuInit(unsigned flags) { return 802; }
        int cuGetErrorString(int status, const char **text) { *text = \"not ready\"; return 0; }";
    with_driver(Some(source), || {
        let error = warpkiln::raw::init().unwrap_err();
        assert!(
            !error.is_no_gpu() && error.to_string().contains("not ready (CUDA error 802)"),
            "{error}"
        );
    });
}

#[test]
fn the_driver_can_open_its_own_libraries_by_name() {
    let source = "#include <dlfcn.h>
        int cuInit(unsigned flags) { return dlopen(\"libnvidia-ptxjitcompiler.so.77\", RTLD_NOW) ? 0 : 221; }";
    with_driver(Some(source), || warpkiln::raw::init().unwrap());
}

#[test]
fn ptx_that_does_not_load_is_explained() {
    let source = "#include <string.h>
        int cuInit(unsigned flags) { return 0; }
        int cuGetErrorString(int status, const char **text) { *text = \"refused\"; return 0; }
        int cuModuleLoadDataEx(void *module, const char *ptx, unsigned count, int *options, char **values) {
            if (count == 2) strcpy(values[0], \"line 2: unknown instruction\");
            return strstr(ptx, \"9.3\") ? 222 : 218;
        }";
    with_driver(Some(source), || {
        let message = |ptx| warpkiln::load_ptx(ptx).unwrap_err().to_string();
        assert!(message(".version 9.3\n").contains("PTX 9.3, from CUDA 13.3, but the driver is for CUDA 13.0 and takes PTX up to 9.0\nhelp:"));
        assert!(message(".version 9.0\nnonsense").ends_with("line 2: unknown instruction"));
    });
}

#[test]
fn a_code_that_cust_does_not_know_keeps_its_meaning() {
    let source = "#include <stdio.h>
        static int codes[] = {46, 214, 221, 805, 812, 900, 912};
        int cuInit(unsigned flags) { return 0; }
        int cuDeviceGetCount(int *count) { *count = 7; return 0; }
        int cuDeviceGet(int *device, int ordinal) { return codes[ordinal]; }
        int cuGetErrorString(int status, const char **text) {
            static char words[20];
            sprintf(words, \"cause %d\", status);
            *text = words;
            return 0;
        }";
    with_driver(Some(source), || {
        for (ordinal, code) in (0..).zip([46, 214, 221, 805, 812, 900, 912]) {
            let typed = warpkiln::Device::gpu(ordinal).unwrap_err();
            assert_eq!(
                Device::get_device(ordinal).unwrap_err().to_string(),
                format!("\"cause {code}\"")
            );
            // The typed error keeps its own code, whatever fails after it.
            Device::get_device((ordinal + 1) % 7).unwrap_err();
            assert!(
                typed.to_string().ends_with(&format!("cause {code} (CUDA error {code})")),
                "{typed}"
            );
        }
    });
}

#[test]
fn a_driver_that_is_already_loaded_is_the_one() {
    with_driver(Some("int cuInit(unsigned flags) { return 0; }"), || {
        let library = std::path::PathBuf::from(env::var_os("WARPKILN_LIBCUDA").unwrap());
        let name = std::ffi::CString::new(library.to_str().unwrap()).unwrap();
        // SAFETY: this process runs one test, and the library has no initialisers.
        unsafe {
            env::remove_var("WARPKILN_LIBCUDA");
            assert!(!libc::dlopen(name.as_ptr(), libc::RTLD_NOW).is_null());
        }
        let driver = warpkiln::raw::driver::Driver::get().unwrap();
        assert_eq!(
            (driver.path(), driver.origin()),
            (&*library, warpkiln::raw::driver::Origin::Loaded)
        );
    });
}
