//! What a module keeps between launches, and which item a name means.

use super::{Check, Defaults, fails_saying, hopper, kernel};
use crate::gpu::{expect, expect_each};
use device_defaults::{helper, state::*};
use warpkiln::Launch;

pub const TESTS: &[(&str, Check)] = &[
    ("a_kind_of_parameter_from_another_crate", |device, _| {
        let (ring, mut out) = (device.upload(&[7, 8, 9])?, device.zeroed(7)?);
        kernel::<device_defaults::state::RepeatKernel>(device)?.launch(7, (&ring, &mut out))?;
        expect(out.download()?, vec![7, 8, 9, 7, 8, 9, 7])
    }),
    ("statics_belong_to_their_module", |device, _| {
        let [first, second] = [(); 2].map(|()| kernel::<CountLaunchesKernel>(device));
        let (first, second, mut out) = (first?, second?, device.zeroed(5)?);
        for (index, launcher) in
            [&first, &first, &second, &first, &kernel(device)?].into_iter().enumerate()
        {
            launcher.launch(Launch::new(1, 1), (out.view_mut(index..=index),))?;
        }
        expect((out.download()?, total_on_host()), (vec![5, 106, 5, 207, 5], 5))
    }),
    ("spin_locks", |device, _| {
        let mut cells = device.zeroed(1)?;
        kernel::<SpinKernel>(device)?.launch(Launch::new(40, 2), (&mut cells,))?;
        expect(cells.download()?[0], [0, 40, 40])
    }),
    ("cooperative_32_blocks", |device, _| {
        let (mut count, mut out) = (device.zeroed(1)?, device.zeroed(32 << 10)?);
        kernel::<CountAfterAllKernel>(device)?
            .launch(Launch::new(32, 1024).cooperative(), (&mut count, &mut out))?;
        expect_each(out.download()?, |_| 32 << 10)
    }),
    ("large_and_cooperative_clusters", |device, _| {
        let (count_up, length) = (
            hopper(device)?.kernel::<helper::CountUpKernel>()?,
            if device.is_cpu() { 1 << 14 } else { 1 << 22 },
        );
        let all = Launch::covering(length);
        for launch in [all.cooperative().cluster(4), all.cluster(16), all.cooperative().cluster(16)]
        {
            let mut out = device.zeroed(length)?;
            count_up.launch(launch, (1, &mut out))?;
            expect_each(out.download()?, |i| 1 + i as u32)?;
        }
        Ok(())
    }),
    ("namesakes", |device, typed| {
        let (module, mut out) = (device.load::<Defaults>()?, device.zeroed(4)?);
        module.set_constant(&STEP, 10)?;
        module.set_constant(&helper::STEP, 3)?;
        module.kernel::<CountUpKernel>()?.launch(2, (100, out.view_mut(..2)))?;
        module.kernel::<helper::CountUpKernel>()?.launch(2, (200, out.view_mut(2..)))?;
        expect(out.download()?, vec![100, 120, 200, 203])?;
        // That module has only the helper's.
        fails_saying(typed.set_constant(&STEP, 1), &["has no constant", "state::STEP"])
    }),
];
