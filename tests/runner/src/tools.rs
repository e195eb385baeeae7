//! Running under compute-sanitizer and cuda-gdb.

use crate::tests::Skip;
use anyhow::{Context, Result, bail, ensure};
use differential_harness::TestModule;
use differential_language::{debugging::LAST_LINE, faults::WILD_STORE_LINE};
use std::{
    env,
    io::ErrorKind,
    path::Path,
    process::{Command, Output},
};

const IN_SANITIZER: &str = "GPU_TESTS_IN_SANITIZER";
/// How a run under [`command`] ends if the tool has findings.
pub const FOUND_SOMETHING: &str = "exit status: 9:";

/// Runs `program`, under that tool of compute-sanitizer if there is one. Any finding fails it.
pub fn command(program: &Path, tool: Option<&str>) -> Command {
    let Some(tool) = tool else { return Command::new(program) };
    let mut sanitizer = Command::new("compute-sanitizer");
    // Some tests see the driver refuse a call.
    sanitizer.args(["--tool", tool, "--error-exitcode=9", "--report-api-errors=no"]);
    sanitizer.arg(program).env(IN_SANITIZER, tool);
    sanitizer
}

pub fn is_in_sanitizer() -> bool {
    env::var_os(IN_SANITIZER).is_some()
}

/// For a module with line information.
pub fn sanitizer_names_the_line(module: &TestModule) -> Result<()> {
    let said = output_under(Command::new("compute-sanitizer"), module, "/wild_store")?;
    let place = format!("faults.rs:{WILD_STORE_LINE}");
    ensure!(
        said.contains("Invalid __global__ write") && said.contains(&place),
        "no {place} in: {said}"
    );
    Ok(())
}

/// For a module with variables. The kernel's first launch is stepped through, and its second panics.
pub fn debugger_shows_variables(module: &TestModule) -> Result<()> {
    let (stop, at_panic) =
        (format!("break debugging.rs:{LAST_LINE}"), format!("debugging.rs:{}", LAST_LINE - 6));
    let in_closure = format!("break debugging.rs:{}", LAST_LINE - 1);
    // Each command, and what it prints.
    let script = [
        ("set breakpoint pending on", ""),
        (&*stop, ""),
        ("run", "debugging::inspect"),
        ("print index", "= 3"),
        ("print values.length", "= 4"),
        ("print values[2]", "= 12"),
        ("print point", "x: 13, y: 0.5"),
        ("print table", "[13, 14, 15]"),
        ("print shape", "variant: Corner"),
        ("print shape.Corner", "x: 13, y: 0.5"),
        ("print next", "variant: Some"),
        ("print next.Some", "(12)"),
        ("step", "debugging::area"),
        ("print *shape", "variant: Corner"),
        ("backtrace", "#1"),
        (&*in_closure, ""),
        ("continue", "{closure#0}"),
        ("print row", "[13, 14, 15]"),
        ("print index", "3"),
        ("delete", ""),
        ("break cuda_std::runtime::panic::finish", ""),
        ("continue", "panic::finish ("),
        ("backtrace", &at_panic),
        ("kill", ""),
    ];
    let mut debugger = Command::new("cuda-gdb");
    debugger
        .args(["--batch", "--nx"])
        .args(script.iter().flat_map(|(command, _)| ["-ex", command]))
        .arg("--args");
    let said = output_under(debugger, module, "/panic_after_variables")?;
    let mut rest = &*said;
    for (command, expected) in script {
        rest = rest
            .split_once(expected)
            .with_context(|| format!("`{command}` did not print `{expected}`: {said}"))?
            .1;
    }
    Ok(())
}

fn output_under(mut tool: Command, module: &TestModule, test: &str) -> Result<String> {
    tool.arg(env::current_exe()?).arg("--modules").arg(&module.folder);
    match tool.args(["--worker", &module.name, test]).output() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            bail!(Skip("the tool that it needs is not on the path"))
        }
        output => {
            let Output { stdout, stderr, .. } = output?;
            Ok(String::from_utf8_lossy(&[stdout, stderr].concat()).into())
        }
    }
}
