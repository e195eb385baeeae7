// Formatting is all direct calls, and no formatted variable or buffer is on the stack.
#[derive(Debug)]
pub enum Fault {
    TooLong { index: usize, limit: Option<u8> },
}

#[cuda_std::kernel]
pub fn checked(values: &[u32], i: usize, out: &mut u32) {
    assert_eq!(values.len() % 2, 0, "odd length, with {}", values[0]);
    let end = if i < 100 { Ok(i) } else { Err(Fault::TooLong { index: i, limit: Some(99) }) };
    *out = values[i] + values[1..end.unwrap()].last().expect("not empty") + (100 / i) as u32;
}
//@ 1 of: call\.uni\s+__assertfail
//@ has: \.visible \.global .* __warpkiln_panic_record
//@ lacks: callprototype|__local_depot|malloc
//@ lacks: cut_short
