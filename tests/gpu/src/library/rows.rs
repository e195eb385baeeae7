use super::random;
use crate::{
    gpu::{Gpu, download, run, upload},
    tests::Kind,
};
use anyhow::{Result, ensure};
use library_test_kernels::rows::{Input, Rows, TABLES, Table, Values};
use std::collections::BTreeMap;

const INPUTS: usize = 512;

pub fn tests() -> impl Iterator<Item = (String, Kind)> {
    TABLES.iter().map(|&(kernel, table)| {
        (kernel.into(), Kind::Launch(Box::new(move |gpu| check(gpu, kernel, table))))
    })
}

fn check(gpu: &Gpu, kernel: &str, table: Table) -> Result<()> {
    let inputs: Vec<Input> = random(INPUTS, |random| [(); 3].map(|()| random.u64(..)));
    let blank: Values = [0; _];
    let (on_gpu, out) = (upload(&inputs)?, upload(&vec![blank; INPUTS])?);
    run!(
        gpu,
        kernel,
        INPUTS as u32 / 128,
        128,
        (on_gpu.as_device_ptr(), INPUTS, out.as_device_ptr(), INPUTS)
    )?;
    let mut faults = BTreeMap::new();
    for (input, found) in inputs.into_iter().zip(download(&out)?) {
        let mut expected = blank;
        let mut rows = Rows::new(&mut expected);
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
