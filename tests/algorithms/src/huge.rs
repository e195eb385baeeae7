//! What needs a GPU with 40 GB or more to itself. Run it with `--ignored --test-threads=1`.

use crate::cases::device;
use warpkiln::{Result, prelude::*};

const LEN: usize = (1 << 32) + 100_003;

fn byte(index: usize) -> u8 {
    (index as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15).to_be_bytes()[0]
}

#[test]
#[ignore = "needs a large GPU"]
fn lengths_past_u32_work() -> Result<()> {
    let device = device();
    let indices = || device.iter(0..LEN);
    assert_eq!(indices().sum()?, (LEN as u128 * (LEN as u128 - 1) / 2) as usize);
    assert_eq!(indices().argmax()?, Some(LEN - 1));

    let ones = device.filled(1u8, LEN)?;
    let scanned = ones.exclusive_scan(0, u8::wrapping_add)?;
    assert!(scanned.iter().enumerate().all(|(i, sum)| sum == i as u8)?);
    assert_eq!(ones.histogram(2)?.download()?, [0, LEN as u64]);
    let offsets = device.upload(&[3, (1 << 32) + 7, LEN])?;
    let lengths = ones.iter().map(usize::from).segmented_reduce(&offsets, 0, |a, b| a + b)?;
    assert_eq!(lengths.download()?, [(1 << 32) + 4, LEN - (1 << 32) - 7]);

    let kept = indices().map(byte).filter(|_| true)?;
    assert!(kept.len() == LEN && kept.iter().enumerate().all(|(i, own)| own == byte(i))?);
    let (keys, totals) = ones.reduce_by_key(&kept, u8::wrapping_add)?;
    assert!(keys.len() == LEN && totals.all(|total| total == 1)?);
    drop((ones, scanned, keys, totals));

    let counts = kept.histogram(256)?.download()?;
    let (mut by_radix, mut by_merging) = (kept.collect()?, kept);
    by_radix.sort()?;
    by_merging.sort_by(u8::cmp)?;
    for sorted in [by_radix, by_merging] {
        assert!(device.iter(1..LEN).all(|i| sorted[i - 1] <= sorted[i])?);
        assert_eq!(sorted.histogram(256)?.download()?, counts);
    }
    Ok(())
}

#[test]
#[ignore = "takes all of a GPU's memory"]
fn a_sort_with_too_little_memory_leaves_its_input() -> Result<()> {
    let (device, len) = (device(), 1 << 30);
    assert!(!device.is_cpu());
    let (mut keys, mut ballast) = (device.iter(0..len).map(|i: u32| !i).collect()?, Vec::new());
    while let Ok(buffer) = device.zeroed::<u8>(1 << 30) {
        ballast.push(buffer);
    }
    ballast.pop();
    for outcome in [keys.sort(), keys.sort_by(u32::cmp), keys.sort_by_key(|&key| key as u8)] {
        assert!(outcome.is_err_and(|error| error.to_string().contains("memory")));
    }
    drop(ballast);
    assert!(keys.iter().enumerate().all(|(i, key)| key == !(i as u32))?);
    keys.sort()
}
