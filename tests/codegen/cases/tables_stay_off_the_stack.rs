const TABLE: [u32; 64] = {
    let (mut table, mut i) = ([0x9e37_79b9u32; 64], 1);
    while i < 64 {
        table[i] = table[i - 1].wrapping_mul(0x85eb_ca6b) ^ i as u32;
        i += 1;
    }
    table
};

#[cuda_std::kernel]
pub unsafe fn look_up(keys: &[u8], out: *mut u32) {
    unsafe { out.write(keys.iter().fold(0, |sum, &key| sum ^ TABLE[usize::from(key % 64)])) }
}

// Too much for LLVM to unroll by itself, which would leave `schedule` on the stack.
#[cuda_std::kernel]
pub unsafe fn stir(words: &[u32; 16], out: *mut u32) {
    let mut schedule = [0; 64];
    schedule[..16].copy_from_slice(words);
    for t in 16..64 {
        let (a, b) = (schedule[t - 15], schedule[t - 2]);
        schedule[t] = (a.rotate_right(7) ^ a.rotate_right(18) ^ a >> 3)
            .wrapping_add(b.rotate_right(17) ^ b.rotate_right(19) ^ b >> 10)
            .wrapping_add(schedule[t - 16] ^ schedule[t - 7]);
    }
    let mut sum = 0u32;
    for t in 0..64 {
        sum = (sum.rotate_right(6) ^ sum.rotate_right(11) ^ sum >> 25).wrapping_add(schedule[t] ^ TABLE[t]);
    }
    unsafe { out.write(sum) }
}
//@ has: (?s)\.entry look_up.*ld\.global\.nc\.[bu]32.*\.entry stir.*shf\.
//@ lacks: \.local
