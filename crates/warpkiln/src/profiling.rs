use std::{fmt::Display, marker::PhantomData};

/// A named stretch of the program, from [`range`] until this is dropped.
#[must_use = "the range ends when this is dropped"]
pub struct Range(PhantomData<*const ()>);

/// Starts an NVTX range, which Nsight Systems shows with the launches and copies that this thread makes in it.
/// Without a profiler it does nothing.
///
/// ```
/// let _range = warpkiln::range("one step");
/// ```
pub fn range(name: impl Display) -> Range {
    // NVTX takes a C string.
    nvtx::range_push!("{}", name.to_string().replace('\0', " "));
    Range(PhantomData)
}

impl Drop for Range {
    fn drop(&mut self) {
        nvtx::range_pop!();
    }
}
