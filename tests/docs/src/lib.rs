//! Makes a doctest of every block of Rust in the manual.

macro_rules! pages {
    ($($name:ident $path:literal,)*) => {
        /// From the repository's root.
        pub const PAGES: &[&str] = &[$($path),*];

        $(
            #[cfg(doctest)]
            #[doc = include_str!(concat!("../../../", $path))]
            mod $name {}
        )*
    };
}

pages! {
    changelog "CHANGELOG.md",
    contributing "CONTRIBUTING.md",
    readme "README.md",
    algorithms "docs/algorithms.md",
    architecture "docs/architecture.md",
    building "docs/building.md",
    corpus "docs/corpus.md",
    cpp "docs/cpp.md",
    debugging "docs/debugging.md",
    diagnostics "docs/diagnostics.md",
    driver "docs/driver.md",
    from_cuda_cpp "docs/from-cuda-cpp.md",
    guide "docs/guide.md",
    host "docs/host.md",
    kernels "docs/kernels.md",
    libraries "docs/libraries.md",
    moving "docs/moving.md",
    nix "docs/nix.md",
    nix_gpu "docs/nix-gpu.md",
    performance "docs/performance.md",
    programs "docs/programs.md",
    python "docs/python.md",
    setup "docs/setup.md",
    testing "docs/testing.md",
    tutorial "docs/tutorial.md",
}
