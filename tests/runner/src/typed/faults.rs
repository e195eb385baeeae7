//! What goes wrong is named.

use super::{Check, Kernels, fails_saying};
use crate::gpu::expect;
use anyhow::{Result, bail};
use device_typed::*;
use warpkiln::{Device, Error, Launch, Module};

pub const REFUSALS: &[(&str, Check)] = &[
    ("wrong_shapes", |device, module| {
        let (step, mut values) = (module.kernel::<StepKernel>()?, device.upload(&[1])?);
        let refused = [
            (Launch::new(0, 1), "a grid of [0, 1, 1]"),
            (Launch::new(1, (32, 33)), "blocks of [32, 33, 1]"),
            (Launch::new(3, 1).cluster(2), "not whole clusters"),
            (Launch::new(1, 1).shared_bytes(1 << 20), "1048576 bytes of dynamic shared memory"),
            (Launch::new(1 << 20, 1).cooperative(), "all its 1048576 blocks to run at once"),
        ];
        for (launch, expected) in refused {
            fails_saying(step.launch(launch, (&mut values,)), &[expected, "help: "])?;
        }
        let neighbours = module.kernel::<NeighboursKernel<u8, 5>>()?;
        fails_saying(
            neighbours.launch(Launch::new(1, 32), (&mut device.zeroed(1)?,)),
            &["states blocks of [64, 1, 1]"],
        )?;
        fails_saying(
            module
                .kernel::<ShapeKernel>()?
                .launch(Launch::new(1, 97), (device.zeroed(1)?.rows(1),)),
            &["from 1 to 96 threads"],
        )?;
        expect(values.download()?, vec![1])
    }),
    ("wrong_buffers", |device, module| {
        let (one, special) = (Launch::new(1, 1), module.kernel::<SpecialKernel>()?);
        fails_saying(
            special.launch(Launch::new(1, 2), (0.0, &mut device.zeroed(1)?)),
            &["every thread of this launch"],
        )?;
        fails_saying(special.launch(one, (0.0, &mut device.zeroed(0)?)), &["the buffer has 0"])?;
        fails_saying(
            special.launch(one, (0.0, &mut Device::cpu().zeroed(1)?)),
            &["a buffer of another `Device`"],
        )?;
        for width in [0, 4] {
            fails_saying(
                module.kernel::<ShapeKernel>()?.launch(1, (device.zeroed(9)?.rows(width),)),
                &["not whole rows"],
            )?;
        }
        fails_saying(
            module.kernel::<ShapeKernel>()?.launch(1, (device.zeroed(0)?.rows(1 << 31),)),
            &["has a side of more than"],
        )?;
        fails_saying(
            device.zeroed::<u8>(2)?.copy_from(&[1]),
            &["cannot copy 1 values into room for 2"],
        )?;
        fails_saying(device.zeroed::<u64>(usize::MAX / 2), &["there is no room"])
    }),
];

pub const ON_CPU: &[(&str, Check)] = &[
    ("barrier_after_return", |_, module| {
        misbehave(
            module,
            0,
            &[
                "only some threads reach a barrier",
                "thread [40, 0, 0] of block [0, 0, 0] has ended",
                "typed/src/lib.rs:",
            ],
        )
    }),
    ("two_barriers", |_, module| {
        misbehave(
            module,
            1,
            &[
                "only some threads reach a barrier",
                "but thread [40, 0, 0] of block [0, 0, 0] waits at",
            ],
        )
    }),
    ("two_masks", |_, module| {
        misbehave(module, 2, &["wait for each other", "lanes 0xffffffff", "lanes 0xfffffffe"])
    }),
    ("hardware_only", |_, module| {
        misbehave(module, 3, &["mma::m16n8k8_f16` needs a GPU's own hardware"])
    }),
];

pub const PANICS: &[(&str, Check)] = &[
    ("panic", |device, module| panic(device, module, || device.synchronize())),
    ("panic_when_awaited", |device, module| {
        panic(device, module, || pollster::block_on(device.finished()))
    }),
];

fn misbehave(module: &Module<Kernels>, which: u32, parts: &[&str]) -> Result<()> {
    // SAFETY: on the CPU its faults are reported.
    fails_saying(
        unsafe { module.kernel::<MisbehaveKernel>()?.launch_unsafe(Launch::new(1, 64), (which,)) },
        parts,
    )
}

fn panic(
    device: &Device,
    module: &Module<Kernels>,
    wait: impl Fn() -> warpkiln::Result<()>,
) -> Result<()> {
    let (short, mut out) = (device.zeroed(70)?, device.zeroed(71)?);
    let outcome = module
        .kernel::<AddKernel>()?
        .launch(Launch::new(3, 32), (&short, &short, &mut out))
        .and_then(|()| wait());
    let Err(Error::Panic(said)) = outcome else { bail!("it gave {outcome:?}") };
    expect(said.file.ends_with("src/lib.rs") && said.line > 0, true)?;
    expect(
        (&*said.message, said.block, said.thread),
        ("index out of bounds: the len is 70 but the index is 70", [2, 0, 0], [6, 0, 0]),
    )?;
    if device.is_cpu() { Ok(()) } else { fails_saying(out.download(), &["the len is 70"]) }
}
