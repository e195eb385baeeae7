//! Writes the flake's template, with the project's name and the source of Warpkiln's crates.

mod source;

use anyhow::{Context, Result, ensure};
use source::{FOLDER, Source};
use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};
use toml_edit::{DocumentMut, value};
use warpkiln_toolkit::{Compiler, Environment, IoContext, Toolkit, store};

const SOURCE_SETTING: &str = "WARPKILN_SOURCE";
const TEMPLATE_URL: &str = "path:/set-this-to-the-address-of-warpkiln";
const LOCK: &str = include_str!("../../template/Cargo.lock.in");

/// The files in `template/` are links into `templates/default/`, where `cargo package` would not look.
const FILES: [(&str, &str); 7] = [
    (".envrc", include_str!("../../template/envrc.in")),
    (".github/workflows/check.yml", include_str!("../../template/check.yml.in")),
    (".gitignore", include_str!("../../template/gitignore.in")),
    ("Cargo.lock", LOCK),
    ("Cargo.toml", include_str!("../../template/Cargo.toml.in")),
    ("flake.nix", include_str!("../../template/flake.nix.in")),
    ("src/main.rs", include_str!("../../template/src-main.rs.in")),
];

/// The same for `templates/python/`. Its lock file has all that the other's does.
const PYTHON_FILES: [(&str, &str); 9] = [
    (".gitignore", include_str!("../../template/python-gitignore.in")),
    ("Cargo.lock", PYTHON_LOCK),
    ("Cargo.toml", include_str!("../../template/python-Cargo.toml.in")),
    ("flake.nix", include_str!("../../template/python-flake.nix.in")),
    ("pyproject.toml", include_str!("../../template/python-pyproject.toml.in")),
    ("python/app/__init__.py", include_str!("../../template/python-init.py.in")),
    ("python/app/py.typed", ""),
    ("src/lib.rs", include_str!("../../template/python-lib.rs.in")),
    ("tests/test_functions.py", include_str!("../../template/python-test.py.in")),
];
const PYTHON_LOCK: &str = include_str!("../../template/python-Cargo.lock.in");
/// What Python cannot import under that name, or the package needs for something else.
const TAKEN_IN_PYTHON: &str = "and as assert async await break class continue cupy def del elif else except finally for from global if \
    import in is jax lambda nonlocal not numpy or pass pytest raise return torch try while with yield";

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  warpkiln new hello\n  warpkiln new --python fast-norm\n  warpkiln new work/hello --source ~/src/warpkiln"
)]
pub struct Arguments {
    /// The new folder, whose last part is the program's name
    #[arg(value_name = "NAME")]
    folder: PathBuf,
    /// Make a Python package, whose kernels take PyTorch, JAX, CuPy and NumPy arrays
    #[arg(long)]
    python: bool,
    /// Where Warpkiln's crates are: a checkout, or a git URL with perhaps #REVISION [default: WARPKILN_SOURCE, or else what this program was built from]
    #[arg(long, value_name = "FOLDER|URL")]
    source: Option<String>,
}

pub fn run(env: &Environment, Arguments { folder, python, source }: Arguments) -> Result<()> {
    let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
    check_name(&name, python)?;
    ensure!(
        fs::symlink_metadata(&folder).is_err()
            || fs::read_dir(&folder).is_ok_and(|mut entries| entries.next().is_none()),
        "{} already exists\nhelp: choose another name; nothing was changed",
        folder.display()
    );
    let source = match source.or_else(|| Some(env.get(SOURCE_SETTING)?.to_string_lossy().into())) {
        Some(text) => Source::parse(&text)?,
        None => Source::own()?,
    };

    // Beside it first, so that a failure leaves no half of a project.
    let parent = std::path::absolute(&folder).cannot("find", &folder)?.with_file_name("");
    fs::create_dir_all(&parent).cannot("create", &parent)?;
    let scratch = tempfile::tempdir_in(&parent).cannot("create a folder in", &parent)?;
    let draft = scratch.path().join(&name);
    for (path, text) in files(&name, &source, python)? {
        store::write(&draft.join(path), text.as_bytes())?;
    }
    source.bring_into(&draft.join(FOLDER))?;
    fs::rename(&draft, &folder).cannot("create", &folder)?;
    if !matches!(source, Source::Checkout(_) | Source::Copy(_)) {
        update_lock(env, &folder);
    }
    start_repository(&folder);

    println!(
        "Made {}. Its code, for the host and the GPU, is in src/{}.rs. In that folder, run:",
        folder.display(),
        if python { "lib" } else { "main" }
    );
    if Toolkit::find(env).is_err() {
        println!("  warpkiln setup");
    }
    println!(
        "{}",
        if python { "  pip install . pytest\n  pytest" } else { "  cargo test\n  cargo run" }
    );
    match source.flake_url() {
        Some(_) => println!("or with Nix:\n  nix {}", if python { "build" } else { "run" }),
        None => {
            println!("To use Nix, first set `warpkiln.url` in flake.nix to Warpkiln's repository.")
        }
    }
    if matches!(source, Source::Copy(_)) {
        println!(
            "Nix does not record where it got Warpkiln, so the project has its own copy, in {FOLDER}.\n\
             For a project that takes Warpkiln from a repository, give its URL with --source."
        );
    }
    Ok(())
}

