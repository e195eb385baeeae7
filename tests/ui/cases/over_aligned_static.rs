// The driver would put it at a multiple of 512, and code that relies on more would go wrong.
#[repr(align(4096))]
struct Page(u64);
static PAGE: Page = Page(6);

#[cuda_std::kernel]
pub fn address(out: &mut *const u64) {
    *out = &PAGE.0;
}
//@ error: PAGE` is aligned to 4096 bytes.*\n +--> .*src/lib.rs:8
