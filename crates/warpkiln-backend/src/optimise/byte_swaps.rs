//! Makes one permute of a byte swap, for which libnvvm takes six instructions.
//!
//! ```llvm
//! %y = call i32 @llvm.bswap.i32(i32 %x)     %y = call i32 asm "prmt.b32 $0, $1, 0, 0x0123;", "=r,r"(i32 %x)
//! ```

use crate::llvm::{Builder, Module};

/// The legaliser has split the swaps of other widths into these.
pub fn permute(module: &Module) {
    for call in module.calls_of("llvm.bswap.i32") {
        let text = "prmt.b32 $0, $1, 0, 0x0123;";
        call.replace_with(Builder::before(call).pure_asm(
            text,
            "=r,r",
            call.ty(),
            &call.arguments(),
        ));
    }
}
