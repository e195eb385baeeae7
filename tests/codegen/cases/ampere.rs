use cuda_std::{mbarrier::Mbarrier, mma::*, *};

#[kernel]
pub unsafe fn products(sum: &mut [f32; 4], whole: &mut [i32; 4], half: &mut [packed::F16x2; 2], double: &mut [f64; 2]) {
    let row = shared![u32; 128].as_ptr();
    unsafe {
        *sum = m16n8k8_f16(ldmatrix(row), ldmatrix(row), *sum);
        //@ has: ldmatrix\.sync\.aligned\.m8n8\.x1\.shared\.b16
        //@ has: ldmatrix\.sync\.aligned\.m8n8\.x2\.shared\.b16
        //@ has: mma\.sync\.aligned\.m16n8k8\.row\.col\.f32\.f16\.f16\.f32
        *sum = m16n8k16_f16(ldmatrix(row), ldmatrix_transposed(row), *sum);
        //@ has: ldmatrix\.sync\.aligned\.m8n8\.x4\.shared\.b16
        //@ has: ldmatrix\.sync\.aligned\.m8n8\.x2\.trans\.shared\.b16
        //@ has: m16n8k16\.row\.col\.f32\.f16\.f16\.f32
        *half = m16n8k16_f16_in_f16(ldmatrix(row), ldmatrix(row), *half);
        //@ has: m16n8k16\.row\.col\.f16\.f16\.f16\.f16
        *sum = m16n8k8_bf16(ldmatrix(row), ldmatrix(row), *sum);
        //@ has: m16n8k8\.row\.col\.f32\.bf16\.bf16\.f32
        *sum = m16n8k16_bf16(ldmatrix(row), ldmatrix(row), *sum);
        //@ has: m16n8k16\.row\.col\.f32\.bf16\.bf16\.f32
        *sum = m16n8k8_tf32(ldmatrix(row), ldmatrix(row), *sum);
        //@ has: m16n8k8\.row\.col\.f32\.tf32\.tf32\.f32
        *whole = m16n8k32_i8(ldmatrix(row), ldmatrix(row), *whole);
        //@ has: m16n8k32\.row\.col\.s32\.s8\.s8\.s32
        *whole = m16n8k32_u8(ldmatrix(row), ldmatrix(row), *whole);
        //@ has: m16n8k32\.row\.col\.s32\.u8\.u8\.s32
        *double = m8n8k4_f64([1.0], [2.0], *double);
        //@ has: m8n8k4\.row\.col\.f64\.f64\.f64\.f64
    }
}

#[kernel]
pub unsafe fn copies(from: &[u32; 4]) {
    let to = shared![[u32; 4]; 2].as_ptr();
    unsafe {
        let barrier = Mbarrier::from_ptr(to.add(1).cast());
        barrier.init(2);
        //@ has: mbarrier\.init\.shared\.b64
        cp_async::copy(to, from);
        //@ has: cp\.async\.cg\.shared\.global .*, 16,
        cp_async::copy_or_zero(to.cast(), &from[0], 0);
        //@ has: cp\.async\.ca\.shared\.global .*, 4,
        cp_async::commit();
        cp_async::wait::<2>();
        cp_async::wait_all();
        //@ has: cp\.async\.commit_group;[\s\S]*cp\.async\.wait_group 2;[\s\S]*cp\.async\.wait_all;
        cp_async::arrive_when_done(barrier);
        //@ has: cp\.async\.mbarrier\.arrive\.noinc
        barrier.arrive();
        //@ has: mbarrier\.arrive\.shared\.b64
        barrier.wait(0);
        //@ sm_80 has: mbarrier\.test_wait\.parity
        //@ sm_120 has: mbarrier\.try_wait\.parity
        barrier.invalidate();
        //@ has: mbarrier\.inval
    }
}
//@ arch: sm_80 sm_120
//@ lacks: __local_depot
