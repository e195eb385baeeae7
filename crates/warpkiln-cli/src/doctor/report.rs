use serde::Serialize;
use std::{fmt, path::PathBuf};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Note,
    Skipped,
    Fault,
}

#[derive(Serialize)]
struct Finding {
    subject: &'static str,
    status: Status,
    text: String,
    cure: Option<String>,
}

/// One libcuda on the loader's path.
#[derive(Serialize)]
pub struct Libcuda {
    pub path: PathBuf,
    pub from: String,
    pub kind: &'static str,
    pub chosen: bool,
}

#[derive(Serialize)]
pub struct Report {
    pub ok: bool,
    findings: Vec<Finding>,
    /// In the loader's order.
    pub libcuda: Vec<Libcuda>,
    #[serde(skip)]
    require_gpu: bool,
}

impl Report {
    pub fn new(require_gpu: bool) -> Self {
        Self { ok: true, findings: Vec::new(), libcuda: Vec::new(), require_gpu }
    }

    /// What follows the message's last `help:` becomes the cure.
    pub fn add(&mut self, subject: &'static str, status: Status, message: impl fmt::Display) {
        let message = message.to_string();
        let (text, cure) = message
            .rsplit_once("\nhelp: ")
            .map_or((&*message, None), |(text, cure)| (text, Some(cure.into())));
        self.ok &= status != Status::Fault;
        self.findings.push(Finding { subject, status, text: text.into(), cure });
    }

    /// Records a value by its description, or an error as a fault.
    pub fn check<T>(
        &mut self,
        subject: &'static str,
        result: Result<T, impl fmt::Display>,
        describe: impl FnOnce(&T) -> String,
    ) -> Option<T> {
        match &result {
            Ok(value) => self.add(subject, Status::Ok, describe(value)),
            Err(error) => self.add(subject, Status::Fault, error),
        }
        result.ok()
    }

    pub fn no_gpu(&mut self, subject: &'static str, message: impl fmt::Display) {
        self.add(subject, if self.require_gpu { Status::Fault } else { Status::Note }, message);
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let next_line = format!("\n{:22}", "");
        for Finding { subject, status, text, cure } in &self.findings {
            let status = match status {
                Status::Ok => "ok",
                Status::Note => "note",
                Status::Skipped => "skip",
                Status::Fault => "FAULT",
            };
            let cure = cure.as_ref().map(|cure| format!("\ncure: {cure}")).unwrap_or_default();
            writeln!(
                f,
                "{status:<6} {subject:<14} {}",
                format!("{text}{cure}").replace('\n', &next_line)
            )?;
        }
        match self.findings.iter().filter(|finding| finding.status == Status::Fault).count() {
            0 => write!(f, "\nNo faults."),
            1 => write!(f, "\n1 fault."),
            faults => write!(f, "\n{faults} faults."),
        }
    }
}
