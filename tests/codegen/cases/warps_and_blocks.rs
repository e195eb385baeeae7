use cuda_std::{warp::*, *};

#[kernel]
pub unsafe fn masked(mask: u32, x: u32, out: &mut [u32; 11]) {
    unsafe {
        sync_warp(mask);
        //@ has: bar\.warp\.sync
        *out = [
            activemask() + lane_id(),
            //@ has: activemask\.b32
            //@ has: %laneid
            warp_vote_ballot(mask, x > 1),
            //@ has: vote\.sync\.ballot\.b32
            warp_match_any(mask, x),
            //@ has: match\.any\.sync\.b32
            warp_match_all(mask, f64::from(x)).unwrap_or(0),
            //@ has: match\.all\.sync\.b64
            warp_shuffle_idx(mask, x, 1, 32).0,
            //@ has: shfl\.sync\.idx\.b32
            warp_shuffle_down(mask, x, 1, 8).0,
            //@ 1 of: shfl\.sync\.down\.b32
            (warp_shuffle_xor(mask, u128::from(x) * 0x1_0000_0001_0000_0001_0000_0001, 1, 32).0 % 7) as u32,
            //@ has: shfl\.sync\.bfly\.b32
            warp_reduce(mask, x as i32, WarpReductionOp::Min) as u32,
            //@ sm_120 has: redux\.sync\.min\.s32
            //@ sm_75 lacks: redux
            misc::clock() as u32,
            //@ has: %clock64
            mem::dynamic_smem_size() + mem::total_smem_size(),
            //@ has: %dynamic_smem_size
            //@ has: %total_smem_size
            ptr::is_in_address_space(mask as *const u8, ptr::AddressSpace::Constant).into(),
            //@ has: isspacep\.const
        ];
    }
    misc::profiler_counter(3);
    //@ has: pmevent 3;
    misc::breakpoint();
    //@ has: brkpt;
}

#[kernel]
pub fn whole(x: f32, out: &mut [f32; 2]) {
    *out = [warp::inclusive_scan(x, f32::max), block::reduce(x, |a, b| a + b)];
    //@ 15 of: shfl\.sync\.up\.b32
    //@ has: bar\.sync
    grid::sync();
    //@ has: %envreg1[\s\S]*atom\.release\.gpu\.add[\s\S]*ld\.acquire\.gpu
}
//@ flags: --trap-only
//@ lacks: __local_depot
