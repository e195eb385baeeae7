fn main() {
    println!("cargo::rustc-check-cfg=cfg(target_feature, values(\"compute_90a\"))");
    println!("cargo::rerun-if-changed=build.rs");
}
