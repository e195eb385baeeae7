//! Checks each `asm!` with ptxas. libnvvm copies the text unread, so a mistake, or an instruction that
//! the architecture lacks, would otherwise wait until the module is loaded.

use crate::{
    analysis::report::Report,
    job::{Error, Job},
    llvm::{Frame, Value},
    nvptx::symbol,
    tools::{
        nvvm,
        ptxas::{self, Fault},
    },
};
use std::fs;
use warpkiln_toolkit::{IoContext, NvvmArch};

/// The probe's substitute for an operand of each constraint.
const OPERANDS: &str = ".reg .b16 %probe_h; .reg .b32 %probe_r; .reg .b64 %probe_l;";

pub fn check(report: &mut Report, job: &Job) -> Result<(), Error> {
    let has_text = |call: &Value| call.inline_asm().is_some_and(|asm| !asm.text.trim().is_empty());
    let globals = report.reach.globals.clone();
    let functions = globals.iter().filter(|global| global.is_function());
    let mut sites: Vec<_> =
        functions.flat_map(|function| function.instructions()).filter(has_text).collect();
    if sites.is_empty() {
        return Ok(());
    }
    let probe = Probe { job, version: nvvm::ptx_version(job)?, globals: &globals };
    // ptxas stops at a syntax error, so it is asked again without the statements that it refused.
    loop {
        let faults = probe.faults(&sites, job.options.arch)?;
        if faults.is_empty() {
            return Ok(());
        }
        for (site, message) in faults {
            let (needed, arch) = (probe.needed_arch(site, &message), job.options.arch.sm_name());
            let heading = match (library_function(site), needed) {
                (Some(name), Some(needed)) => {
                    format!("`{name}` needs {}, and this build is for {arch}", needed.sm_name())
                }
                _ => format!("this `asm!` is not valid for {arch}: {message}"),
            };
            let help = needed.map_or(
                "correct it; NVIDIA's PTX ISA manual has each instruction's forms and targets"
                    .into(),
                build_for,
            );
            report.error(site, heading, &help);
            sites.retain(|&other| other != site);
        }
    }
}

pub fn build_for(arch: NvvmArch) -> String {
    format!(
        "build for {}, or put this behind `#[cfg(target_feature = \"{arch}\")]`",
        arch.sm_name()
    )
}

/// The function of `cuda_std` that the user called, if the assembly is inside one.
fn library_function(site: Value) -> Option<String> {
    let frames = site.location()?.frames().into_iter();
    frames
        .take_while(Frame::is_in_standard_library)
        .filter(Frame::is_in_device_library)
        .last()
        .map(|frame| frame.function)
}

/// PTX that holds only the inline assembly, function by function and in order, since one statement
/// may use what another declares.
struct Probe<'a> {
    job: &'a Job,
    version: (u32, u32),
    globals: &'a [Value],
}

impl Probe<'_> {
    fn faults(&self, sites: &[Value], arch: NvvmArch) -> Result<Vec<(Value, String)>, Error> {
        let mut lines = vec![
            format!(".version {}.{}", self.version.0, self.version.1),
            format!(".target {}", arch.sm_name()),
            ".address_size 64".into(),
        ];
        let named =
            |global: &Value| !global.is_local() && symbol::is_ptx_identifier(&global.name());
        for variable in self.globals.iter().filter(|global| !global.is_function() && named(global))
        {
            lines.push(declaration(*variable, &variable.name()));
        }
        let mut starts = Vec::new();
        for function in sites.chunk_by(|a, b| a.parent_function() == b.parent_function()) {
            lines.push(format!(".entry $probe{}() {{ {OPERANDS}", lines.len()));
            for &site in function {
                starts.push((lines.len() + 1, site));
                lines.extend(text_with_operands(site).lines().map(String::from));
            }
            lines.push("}".into());
        }
        let file = self.job.folder.join("inline-assembly.ptx");
        fs::write(&file, lines.join("\n") + "\n").cannot("write", &file)?;
        let locate = |Fault { line, message }| {
            let after = starts.partition_point(|&(start, _)| start <= line);
            Some((starts.get(after.saturating_sub(1))?.1, message))
        };
        Ok(ptxas::faults_in(self.job, &file, arch)?.into_iter().filter_map(locate).collect())
    }

    /// The nearest architecture that has the instruction, if that is what is wrong.
    fn needed_arch(&self, site: Value, message: &str) -> Option<NvvmArch> {
        let accepts = |arch: &NvvmArch| {
            self.faults(&[site], *arch)
                .is_ok_and(|faults| faults.iter().all(|(_, said)| !said.contains(".target")))
        };
        let later = NvvmArch::ALL.iter().skip_while(|&&arch| arch != self.job.options.arch);
        // Some instructions belong to one earlier GPU alone.
        let specific = NvvmArch::ALL.iter().filter(|arch| arch.is_specific());
        later.chain(specific).copied().filter(|_| message.contains(".target")).find(accepts)
    }
}

fn declaration(variable: Value, name: &str) -> String {
    format!(".{} .align 16 .b8 {name}[16];", variable.ty().space().expect("a pointer").in_ptx())
}

/// A statement that names a symbol is left to the check of the finished PTX.
fn text_with_operands(site: Value) -> String {
    let asm = site.inline_asm().expect("only assembly is probed");
    let constraints = asm.operand_constraints();
    if constraints.contains(&"s") {
        return String::new();
    }
    let operand = |index: usize| {
        // An input that shares an output's register has that output's number.
        let tied = constraints[index].parse().ok().map(|output: usize| constraints[output]);
        format!("%probe_{}", tied.unwrap_or(constraints[index]).trim_start_matches(['=', '&']))
    };
    asm.expand(|index| Some(operand(index))).replace("$$", "$")
}
