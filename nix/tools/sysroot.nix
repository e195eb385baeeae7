# The standard library for the GPU.
{
  runCommand,
  toolchain,
  toolsCraneLib,
  warpkiln-cargo,
}:
let
  # The crates that `std` needs, and rust-src lacks.
  sources = toolsCraneLib.vendorCargoDeps { cargoLock = ./std-sources/Cargo.lock; };
in
runCommand "warpkiln-device-sysroot"
  {
    nativeBuildInputs = [
      toolchain
      warpkiln-cargo
    ];
    WARPKILN_RUSTC = "${toolchain}/bin/rustc";
  }
  ''
    export CARGO_HOME=$TMPDIR/cargo CARGO_NET_OFFLINE=true
    install -D ${sources}/config.toml $CARGO_HOME/config.toml
    warpkiln-cargo sysroot $out
  ''
