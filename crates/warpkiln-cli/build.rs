//! Records the git URL that `cargo install --git` took this program from, for `warpkiln new`.

use std::{env, fs, path::PathBuf};

/// cargo unpacks a repository into `git/checkouts/NAME/REVISION`, from `git/db/NAME`.
fn origin() -> Option<(String, String)> {
    let package = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR")?);
    let checkout = package.ancestors().nth(2)?;
    let (name, checkouts) = (checkout.parent()?.file_name()?, checkout.ancestors().nth(2)?);
    let database =
        checkouts.ends_with("git/checkouts").then(|| checkouts.with_file_name("db").join(name))?;
    let fetched = fs::read_to_string(database.join("FETCH_HEAD")).ok()?;
    let head = fs::read_to_string(checkout.join(".git/HEAD")).ok()?;
    let revision = match head.trim().strip_prefix("ref: ") {
        Some(branch) => fs::read_to_string(checkout.join(".git").join(branch)).ok()?,
        None => head,
    };
    Some((fetched.split_whitespace().next_back()?.into(), revision.trim().into()))
}

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if let Some((url, revision)) = origin() {
        println!("cargo::rustc-env=WARPKILN_BUILT_FROM={url}#{revision}");
    }
}
