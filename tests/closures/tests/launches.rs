//! Closures and kernels beside their host code. They run on a GPU if there is one, and else on the CPU.

use sha2::{Digest, Sha256};
use test_closures::{ApplyMethod, FoldBlocksMethod, squares};
use warpkiln::{Error, Result, prelude::*};

warpkiln::compile_kernels!();

fn counting(length: u32) -> Result<(Device, Buffer<u32>)> {
    let device = Device::auto()?;
    let values = device.upload(&Vec::from_iter(0..length))?;
    Ok((device, values))
}

#[track_caller]
fn expect<T: DeviceData + PartialEq + std::fmt::Debug>(found: &Buffer<T>, each: impl Fn(u32) -> T) {
    assert_eq!(found.download().unwrap(), Vec::from_iter((0..found.len() as u32).map(each)));
}

#[test]
fn floats_have_the_methods_of_std() -> Result<()> {
    let (device, k) = (Device::auto()?, std::env::args().count() as f32);
    let ys = device.upload(&[1.0f32, 2.0, 3.0])?.map(move |x| (x * k).sin())?.download()?;
    assert!(
        ys.iter().zip([1.0, 2.0, 3.0]).all(|(y, x)| (y - f32::sin(x * k)).abs() < 1e-6),
        "{ys:?}"
    );
    Ok(())
}

#[test]
fn closures_are_told_apart() -> Result<()> {
    fn through(xs: &Buffer<u32>, f: impl Fn(u32) -> u32 + Sync) -> Buffer<u32> {
        xs.map(f).unwrap()
    }
    let (_, xs) = counting(100)?;
    // Only the host has it, which shifts the numbers of those that follow.
    #[cfg(not(target_os = "cuda"))]
    assert_eq!((0..3).map(|x| x + 1).sum::<u32>(), 6);
    let added = through(&xs, |x| x + 7);
    let (doubled, masked) = (through(&xs, |x| x * 2), through(&xs, |x| x & 5));
    expect(&added, |x| x + 7);
    expect(&doubled, |x| x * 2);
    expect(&masked, |x| x & 5);
    expect(&through(&xs, u32::count_ones), u32::count_ones);
    expect(&through(&xs, u32::reverse_bits), u32::reverse_bits);
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceData)]
struct Line {
    slope: u8,
    start: u64,
    limit: Option<u16>,
}

impl Line {
    fn at(&self, x: u32) -> u64 {
        (self.start + u64::from(self.slope) * u64::from(x))
            .min(self.limit.map_or(u64::MAX, u64::from))
    }
}

#[test]
fn values_are_captured_with_or_without_move() -> Result<()> {
    let (_, xs) = counting(300)?;
    let (line, table, wide) = std::hint::black_box((
        Line { slope: 3, start: 9, limit: Some(500) },
        [5u8, 7, 11],
        1u128 << 70,
    ));
    let by_reference = |x: u32| line.at(x) + u64::from(table[x as usize % 3]) + (wide >> 68) as u64;
    expect(&xs.map(by_reference)?, by_reference);
    let by_value =
        move |x: u32| line.at(x) * u64::from(table[x as usize % 3]) + (wide >> 69) as u64;
    expect(&xs.map(by_value)?, by_value);
    let pair = (&line, [&table[0], &table[2]]);
    let nested = |x| by_reference(x) + pair.0.at(x + 1) + u64::from(*pair.1[x as usize % 2]);
    expect(&xs.map(nested)?, nested);
    Ok(())
}

#[test]
fn buffers_and_views_are_captured() -> Result<()> {
    let (device, xs) = counting(1000)?;
    let tail = xs.view(10..);
    let mut ys = device.from_fn(990, |i| xs[i] + tail[i] + tail.len() as u32)?;
    expect(&ys, |i| 2 * i + 1000);
    ys.for_each(move |i, y| *y -= tail[i..].iter().take(1).sum::<u32>())?;
    expect(&ys, |i| i + 990);
    expect(&ys.zip(tail, |y, x| (y, x as f32))?, |i| (i + 990, (i + 10) as f32));
    assert!(matches!(ys.zip(&xs, |y, x| y + x), Err(Error::Misuse(_))));
    let owned = xs.map(|x| x + 1)?;
    expect(&xs.map(move |x| owned[x as usize])?, |x| x + 1);
    expect(&xs.view(..0).map(|x| x + 1)?, |_| unreachable!());
    Ok(())
}

#[test]
fn indices_write_through_atomics_and_scatters() -> Result<()> {
    let (device, xs) = counting(1000)?;
    let (mut bins, mut reversed) = (device.zeroed::<u32>(10)?, device.zeroed(1000)?);
    let (counts, places) = (bins.atomics(), reversed.scatter());
    device.for_each(xs.len(), |i| {
        counts[xs[i] as usize % 10].fetch_add(1, Relaxed);
        places.set(999 - i, xs[i]);
    })?;
    expect(&bins, |_| 100);
    expect(&reversed, |i| 999 - i);
    Ok(())
}

