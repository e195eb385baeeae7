//! What the back end makes of each small kernel crate in `cases/`.

fn main() {
    test_support::directives::run_all(concat!(env!("CARGO_MANIFEST_DIR"), "/cases"))
}
