use super::report::{Report, Status};
use warpkiln_driver::{CallError, Driver, Error, Gpu, versions};
use warpkiln_toolkit::{Environment, NvvmArch, Toolkit, settings};

/// Returns the driver and its first GPU, if it has one and could run this toolkit's code.
pub fn check(
    report: &mut Report,
    env: &Environment,
    driver: Result<&'static Driver, &Error>,
    toolkit: Option<&Toolkit>,
) -> Option<(&'static Driver, Gpu)> {
    let usable = examine(report, env, driver, toolkit);
    if usable.is_none() {
        report.add("kernel", Status::Skipped, "not run, for the reason above");
    }
    usable
}

fn examine(
    report: &mut Report,
    env: &Environment,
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
    let gpus = driver.gpus();
    let too_new = toolkit.map(|toolkit| toolkit.release).filter(|_| !takes_ptx(driver, toolkit));
    let cubins = env.get(settings::CUBINS).unwrap_or_default().to_string_lossy();
    let has_cubin = |gpu: &Gpu| {
        let runs = |arch: NvvmArch| {
            arch.capability() / 10 == gpu.capability.0 && arch.capability() % 10 <= gpu.capability.1
        };
        cubins.split([' ', ',']).flat_map(str::parse).any(runs)
    };
    let is_covered = too_new.is_none_or(|release| {
        release.major == driver.cuda_version().0
            && gpus.as_ref().is_ok_and(|gpus| gpus.iter().all(has_cubin))
    });
    let takes = format!("the driver takes up to {major}.{minor}");
    match too_new {
        None => report.add("PTX", Status::Ok, takes),
        Some(_) if is_covered => report.add(
            "PTX",
            Status::Note,
            format!("{takes}, so programs use the machine code that {} asks for", settings::CUBINS),
        ),
        Some(release) => {
            let (made, update) = versions::newest_ptx((release.major, release.minor));
            let help = driver.help_for_newer_ptx();
            report.add(
                "PTX",
                Status::Fault,
                format!("{takes}, and CUDA {release} writes {made}.{update}\n{help}"),
            );
        }
    }

    if let Err(error @ CallError::NoDevice(_)) = gpus {
        report.no_gpu("GPUs", error);
        return None;
    }
    let describe =
        |gpu: &Gpu| format!("{} (sm_{}{})", gpu.name, gpu.capability.0, gpu.capability.1);
    let gpus = report
        .check("GPUs", gpus, |gpus| gpus.iter().map(describe).collect::<Vec<_>>().join("\n"))?;
    is_covered.then(|| (driver, gpus[0].clone()))
}

pub fn takes_ptx(driver: &Driver, toolkit: Option<&Toolkit>) -> bool {
    toolkit.is_none_or(|Toolkit { release, .. }| {
        versions::newest_ptx((release.major, release.minor))
            <= versions::newest_ptx(driver.cuda_version())
    })
}
