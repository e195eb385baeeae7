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
} "warpkiln-cargo sysroot $out"
