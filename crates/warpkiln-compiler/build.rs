fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let call = format!("$macro!({:?} $($rest)*);", cuda_builder::program_for_macros());
    let definition = format!(
        "/// Calls the macro with the program's path, and then the rest.
        #[macro_export]
        macro_rules! with_builder {{ ($macro:path, $($rest:tt)*) => {{ {call} }} }}"
    );
    let out_dir = std::path::PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets it"));
    std::fs::write(out_dir.join("with_builder.rs"), definition).expect("cannot write to OUT_DIR");
}
