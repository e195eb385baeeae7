// `cust::launch!` callers depend on this layout, whatever the Rust ABI does with the same types.
use cuda_std::kernel;

type Alias<'a> = &'a [u16];
#[repr(align(64))]
pub struct Line(pub u8);

#[kernel]
pub fn mixed(_a: u8, _b: f64, _c: Alias, _d: (), _e: (u8, u32), _f: i128, _g: Line, _h: &str, _i: [u8; 3]) {}
//@ has: \.[ub]8 mixed_param_0,
//@ has: \.[fb]64 mixed_param_1,
//@ has: \.[ub]64 [^,]*mixed_param_2,\s+\.param \.[ub]64 mixed_param_3,
//@ has: \.align 4 \.b8 mixed_param_4\[8\]
//@ has: \.align 16 \.b8 mixed_param_5\[16\]
//@ has: \.align 64 \.b8 mixed_param_6\[64\]
//@ has: \.[ub]64 [^,]*mixed_param_7,\s+\.param \.[ub]64 mixed_param_8,
//@ has: \.align 1 \.b8 mixed_param_9\[3\]\s+\)

#[kernel]
fn nothing() {}
//@ has: \.entry nothing\(\)
