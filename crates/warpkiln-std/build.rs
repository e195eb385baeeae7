fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // The builder sets these features for the device; rustc knows none of them.
    println!("cargo::rustc-check-cfg=cfg(target_feature, values(any()))");
}
