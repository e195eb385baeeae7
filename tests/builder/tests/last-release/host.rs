use released_kernels::*;
use warpkiln::{Device, Launch, Swizzle, cust};

warpkiln::include_kernels!(Kernels);
warpkiln::include_kernels!(Second, "second");

fn main() -> warpkiln::Result<()> {
    let device = Device::auto()?;
    let module = device.load::<Kernels>()?;
    let (a, mut sum) = (device.upload(&[1.0, 2.0, 3.0])?, device.zeroed(2)?);
    let vecadd = module.kernel::<VecaddKernel>()?;
    let graph = device.capture(|| vecadd.launch(2, (a.view(..2), a.view(1..), &mut sum)))?;
    graph.launch()?;
    device.load::<Second>()?.kernel::<ScaleKernel<f32, 2>>()?.launch(1, (sum.view_mut(1..),))?;
    assert_eq!(sum.download()?, [3.0, 10.0]);

    let mut bins = device.zeroed(256)?;
    module.kernel::<HistogramKernel>()?.launch(Launch::new(2, 64).shared_bytes(0), (&device.upload(b"abba")?, &mut bins))?;
    assert_eq!(bins.view(97..100).download()?, [2, 2, 0]);

    let mut total = device.zeroed(1)?;
    module.kernel::<LengthsKernel>()?.launch(40, (&device.upload(&[Point { x: 3.0, y: 4.0 }; 40])?, &mut total))?;
    assert_eq!(total.download()?, [200.0]);

    let mut picture = device.zeroed(4)?;
    module.set_constant(&PALETTE, [1, 2])?;
    module.kernel::<PaintKernel>()?.launch(Launch::covering_2d(2, 2), ([10, 20], picture.rows(2)))?;
    let mut copy = device.new_stream()?.zeroed(4)?;
    copy.copy_from_buffer(&picture)?;
    assert_eq!(copy.download()?, [11, 12, 21, 22]);

    unsafe { module.kernel::<PokeKernel>()?.launch_unsafe(Launch::new(1, 1), (&mut bins,)) }?;
    assert_eq!(bins.download()?[0], 7);
    println!("every answer is right");
    Ok(())
}

/// What the manual shows beside plain `cust`. It needs a GPU, so it is only compiled.
#[allow(dead_code)]
async fn with_cust(device: &Device, ptx: &str) -> Result<(), Box<dyn std::error::Error>> {
    let module: cust::module::Module = warpkiln::load_ptx(ptx)?;
    warpkiln::watch_panics(&module)?;
    warpkiln::allow_dynamic_shared(&module.get_function("vecadd")?, 60_000)?;
    let buffer = device.zeroed::<f32>(256)?;
    let _: warpkiln::TensorMap = buffer.tensor_map([256], [64], Swizzle::None)?;
    let _ = (device.as_cust()?, buffer.address(), device.load::<Kernels>()?.cubin(), Device::gpu(0), Device::cpu());
    let _ = Launch::new(8, 32).cluster(2).cooperative();
    device.finished().await?;
    warpkiln::take_panic().map_or(Ok(()), |panic| Err(panic.into()))
}
