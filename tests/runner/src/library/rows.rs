use super::{Library, Named, random};
use anyhow::{Result, ensure};
use cuda_std::{
    Output,
    launcher::{SafeKernel, Signature},
};
use device_library::rows::*;
use std::collections::BTreeMap;
use warpkiln::Launch;

const INPUTS: usize = 512;

pub const TESTS: &[Named] = &[
    ("libdevice_maths", on_gpu::<LibdeviceMathsKernel>),
    ("libdevice_rounding", on_gpu::<LibdeviceRoundingKernel>),
    ("libdevice_bits", on_gpu::<LibdeviceBitsKernel>),
    ("float_ext", check::<FloatExtKernel>),
    ("fast_maths", check::<FastMathsKernel>),
    ("half_floats", check::<HalfFloatsKernel>),
    ("atomic_mid", check::<AtomicMidKernel>),
    ("atomic_intrinsics", check::<AtomicIntrinsicsKernel>),
];

type Filler = fn(&[Input], Output<Values>);

fn on_gpu<K: Signature<Filler> + SafeKernel>(library: &Library) -> Result<()> {
    library.needs_gpu("only a GPU has libdevice")?;
    check::<K>(library)
}

fn check<K: Signature<Filler> + SafeKernel>(library: &Library) -> Result<()> {
    let (_, table) =
        TABLES.iter().find(|(name, _)| *name == K::NAME).expect("each kernel has a table");
    let inputs: Vec<Input> = random(INPUTS, |random| [(); 3].map(|()| random.u64(..)));
    let (on_device, mut out) = (library.device.upload(&inputs)?, library.device.zeroed(INPUTS)?);
    library
        .module
        .kernel::<K>()?
        .launch(Launch::new(INPUTS as u32 / 128, 128), (&on_device, &mut out))?;

    let mut faults = BTreeMap::new();
    for (input, found) in inputs.into_iter().zip(out.download()?) {
        let mut expected = [0; _];
        let mut rows = Rows::new(&mut expected);
        rows.is_reference = true;
        table(input, &mut rows);
        for (row, (name, error)) in rows.notes.into_iter().enumerate() {
            let (found, expected) = (found[row], expected[row]);
            let (x, y) = (f64::from_bits(found), f64::from_bits(expected));
            let fault = match error {
                None => (found != expected).then(|| format!("{found:#x}, not {expected:#x}")),
                Some(error) if (x - y).abs() <= error * y.abs().max(1.0) => None,
                Some(_) => Some(format!("{x}, not {y}")),
            };
            faults.extend(fault.map(|fault| (row, format!("{name} is {fault}"))));
        }
    }
    ensure!(faults.is_empty(), "{}", faults.into_values().collect::<Vec<_>>().join("; "));
    Ok(())
}
