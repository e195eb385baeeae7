use cuda_std::{packed::F16x2, wgmma::*, *};

#[kernel]
pub unsafe fn products(sums: &mut [([f32; 128], [F16x2; 2]); 2], which: usize) {
    let a = Descriptor::new(shared![bf16; 4096].as_ptr(), 128, 256, Swizzle::None);
    let b = Descriptor::new(shared![f16; 4096].as_ptr(), 128, 256, Swizzle::Bytes64);
    let (mut wide, mut narrow) = sums[which];
    unsafe {
        hold(&mut narrow);
        fence(&mut wide);
        mma(&mut wide, a, a.transposed(), true);
        mma_from_registers(&mut narrow, Default::default(), b, false);
        commit();
        wait::<0>(&mut wide);
        hold(&mut narrow);
    }
    sums[0] = (wide, narrow);
}
//@ arch: sm_90a
//@ has: wgmma\.fence\.sync\.aligned;
//@ has: wgmma\.mma_async\.sync\.aligned\.m64n256k16\.f32\.bf16\.bf16 \{( %\w+,){127} %\w+ \}, %rd\d+, %rd\d+, p, 1, 1, 0, 1;
//@ has: m64n8k16\.f16\.f16\.f16 \{ %\w+, %\w+ \}, \{
//@ has: wgmma\.commit_group[\s\S]*wgmma\.wait_group\.sync\.aligned 0;
// A copy from an integer register would make ptxas wait for each product.
//@ IR has: wgmma\.mma_async.*"=&f,=&f,
// A call to the driver would make ptxas run them one at a time.
//@ has: __warpkiln_panic_record
//@ lacks: __assertfail|__local_depot
