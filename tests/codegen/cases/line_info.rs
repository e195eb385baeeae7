// A store inside `core` counts as the caller's line. `.target debug` would stop ptxas optimising.
//@ flags: --line-info
fn put(out: *mut u32, value: u32) {
    unsafe { out.write(value) }
}

#[cuda_std::kernel]
pub fn lines(out: *mut u32, value: u32) {
    put(out, value * 77);
}
//@ has: \.loc\s+\d+ 4 18, function_name \S+, inlined_at \d+ 9 5\s+(\.loc.*\s+|\$L.*\s+)*st\.global
//@ has: \.file\s+\d+ "/.*warpkiln \\303\\251 .*/src/lib\.rs"
//@ lacks: \.target.*debug
//@ lacks: /rustc/
