# core and alloc for the GPU.
{
  runCommand,
  toolchain,
  warpkiln-cargo,
}:
runCommand "warpkiln-device-sysroot" {
  nativeBuildInputs = [
    toolchain
    warpkiln-cargo
  ];
  WARPKILN_RUSTC = "${toolchain}/bin/rustc";
} "warpkiln-cargo sysroot $out"
