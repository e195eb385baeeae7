//! Three GPUs of a fake driver, which refuses whatever is used outside its own context.

mod common;

use common::with_driver;
use cuda_std::{Output, kernel, launcher::Kernel};
use warpkiln::{Device, Image};
use warpkiln_abi::manifest::{Item, Manifest};

/// Every handle starts with its context. A launch fills its output with the GPU's number, times 1000, plus the
/// number that the module's text starts with.
const DRIVER: &str = r#"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static __thread long current;
static void *own(size_t size) { long *start = aligned_alloc(256, 512 + size / 256 * 256); *start = current; return start + 32; }
#define OWNER(handle) ((long *)(handle))[-32]
#define MINE(handle) if (!current || OWNER(handle) != current) abort()
int cuInit(unsigned flags) { return 0; }
int cuGetErrorString(int status, const char **text) { *text = "refused"; return 0; }
int cuDeviceGetCount(int *count) { *count = 3; return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
int cuDeviceGetName(char *name, int room, int device) { sprintf(name, "Fake %d", device); return 0; }
int cuDeviceGetAttribute(int *value, int attribute, int device) {
    int capability = (int[]){89, 120, 70}[device];
    *value = attribute == 75 ? capability / 10 : capability % 10;
    return 0;
}
int cuDevicePrimaryCtxRetain(long *context, int device) { *context = device + 1; return 0; }
int cuDevicePrimaryCtxRelease_v2(int device) { return 0; }
int cuCtxSetCurrent(long context) { current = context; return 0; }
int cuStreamCreateWithPriority(void **stream) { *stream = own(0); return 0; }
int cuStreamSynchronize(void *stream) { MINE(stream); return 0; }
int cuStreamDestroy_v2(void *stream) { MINE(stream); return 0; }
int cuMemAlloc_v2(void **memory, size_t size) { *memory = own(size); return 0; }
int cuMemFree_v2(void *memory) { MINE(memory); return 0; }
int cuMemsetD8Async(void *to, char byte, size_t size, void *stream) { MINE(to); MINE(stream); memset(to, byte, size); return 0; }
int cuMemcpyDtoHAsync_v2(void *to, void *from, size_t size, void *stream) { MINE(from); MINE(stream); memcpy(to, from, size); return 0; }
int cuMemcpyPeerAsync(void *to, long to_context, void *from, long from_context, size_t size, void *stream) {
    MINE(stream);
    if (OWNER(to) != to_context || OWNER(from) != from_context) abort();
    memcpy(to, from, size);
    return 0;
}
int cuModuleLoadDataEx(int **module, const char *text) { *module = own(4); **module = atoi(text); return **module ? 0 : 200; }
int cuModuleUnload(void *module) { MINE(module); return 0; }
int cuModuleGetGlobal_v2(void) { return 500; }
int cuModuleGetFunction(void **function, void *module) { MINE(module); *function = module; return 0; }
int cuOccupancyMaxPotentialBlockSize(int *grid, int *block, void *function) { MINE(function); *grid = 1; *block = 64; return 0; }
int cuLaunchKernel(int *function, int x, int y, int z, int i, int j, int k, int shared, void *stream, void **arguments) {
    int *out = *(int **)arguments[0];
    MINE(function); MINE(stream); MINE(out);
    for (size_t n = 0; n < *(size_t *)arguments[1] && n < x * i; n++) out[n] = (current - 1) * 1000 + *function;
    return 0;
}
"#;

#[kernel]
fn mark(_: Output<u32>) {}

struct Kernels;

// SAFETY: only the fake driver sees it.
unsafe impl Image for Kernels {
    const MANIFEST: Option<Manifest> = Some(Manifest {
        arch: "sm_75",
        ptx: "1",
        cubins: &[
            ("sm_80", b"80"),
            ("sm_86", b"86"),
            ("sm_89", b"refused"),
            ("sm_90", b"90"),
            ("sm_100f", b"100"),
            ("sm_121", b"121"),
        ],
        kernels: &[Item { key: MarkKernel::KEY, name: "mark", layout: MarkKernel::BOUNDS.layout }],
        ..Manifest::EMPTY
    });
}

#[test]
fn each_gpu_gets_its_own_context_and_its_best_code() {
    with_driver(Some(DRIVER), || {
        assert_eq!(Device::gpu_count().unwrap(), 3);
        let devices = [0, 1].map(|ordinal| Device::gpu(ordinal).unwrap());
        let modules = devices.each_ref().map(|device| device.load::<Kernels>().unwrap());
        assert_eq!(modules.each_ref().map(|module| module.cubin()), [Some("sm_86"), None]);
        let launchers = modules.each_ref().map(|module| module.kernel::<MarkKernel>().unwrap());
        let [mut first, mut second] =
            devices.each_ref().map(|device| device.zeroed::<u32>(100).unwrap());

        launchers[0].launch(100, (&mut first,)).unwrap();
        std::thread::scope(|scope| {
            scope.spawn(|| launchers[1].launch(100, (&mut second,)).unwrap()).join()
        })
        .unwrap();
        assert_eq!(
            [&first, &second].map(|buffer| buffer.download().unwrap()),
            [[86; 100], [1001; 100]]
        );

        let mixed = launchers[0].launch(100, (&mut second,)).unwrap_err().to_string();
        assert!(
            mixed.contains("on GPU 0 (Fake 0, sm_89), with a buffer of another `Device`, on GPU 1"),
            "{mixed}"
        );
        first.copy_from_buffer(&second).unwrap();
        assert_eq!(first.download().unwrap(), [1001; 100]);
        std::thread::spawn(move || drop((first, second))).join().unwrap();
    });
}

#[test]
fn a_gpu_that_is_too_old_or_not_there_is_named() {
    with_driver(Some(DRIVER), || {
        let too_old = Device::gpu(2).unwrap().load::<Kernels>().err().unwrap().to_string();
        assert!(
            too_old.contains("built for sm_75, which the Fake 2 (sm_70) cannot run"),
            "{too_old}"
        );
        assert!(
            Device::gpu(3).unwrap_err().to_string().contains("no GPU 3, since the driver shows 3")
        );
        assert_eq!(Device::auto().unwrap().to_string(), "GPU 0 (Fake 0, sm_89)");
    });
}

#[test]
fn only_auto_falls_back_to_the_cpu() {
    with_driver(Some("int cuInit(unsigned flags) { return 100; }"), || {
        assert!(Device::gpu(0).is_err());
        assert!(Device::auto().unwrap().is_cpu());
    });
}

#[test]
fn a_broken_driver_is_not_taken_for_no_gpu() {
    with_driver(Some("int cuInit(unsigned flags) { return 802; }"), || {
        assert!(Device::auto().is_err())
    });
}

struct Newer<const HAS_CUBIN: bool>;

// SAFETY: only the fake driver sees it.
unsafe impl<const HAS_CUBIN: bool> Image for Newer<HAS_CUBIN> {
    const MANIFEST: Option<Manifest> = Some(Manifest {
        arch: "sm_75",
        ptx: ".version 8.8\n",
        cubins: if HAS_CUBIN { &[("sm_89", b"89")] } else { &[] },
        ..Manifest::EMPTY
    });
}

#[test]
fn an_old_driver_gets_machine_code_or_the_steps_to_it() {
    with_driver(Some(&format!("#define VERSION 12040\n{DRIVER}")), || {
        let device = Device::gpu(0).unwrap();
        let said = device.load::<Newer<false>>().err().unwrap().to_string();
        let steps = "    warpkiln setup --cuda 12.9\n    export WARPKILN_CUDA=12.9 WARPKILN_CUBINS=sm_70,sm_89,sm_120 WARPKILN_ARCH=sm_70\n";
        assert!(said.contains("the driver is for CUDA 12.4") && said.contains(steps), "{said}");
        assert_eq!(device.load::<Newer<true>>().unwrap().cubin(), Some("sm_89"));
    });
}
