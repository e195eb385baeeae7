# Host code, then what is behind `cfg(target_os = "cuda")`.
{ cargoArguments, craneLib }:
craneLib.mkCargoDerivation (
  cargoArguments
  // {
    pnameSuffix = "-clippy";
    buildPhaseCargoCommand = ''
      cargo clippy --locked --workspace --all-targets -- --deny warnings
      for crate in crates/warpkiln-std {examples/*,tests/gpu}/kernels tests/{corpus,library,typed}; do
        warpkiln cargo --manifest-path $crate/Cargo.toml clippy -- --deny warnings
      done
    '';
  }
)
