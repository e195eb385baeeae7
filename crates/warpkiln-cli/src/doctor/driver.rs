use super::report::{Report, Status};
use warpkiln_driver::{CallError, Driver, Error, Gpu, versions};
use warpkiln_toolkit::{Toolkit, pins::PINS};

/// Returns the driver and its first GPU, if it has one and could run this toolkit's PTX.
pub fn check(
    report: &mut Report,
    driver: Result<&'static Driver, &Error>,
    toolkit: Option<&Toolkit>,
) -> Option<(&'static Driver, Gpu)> {
    let usable = examine(report, driver, toolkit);
    if usable.is_none() {
        report.add("kernel", Status::Skipped, "not run, for the reason above");
    }
    usable
}

fn examine(
    report: &mut Report,
    driver: Result<&'static Driver, &Error>,
    toolkit: Option<&Toolkit>,
) -> Option<(&'static Driver, Gpu)> {
    if let Err(error) = driver
        && error.is_no_gpu()
    {
        report.no_gpu("driver", error);
        return None;
    }
    let driver = report.check("driver", driver, |driver| {
        let version =
            versions::library_version(driver.path()).unwrap_or("version not stated".into());
        let (major, minor) = driver.cuda_version();
        format!(
            "{version}, for CUDA {major}.{minor}, at {} (from {})",
            driver.path().display(),
            driver.origin()
        )
    })?;
    match versions::kernel_module_version("/".as_ref()) {
        Some(version) => report.add("kernel module", Status::Ok, version),
        None => {
            report.add("kernel module", Status::Note, "none is visible, which is normal in WSL")
        }
    }

    let (major, minor) = versions::newest_ptx(driver.cuda_version());
    let too_new = toolkit
        .map(|toolkit| toolkit.release)
        .filter(|release| versions::newest_ptx((release.major, release.minor)) > (major, minor));
    match too_new {
        None => report.add("PTX", Status::Ok, format!("the driver takes up to {major}.{minor}")),
        Some(release) => {
            let fitting = PINS
                .cuda
                .releases
                .keys()
                .rfind(|pinned| (pinned.major, pinned.minor) <= driver.cuda_version());
            let other = fitting
                .map(|pinned| {
                    format!(
                        ", or run `warpkiln setup --cuda {pinned}` and set WARPKILN_CUDA={pinned}"
                    )
                })
                .unwrap_or_default();
            let (made, update) = versions::newest_ptx((release.major, release.minor));
            report.add("PTX", Status::Fault, format!("the driver takes up to {major}.{minor}, and CUDA {release} writes {made}.{update}\nhelp: upgrade the driver{other}"));
        }
    }

    let gpus = driver.gpus();
    if let Err(error @ CallError::NoDevice(_)) = gpus {
        report.no_gpu("GPUs", error);
        return None;
    }
    let describe =
        |gpu: &Gpu| format!("{} (sm_{}{})", gpu.name, gpu.capability.0, gpu.capability.1);
    let gpus = report
        .check("GPUs", gpus, |gpus| gpus.iter().map(describe).collect::<Vec<_>>().join("\n"))?;
    too_new.is_none().then(|| (driver, gpus[0].clone()))
}
