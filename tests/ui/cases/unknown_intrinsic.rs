// libnvvm would make this a call to nothing. The allow-list stops whatever it does not know.
#![feature(link_llvm_intrinsics)]
#![allow(internal_features)]

#[cuda_std::kernel]
pub fn unknown(out: &mut u64) {
    unsafe extern "C" {
        #[link_name = "llvm.readsteadycounter"]
        safe fn counter() -> u64;
    }
    *out = counter();
}
//@ error: unsupported intrinsic `llvm.readsteadycounter`\n +--> .*src/lib.rs:11:12
