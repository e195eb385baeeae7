//! The tensor cores. Each kernel computes `a * bᵀ + c` from plain rows of small whole numbers, which every
//! element type holds exactly, and places its elements as the library's documentation says.

use crate::{copies::barrier_for, put};
use core::{array::from_fn, convert::identity};
use cuda_std::{
    GridConstant, bf16, block,
    bytemuck::{Pod, cast},
    device,
    mma::*,
    packed::{Bf16x2, F16x2, Half},
    prelude::*,
    shared,
    shared::Shared,
    tma::{self, TensorMap},
    warp::lane_id,
    wgmma::{self, Accumulator, Descriptor, Swizzle},
};

/// The `i`th of a lane's registers, of `E` elements, for the rows of `a` or `b`.
#[inline(always)]
fn register<const E: usize>(matrix: &[f32], k: usize, row: usize, group: usize) -> [f32; E] {
    let (g, t) = (lane_id() as usize / 4, lane_id() as usize % 4);
    from_fn(|e| matrix[(row + g) * k + E * (t + 4 * group) + e])
}

/// Where element `i` of this thread's sum lies, in a matrix of `n` columns.
#[inline(always)]
fn place(i: usize, n: usize) -> usize {
    let (warp, lane) = (block::thread_rank() as usize / 32, lane_id() as usize);
    (16 * warp + lane / 4 + 8 * (i / 2 % 2)) * n + 8 * (i / 4) + 2 * (lane % 4) + i % 2
}

macro_rules! warp_products {
    ($($name:ident: $k:literal, $count:literal of $pack:expr, $enter:expr, $leave:expr;)*) => {pastey::paste! {$(
        #[kernel(block = 32)]
        pub unsafe fn [<mma_ $name>](a: &[f32], b: &[f32], c: *mut f32) {
            unsafe {
                let a = from_fn(|i| ($pack)(register(a, $k, 8 * (i % 2), i / 2)));
                let b = from_fn(|i| ($pack)(register(b, $k, 0, i)));
                let sum: [f32; $count] = ($leave)($name(a, b, ($enter)(from_fn::<_, $count, _>(|i| *c.add(place(i, 8))))));
                (0..$count).for_each(|i| *c.add(place(i, 8)) = sum[i]);
            }
        }
    )*}};
}

fn packed(sum: [f32; 4]) -> [F16x2; 2] {
    cast::<_, [[f32; 2]; 2]>(sum).map(F16x2::from_f32s)
}

warp_products! {
    m16n8k8_f16: 8, 4 of F16x2::from_f32s, identity, identity;
    m16n8k16_f16: 16, 4 of F16x2::from_f32s, identity, identity;
    m16n8k16_f16_in_f16: 16, 4 of F16x2::from_f32s, packed, |sum: [F16x2; 2]| cast::<_, [f32; 4]>(sum.map(F16x2::to_f32s));
    m16n8k8_bf16: 8, 4 of Bf16x2::from_f32s, identity, identity;
    m16n8k16_bf16: 16, 4 of Bf16x2::from_f32s, identity, identity;
    m16n8k8_tf32: 8, 4 of |[x]: [f32; 1]| x, identity, identity;
    m16n8k32_i8: 32, 4 of |x: [f32; 4]| x.map(|x| x as i8), |c: [f32; 4]| c.map(|x| x as i32), |c: [i32; 4]| c.map(|x| x as f32);
    m16n8k32_u8: 32, 4 of |x: [f32; 4]| x.map(|x| x as u8), |c: [f32; 4]| c.map(|x| x as i32), |c: [i32; 4]| c.map(|x| x as f32);
    m8n8k4_f64: 4, 2 of |[x]: [f32; 1]| f64::from(x), |c: [f32; 2]| c.map(f64::from), |c: [f64; 2]| c.map(|x| x as f32);
}

/// Loads a tile whose elements are their own indices in six ways, and stores it back in three.
#[kernel(block = 32)]
pub unsafe fn matrix_moves(out: Output<[[[u16; 2]; 7]; 3]>) {
    let (tile, copy, lane) = (shared![u16; 256], shared![[u16; 2]; 7 * 32], lane_id() as usize);
    block::stride(256).for_each(|i| tile.set(i, i as u16));
    thread::sync_threads();
    let join = |[a]: [[u16; 2]; 1], [b, c]: [_; 2], [d, e, f, g]: [_; 4]| [a, b, c, d, e, f, g];
    unsafe {
        let row = tile.as_ptr().add(8 * lane);
        let (one, two, four) = (ldmatrix(row), ldmatrix(row), ldmatrix(row));
        let transposed =
            join(ldmatrix_transposed(row), ldmatrix_transposed(row), ldmatrix_transposed(row));
        let row = |first: usize| copy.as_ptr().add(32 * first + 4 * lane);
        stmatrix(row(0), one);
        stmatrix(row(1), two);
        stmatrix(row(3), four);
        thread::sync_threads();
        put(out, [join(one, two, four), transposed, from_fn(|i| copy.get(32 * i + lane))]);
    }
}