fn check_name(name: &str, python: bool) -> Result<()> {
    let is_word = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
    ensure!(
        is_word,
        "`{name}` cannot name a program\nhelp: start with a letter, and go on with ASCII letters, digits, `-` and `_`"
    );
    // The last four are folders in cargo's target folder.
    let reserved = [
        "alloc",
        "core",
        "cuda_builder",
        "cuda_std",
        "proc_macro",
        "std",
        "test",
        "build",
        "deps",
        "examples",
        "incremental",
    ];
    let is_ours = |name: &str| {
        reserved.contains(&name)
            || python && TAKEN_IN_PYTHON.split_whitespace().any(|taken| taken == name)
            || name != "app"
                && (if python { PYTHON_LOCK } else { LOCK })
                    .contains(&format!("\nname = \"{name}\"\n"))
    };
    ensure!(
        !is_ours(name) && !is_ours(&name.replace('-', "_")),
        "`{name}` is a name that the project already uses for something else\nhelp: choose another, such as `{name}-gpu`"
    );
    Ok(())
}

fn files(name: &str, source: &Source, python: bool) -> Result<Vec<(String, String)>> {
    let mut files = Vec::new();
    let module = name.replace('-', "_");
    for &(path, text) in if python { &PYTHON_FILES[..] } else { &FILES } {
        let mut text = text.to_owned();
        match path {
            "Cargo.toml" => text = manifest(&text, name, source)?,
            "Cargo.lock" => text = lock_file(&text, name)?,
            "pyproject.toml" => {
                text = text
                    .replacen("\"app\"", &format!("\"{name}\""), 1)
                    .replace("\"app.", &format!("\"{module}."))
                    .replace("/app/", &format!("/{module}/"))
            }
            "tests/test_functions.py" => {
                text = text.replace("from app ", &format!("from {module} "))
            }
            "flake.nix" => {
                let url = source.flake_url().unwrap_or(TEMPLATE_URL.into());
                text = text.replace("\"app\"", &format!("\"{name}\"")).replace(
                    TEMPLATE_URL,
                    &url.replace('\\', "\\\\").replace('"', "\\\"").replace('$', "\\$"),
                );
            }
            _ => {}
        }
        files.push((path.replace("/app/", &format!("/{module}/")), text));
    }
    Ok(files)
}

fn manifest(template: &str, name: &str, source: &Source) -> Result<String> {
    let mut manifest: DocumentMut = template.parse()?;
    manifest["package"]["name"] = value(name);
    source.name_in(&mut manifest)?;
    Ok(manifest.to_string())
}

fn lock_file(template: &str, name: &str) -> Result<String> {
    let mut lock: DocumentMut = template.parse()?;
    let packages = lock["package"]
        .as_array_of_tables_mut()
        .into_iter()
        .flat_map(|packages| packages.iter_mut());
    packages
        .filter(|package| package["name"].as_str() == Some("app"))
        .for_each(|package| package["name"] = value(name));
    Ok(lock.to_string())
}

/// The template's lock file is for crates in a folder.
fn update_lock(env: &Environment, folder: &Path) {
    let update = || {
        let mut cargo = Command::new(Compiler::of_host(env)?.cargo);
        let status = cargo
            .args(["update", "--workspace", "--quiet"])
            .current_dir(folder)
            .status()
            .context("cannot run cargo")?;
        ensure!(status.success(), "cargo ended with {status}");
        Ok(())
    };
    if let Err(error) = update() {
        eprintln!(
            "warning: Cargo.lock is not up to date: {error:#}\nhelp: the first `cargo build` updates it"
        );
    }
}

/// Nix reads only the files that git knows of. Without git, or within a repository, this is left to the user.
fn start_repository(folder: &Path) {
    let git = |arguments: &[&str]| {
        let mut git = Command::new("git");
        git.args(arguments).current_dir(folder).stdout(Stdio::null()).stderr(Stdio::null());
        git.status().is_ok_and(|status| status.success())
    };
    if !git(&["rev-parse", "--git-dir"]) && git(&["init"]) {
        git(&["add", "."]);
    }
}