#[test]
fn a_library_has_generic_kernels_and_launches_of_its_own() -> Result<()> {
    let (device, xs) = counting(64)?;
    expect(&squares(&xs)?, |x| x * x);
    let (mut lines, step) = (xs.map(|x| Line { slope: 1, start: x.into(), limit: None })?, 4);
    device.apply(|line| Line { slope: step, ..line }, &mut lines)?;
    expect(&lines, |x| Line { slope: 4, start: x.into(), limit: None });
    let mut sums = device.zeroed(2)?;
    device.fold_blocks(xs.cast::<[u32; 32]>()?, 1000, |a, b| a + b, &mut sums)?;
    assert_eq!(sums.download()?, [1496, 2520]);
    Ok(())
}

#[test]
fn a_published_crate_has_its_default_features() -> Result<()> {
    let hash = |x: u32| <[u8; 32]>::from(Sha256::digest(x.to_le_bytes()));
    expect(&counting(50)?.1.map(hash)?, hash);
    Ok(())
}

#[test]
fn the_heap_and_formatting_work() -> Result<()> {
    let digits = |x: u32| format!("{:?}", vec![x; x as usize % 4]).len();
    expect(&counting(50)?.1.map(digits)?, digits);
    Ok(())
}

#[test]
fn modules_are_loaded_and_unloaded_on_several_threads_at_once() {
    let work =
        || (0..5).try_for_each(|_| counting(4)?.1.map(|x| x + 1).map(|ys| expect(&ys, |x| x + 1)));
    std::thread::scope(|scope| {
        let threads = [(); 4].map(|()| scope.spawn(work));
        threads.into_iter().for_each(|thread| thread.join().unwrap().unwrap());
    });
}

#[constant]
static GAIN: Constant<u32> = Constant::new(1);

#[kernel]
fn tally(values: &[u32], total: &AtomicU32) {
    for i in grid::stride(values.len()) {
        total.fetch_add(values[i] * *GAIN, Relaxed);
    }
}

#[test]
fn kernels_and_constants_belong_to_the_device() -> Result<()> {
    let (device, xs) = counting(10)?;
    let mut total = device.zeroed(1)?;
    device.with(10).tally(&xs, &mut total)?;
    device.new_stream()?.set_constant(&GAIN, 3)?;
    device.kernel::<TallyKernel>()?.launch(10, (&xs, &mut total))?;
    assert_eq!(total.download()?, [45 * 4]);
    expect(&xs.map(|x| x * *GAIN)?, |x| x * 3);
    Ok(())
}

#[test]
fn a_graph_keeps_what_its_closures_captured() -> Result<()> {
    let device = Device::auto()?;
    let mut sums = device.zeroed::<u32>(100)?;
    let graph = {
        let (steps, factor) = (device.upload(&Vec::from_iter(0..100u32))?, Box::new(2));
        let factor: &u32 = &factor;
        device.capture(|| {
            let scaled = steps.map(|step| step * factor)?;
            sums.for_each(|i, sum| *sum += scaled[i])
        })?
    };
    expect(&sums, |_| 0);
    (0..3).try_for_each(|_| graph.launch())?;
    expect(&sums, |i| 6 * i);
    Ok(())
}

#[test]
fn a_captured_buffer_is_ordered_with_other_streams() -> Result<()> {
    let (device, mut xs) = counting(if Device::auto()?.is_cpu() { 100 } else { 1 << 22 })?;
    let other = device.new_stream()?;
    for _ in 0..20 {
        xs.for_each(|_, x| *x += 1)?;
    }
    expect(&other.from_fn(xs.len(), |i| xs[i])?, |i| i + 20);
    let stranger = Device::cpu().from_fn(1, |i| xs[i]);
    assert!(matches!(stranger, Err(Error::Misuse(text)) if text.contains("another `Device`")));
    Ok(())
}

#[test]
#[should_panic(expected = "only a kernel can reach a buffer's elements")]
fn the_host_cannot_index_a_buffer() {
    std::hint::black_box(counting(1).unwrap().1[0]);
}

/// A panic leaves a GPU unusable, so this runs alone.
#[test]
fn a_panic_names_the_closures_line() -> Result<()> {
    const ALONE: &str = "WARPKILN_TEST_ALONE";
    if std::env::var_os(ALONE).is_none() {
        let mut again = std::process::Command::new(std::env::current_exe().unwrap());
        assert!(again.env(ALONE, "1").arg("a_panic_names").status().unwrap().success());
        return Ok(());
    }
    let (_, xs) = counting(3)?;
    let (outcome, line) = (xs.map(|x| xs[x as usize + 1]).and_then(|ys| ys.download()), line!());
    let Err(Error::Panic(panic)) = outcome else { panic!("{outcome:?}") };
    assert_eq!((&*panic.file, panic.line), (file!(), line));
    assert_eq!(panic.message, "index out of bounds: the len is 3 but the index is 3");
    Ok(())
}

#[cfg(not(target_os = "cuda"))]
#[test]
fn a_launch_that_the_gpus_build_lacks_fails_on_the_cpu_too() -> Result<()> {
    let outcome = Device::cpu().upload(&[1u32])?.map(|x| x + 1);
    assert!(matches!(outcome, Err(Error::Misuse(text)) if text.contains("compile_kernels!")));
    Ok(())
}
