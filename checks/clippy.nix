# Host code, then what is behind `cfg(target_os = "cuda")`, for the same crates and architectures as
# `cargo xtask lint`.
{ cargoArguments, craneLib }:
craneLib.mkCargoDerivation (
  cargoArguments
  // {
    pnameSuffix = "-clippy";
    buildPhaseCargoCommand = ''
      cargo clippy --locked --workspace --all-targets -- --deny warnings
      lint() { warpkiln cargo --arch $1 --manifest-path $2/Cargo.toml clippy "''${@:3}" -- --deny warnings; }
      for crate in crates/warpkiln-std {examples/*,tests/gpu}/kernels tests/{corpus,defaults,typed}; do
        lint sm_75 $crate
      done
      lint sm_90 benches/kernels
      lint sm_90a benches/tuned
      lint sm_90a crates/warpkiln-std
      lint sm_90a tests/library
      lint sm_90a tests/legacy --features=legacy
    '';
  }
)