/// Lays rows of 16 out in blocks of 8 × 8, and describes them.
#[inline(never)]
fn stage<E: Half>(tile: Shared<E>, matrix: &[f32], is_transposed: bool) -> Descriptor<E> {
    thread::sync_threads();
    for i in block::stride(matrix.len()) {
        let (row, k) = (i / 16, i % 16);
        let within = if is_transposed { k % 8 * 8 + row % 8 } else { row % 8 * 8 + k % 8 };
        tile.set((row / 8 * 2 + k / 8) * 64 + within, E::narrow(matrix[i]));
    }
    tma::fence_shared();
    thread::sync_threads();
    Descriptor::new(tile.as_ptr(), 128, 256, Swizzle::None)
}

/// Leaves three times the product: `a` is read from memory, from registers, and then all transposed.
#[device]
#[inline(always)]
unsafe fn thrice<E: Half, S: Accumulator<E>, R: Pod + Into<f32>>(
    a: &[f32],
    b: &[f32],
    c: *mut f32,
) {
    let (plain_a, plain_b) = (stage(shared![E; 1024], a, false), stage(shared![E; 4096], b, false));
    let (other_a, other_b) = (stage(shared![E; 1024], a, true), stage(shared![E; 4096], b, true));
    let row = |i: usize| block::thread_rank() as usize / 32 * 16 + 8 * (i % 2);
    let registers = from_fn(|i| cast(register::<2>(a, 16, row(i), i / 2).map(E::narrow)));
    let mut sum = S::zeroed();
    cuda_std::bytemuck::bytes_of_mut(&mut sum).fill(0x3C);
    unsafe {
        wgmma::fence(&mut sum);
        wgmma::mma(&mut sum, plain_a, plain_b, false);
        wgmma::mma_from_registers(&mut sum, registers, plain_b, true);
        wgmma::commit();
        wgmma::mma(&mut sum, other_a.transposed(), other_b.transposed(), true);
        wgmma::commit();
        wgmma::wait::<0>(&mut sum);
    }
    let elements: &[R] = cuda_std::bytemuck::cast_slice(core::slice::from_ref(&sum));
    #[unroll]
    for (i, &element) in elements.iter().enumerate() {
        unsafe { *c.add(place(i, S::N)) = element.into() };
    }
}

macro_rules! group_products {
    ($($n:literal)*) => {pastey::paste! {$(
        #[kernel(block = 128)]
        pub unsafe fn [<wgmma_f16_ $n>](a: &[f32], b: &[f32], c: *mut f32) {
            unsafe { thrice::<f16, [f32; $n / 2], f32>(a, b, c) }
        }

        #[kernel(block = 128)]
        pub unsafe fn [<wgmma_bf16_ $n>](a: &[f32], b: &[f32], c: *mut f32) {
            unsafe { thrice::<bf16, [f32; $n / 2], f32>(a, b, c) }
        }

        #[kernel(block = 128)]
        pub unsafe fn [<wgmma_f16_in_f16_ $n>](a: &[f32], b: &[f32], c: *mut f32) {
            unsafe { thrice::<f16, [F16x2; $n / 4], Widened>(a, b, c) }
        }
    )*}};
}

#[derive(Clone, Copy)]
#[repr(transparent)]
struct Widened(f16);
unsafe impl cuda_std::bytemuck::Zeroable for Widened {}
unsafe impl Pod for Widened {}

impl From<Widened> for f32 {
    #[inline(always)]
    fn from(value: Widened) -> f32 {
        value.0.widen()
    }
}

group_products!(8 16 24 32 40 48 56 64 72 80 88 96 104 112 120 128 136 144 152 160 168 176 184 192 200 208 216 224 232 240 248 256);

/// 64 × `k` by 32 × `k`, through swizzled tiles whose rows are the whole of `k`.
#[kernel(block = 128)]
pub unsafe fn swizzled_product(
    a: GridConstant<TensorMap>,
    b: GridConstant<TensorMap>,
    k: u32,
    c: *mut f32,
) {
    let (left, right) = (shared![f16; 64 * 64; align = 1024], shared![f16; 32 * 64; align = 1024]);
    let swizzle = [Swizzle::Bytes32, Swizzle::Bytes64, Swizzle::Bytes128][k as usize / 32];
    let [a_tile, b_tile] =
        [left, right].map(|tile| Descriptor::new(tile.as_ptr(), 0, 16 * k, swizzle));
    let mut sum = [0f32; 16];
    unsafe {
        let barrier = barrier_for(1);
        if block::thread_rank() == 0 {
            barrier.arrive_expecting(96 * 2 * k);
            tma::load(left.as_ptr(), &a, [0, 0], barrier);
            tma::load(right.as_ptr(), &b, [0, 0], barrier);
        }
        barrier.wait(0);
        for step in 0..k / 16 {
            wgmma::fence(&mut sum);
            wgmma::mma(&mut sum, a_tile.advanced(32 * step), b_tile.advanced(32 * step), true);
            wgmma::commit();
            wgmma::wait::<0>(&mut sum);
        }
        (0..16).for_each(|i| *c.add(place(i, 32)) = sum[i]);
    }
}
