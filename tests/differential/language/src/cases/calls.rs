//! Calling conventions, inline assembly, and the less usual ways into a function.

use super::{Input, Output, bytes, hash};
use alloc::{boxed::Box, sync::Arc, vec::Vec};
use core::{
    any::Any,
    hint::black_box,
    pin::pin,
    task::{Context, Poll, Waker},
};

/// The callee changes its copies, which the caller must not see.
pub fn c_convention(x: &Input, out: &mut Output) {
    #[derive(Clone, Copy)]
    #[repr(C)]
    struct Small(u8, u16);
    #[derive(Clone, Copy)]
    #[repr(C)]
    struct Mixed(f32, u8, f64, u128, [u8; 45]);
    #[inline(never)]
    extern "C" fn stir(tiny: i8, mut small: Small, mut mixed: Mixed, wide: u128) -> Mixed {
        black_box(&mut small).1 ^= tiny as u16;
        black_box(&mut mixed).4.rotate_left(usize::from(small.0) % 45);
        Mixed(mixed.2 as f32, mixed.1 ^ small.1 as u8, mixed.0.into(), mixed.3 ^ wide, mixed.4)
    }
    let small = Small(x[0] as u8, x[1] as u16);
    let mixed = Mixed(x[0] as f32, x[1] as u8, x[2] as f64, u128::from(x[3]) << 30, bytes(x));
    let direct = stir(x[2] as i8, small, mixed, x[0].into());
    let indirect =
        black_box(stir as extern "C" fn(i8, Small, Mixed, u128) -> Mixed)(-1, small, direct, !0);
    for Mixed(a, b, c, d, e) in [direct, indirect, *black_box(&mixed)] {
        out.put(((a, b), (c, (d, hash(&e)))));
    }
}

pub fn assembly(x: &Input, out: &mut Output) {
    let (narrow, wide) = (x[0] as i32 as f32, x[1] as f64);
    #[cfg(not(target_os = "cuda"))]
    let (sum, high, short, square, double) = (
        (u128::from(x[0]) | u128::from(x[1]) << 64)
            .wrapping_add(u128::from(x[2]) | u128::from(x[3]) << 64),
        ((u64::from(x[0] as u32) * u64::from(x[1] as u32)) >> 32) as u32,
        (x[2] as u16).wrapping_add(300),
        narrow * narrow,
        wide + wide,
    );
    #[cfg(target_os = "cuda")]
    let (sum, high, short, square, double) = unsafe {
        use core::arch::asm;
        let ([mut low, mut top, ..], mut short) = (*x, x[2] as u16);
        let (high, square, double): (u32, f32, f64);
        asm!("add.cc.u64 {0}, {0}, {2}; addc.u64 {1}, {1}, {3};", inout(reg64) low, inout(reg64) top, in(reg64) x[2], in(reg64) x[3]);
        asm!("mul.hi.u32 {}, {}, {};", lateout(reg32) high, in(reg32) x[0] as u32, in(reg32) x[1] as u32, options(pure, nomem));
        asm!("add.u16 {0}, {0}, {step};", inlateout(reg16) short, step = const 300);
        asm!("mul.rn.f32 {0}, {1}, {1};", out(reg32) square, in(reg32) narrow);
        asm!("{{ .reg .f64 twice; add.rn.f64 twice, {1}, {1}; mov.b64 {0}, twice; }}", out(reg64) double, in(reg64) wide);
        (u128::from(low) | u128::from(top) << 64, high, short, square, double)
    };
    out.put((sum, ((high, short), (square, double))));
}

pub fn optional_function_pointers(x: &Input, out: &mut Output) {
    type Step = fn(u64) -> u64;
    static STEPS: [Option<Step>; 3] = [Some(u64::swap_bytes), None, Some(|word| word / 3)];
    let step = black_box(&STEPS)[x[0] as usize % 3];
    out.put(step.map(|step| step(x[1])));
    // Every function has an address that is not null, and that survives being a number.
    let address = black_box(u64::isqrt as Step as usize);
    out.put((address != 0, unsafe { core::mem::transmute::<usize, Step>(address) }(x[2])));
}

pub fn upcasts_and_drops(x: &Input, out: &mut Output) {
    trait Weigh: Any {
        fn weight(&self) -> u64;
    }
    struct Counted(Arc<u64>);
    impl Weigh for Counted {
        fn weight(&self) -> u64 {
            *self.0
        }
    }
    impl Weigh for u128 {
        fn weight(&self) -> u64 {
            self.count_ones().into()
        }
    }
    let shared = Arc::new(x[1]);
    let make = |bit: u64| -> Box<dyn Weigh> {
        if x[0] >> bit & 1 == 1 {
            Box::new(Counted(shared.clone()))
        } else {
            Box::new(u128::from(x[2]) << bit)
        }
    };
    let things: Vec<_> = black_box((0..4).map(make).collect());
    for thing in &things {
        out.put((thing.weight(), (&**thing as &dyn Any).downcast_ref::<u128>().copied()));
    }
    out.put(Arc::strong_count(&shared));
    drop(things);
    out.put(Arc::strong_count(&shared));
}

pub fn futures(x: &Input, out: &mut Output) {
    async fn after_turns(mut turns: u64, value: u64) -> u64 {
        core::future::poll_fn(|_| match turns.checked_sub(1) {
            Some(fewer) => {
                turns = fewer;
                Poll::Pending
            }
            None => Poll::Ready(value),
        })
        .await
    }
    let mut both =
        pin!(async { after_turns(x[0] % 4, x[1]).await ^ after_turns(x[2] % 3, x[3]).await });
    let mut context = Context::from_waker(Waker::noop());
    let polls = (0u32..).find_map(|polls| match black_box(both.as_mut()).poll(&mut context) {
        Poll::Ready(value) => Some((polls, value)),
        Poll::Pending => None,
    });
    out.put(polls);
}

pub fn mutual_recursion(x: &Input, out: &mut Output) {
    #[inline(never)]
    fn even(depth: u8, trail: &mut [u8; 8]) -> u128 {
        let mut own = *trail;
        own.rotate_left(3);
        if depth == 0 {
            hash(&own).into()
        } else {
            odd(depth - 1, &mut own) ^ u128::from(own[1]) << 90
        }
    }
    #[inline(never)]
    fn odd(depth: u8, trail: &mut [u8; 8]) -> u128 {
        trail[1] = trail[1].wrapping_add(depth);
        even(depth / 2, trail).rotate_left(depth.into())
    }
    out.put(even(x[0] as u8, &mut x[1].to_le_bytes()));
}
