//! What the dynamic loader would do, which is what programs without Warpkiln get.

use super::report::{Libcuda, Report, Status};
use crate::exec::executable_of;
use anyhow::{Context, Result};
use std::ffi::OsStr;
use warpkiln_driver::{Candidate, Driver, Loader, Lookup, Origin, Search, Verdict, versions};

const EXEC: &str = "run the program through `warpkiln exec -- PROGRAM`";

pub fn check_any_program(report: &mut Report) {
    explain(report, &Loader::current().lookup_for_any(), Status::Note);
}

pub fn check_program(report: &mut Report, program: &OsStr) -> Result<()> {
    let file = executable_of(program).with_context(|| {
        format!(
            "there is no program `{}`\nhelp: give its path, or a name on PATH",
            program.display()
        )
    })?;
    let lookup = Loader::current()
        .lookup(&file)
        .with_context(|| format!("{} is neither a 64-bit program nor a script", file.display()))?;
    let how = match &lookup.asked_by {
        _ if lookup.searches_itself => {
            "has Warpkiln's own search, which never takes the stub".into()
        }
        Some(asker) if *asker == file => "asks the loader for libcuda.so.1".into(),
        Some(asker) => format!("asks the loader for libcuda.so.1 through {}", asker.display()),
        None => {
            "does not mention libcuda.so.1; what follows holds if it loads it later, as Python does"
                .to_owned()
        }
    };
    report.add("program", Status::Ok, format!("{} {how}", file.display()));
    if lookup.searches_itself {
        match Driver::load(&Search::current()) {
            Err(error) if error.is_no_gpu() => report.no_gpu("libcuda", error),
            found => drop(report.check("libcuda", found, |driver| {
                format!("it gets {} (from {})", driver.path().display(), driver.origin())
            })),
        }
    } else {
        explain(
            report,
            &lookup,
            if lookup.asked_by.is_some() { Status::Fault } else { Status::Note },
        );
    }
    Ok(())
}

/// `if_unreachable` is what it means when there is a driver and the loader would not find it.
fn explain(report: &mut Report, lookup: &Lookup, if_unreachable: Status) {
    let chosen = lookup.chosen();
    let mut list = String::new();
    for (candidate, number) in
        lookup.candidates.iter().filter(|candidate| candidate.verdict != Verdict::Missing).zip(1..)
    {
        let Candidate { path, origin, verdict } = candidate;
        let kind = match verdict {
            Verdict::Driver => "real",
            Verdict::Stub => "stub",
            _ => "unusable",
        };
        list += &format!("\n{number}. {} (from {origin}) {verdict}", path.display());
        report.libcuda.push(Libcuda {
            path: path.clone(),
            from: origin.to_string(),
            kind,
            chosen: Some(candidate) == chosen,
        });
    }

    let driver = Driver::load(&Search::current());
    let Some(Candidate { path, origin, verdict }) = chosen else {
        let why = if lookup.has_nix_loader {
            "; it is Nix's, which ignores the host's ld.so.cache and folders"
        } else {
            ""
        };
        return match driver {
            Ok(driver) => report.add(
                "libcuda",
                if_unreachable,
                format!(
                    "the loader would not find the driver at {}{why}{list}\nhelp: {EXEC}",
                    driver.path().display()
                ),
            ),
            Err(_) => report.no_gpu(
                "libcuda",
                format!(
                    "the loader would find no libcuda.so.1{list}\nhelp: install NVIDIA's driver"
                ),
            ),
        };
    };
    let remove = match origin {
        Origin::Rpath | Origin::Runpath => {
            format!("link the program without that folder in its {origin}")
        }
        Origin::LibraryPath | Origin::Preload => format!("take it off {origin}"),
        _ => "remove that file and run ldconfig".into(),
    };
    // Warpkiln passes over a real driver only when it does not fit the kernel module.
    let misfit = driver
        .as_ref()
        .ok()
        .filter(|driver| driver.origin() != Origin::Setting && driver.path() != path)
        .and_then(|driver| {
            let (theirs, ours) =
                versions::library_version(path).zip(versions::library_version(driver.path()))?;
            (theirs != ours)
                .then(|| format!("is version {theirs}, while the driver in use is {ours}"))
        });
    match misfit.or((*verdict != Verdict::Driver).then(|| verdict.to_string())) {
        None => report.add(
            "libcuda",
            Status::Ok,
            format!("the loader would take {}{list}", path.display()),
        ),
        Some(fault) => {
            let otherwise = if driver.is_ok() {
                format!("or {EXEC}")
            } else {
                "and install NVIDIA's driver".into()
            };
            report.add(
                "libcuda",
                Status::Fault,
                format!(
                    "the loader would take {}, which {fault}{list}\nhelp: {remove}, {otherwise}",
                    path.display()
                ),
            );
        }
    }
}
