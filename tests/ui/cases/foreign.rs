// What neither the GPU nor PTX has. Each line that uses it is named.
#![feature(f128)]

unsafe extern "C" {
    safe static environ: usize;
    safe fn time() -> u64;
}
#[unsafe(export_name = "a.b")]
static mut DOTTED: u8 = 0;
//@ error: `a\.b` is not a name that PTX allows

trait Clock {
    fn now(&self) -> u64;
}
impl Clock for u8 {
    fn now(&self) -> u64 {
        time()
    }
}
//@ error: `time` is not defined for the GPU\n +--> .*src/lib.rs:17:9(.|\n)*in `faulty` at .*:26:\d+\n(.*\n)? +in `now`

#[cuda_std::kernel]
pub fn faulty(x: &f64, out: &mut [u64; 4], huge: usize) {
    out[0] = (*x as f128 * *x as f128) as u64;
    out[1] = environ as u64;
    out[2] = core::hint::black_box(&1u8 as &dyn Clock).now();
    out[3] = core::hint::black_box(&[0u8; 600_000])[huge].into();
    let mut frame = [0u8; 600_000];
    core::hint::black_box(&mut frame);
}
//@ error: no `fp128` type\n +--> .*src/lib.rs:24
//@ error: `environ` is not defined for the GPU\n +--> .*src/lib.rs:25
//@ error: kernel `faulty` needs about 60\d+ bytes of stack, and a thread can have 524288\n +--> .*src/lib.rs:2[89]
