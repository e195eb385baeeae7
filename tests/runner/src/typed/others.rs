//! What needs a GPU: machine code, tensor maps, and other libraries with the same PTX.

use super::{Check, Kernels, hopper};
use crate::gpu::expect;
use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
use device_typed::FirstTileKernel;
use warpkiln::{Image, Swizzle, cust::prelude::*};

pub const TESTS: &[(&str, Check)] = &[
    ("best_cubin", |device, module| {
        let expected = match device.capability() {
            Some(80..90) => Some("sm_80"),
            Some(90) => Some("sm_90"),
            _ => None,
        };
        expect(module.cubin(), expected)
    }),
    ("tensor_map", |device, _| {
        let first_tile = hopper(device)?.kernel::<FirstTileKernel>()?;
        let (tensor, mut out) = (device.upload(&Vec::from_iter(0..64u32))?, device.zeroed(8)?);
        // SAFETY: the map has two dimensions and tiles of eight words, and the tensor outlives the download.
        unsafe {
            first_tile
                .launch_unsafe(1, (tensor.tensor_map([8, 8], [4, 2], Swizzle::None)?, &mut out))
        }?;
        expect(out.download()?, vec![0, 1, 2, 3, 8, 9, 10, 11])
    }),
    ("plain_cust", |_, _| {
        let (module, stream) =
            (Module::from_ptx(Kernels::PTX, &[])?, Stream::new(StreamFlags::DEFAULT, None)?);
        let values = DeviceBuffer::from_slice(&[1u64, 2])?;
        // SAFETY: the arguments are the kernel's.
        unsafe { launch!(module.step<<<1, 2, 0, stream>>>(values.as_device_ptr(), values.len())) }?;
        pollster::block_on(warpkiln::raw::finished(&stream))?;
        expect(values.as_host_vec()?, vec![4, 7])
    }),
    ("cudarc", |_, _| {
        let context = CudaContext::new(0)?;
        let (stream, module) =
            (context.default_stream(), context.load_module(Kernels::PTX.into())?);
        let (step, mut values) = (module.load_function("step")?, stream.clone_htod(&[1u64, 2])?);
        // SAFETY: the arguments are the kernel's.
        unsafe {
            stream
                .launch_builder(&step)
                .arg(&mut values)
                .arg(&2usize)
                .launch(LaunchConfig::for_num_elems(2))
        }?;
        expect(stream.clone_dtoh(&values)?, vec![4, 7])
    }),
];
