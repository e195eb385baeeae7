# core and alloc for the GPU.
{
  runCommand,
  toolchain,
  warpkiln-unwrapped,
}:
runCommand "warpkiln-device-sysroot" {
  nativeBuildInputs = [
    toolchain
    warpkiln-unwrapped
  ];
} "warpkiln sysroot --out $out"
