# Host code, then what is behind `cfg(target_os = "cuda")` in the crates that Cargo.toml lists.
{
  lib,
  cargoArguments,
  craneLib,
  warpkiln-unwrapped,
}:
let
  inherit ((lib.importTOML ../Cargo.toml).workspace.metadata) device-lints;
  lintFor = arch: patterns: ''
    for crate in ${toString patterns}; do
      ${lib.getExe warpkiln-unwrapped} cargo --arch ${arch} --manifest-path $crate/Cargo.toml clippy -- --deny warnings
    done
  '';
in
craneLib.mkCargoDerivation (
  cargoArguments
  // {
    pnameSuffix = "-clippy";
    buildPhaseCargoCommand = ''
      cargo clippy --locked --workspace --all-targets -- --deny warnings
      ${lib.concatLines (lib.mapAttrsToList lintFor device-lints)}
    '';
  }
)
