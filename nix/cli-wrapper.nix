# `warpkiln` with its toolchain, toolkit and device sysroot.
{
  lib,
  deviceSysroot,
  makeWrapper,
  runCommand,
  stdenv,
  toolchain,
  toolkit,
  warpkiln-unwrapped,
}:
runCommand "warpkiln-${warpkiln-unwrapped.version}"
  {
    nativeBuildInputs = [ makeWrapper ];
    meta = {
      description = "Compiles ordinary Rust to NVIDIA GPU kernels";
      license = with lib.licenses; [
        mit
        asl20
      ];
      mainProgram = "warpkiln";
      platforms = lib.platforms.linux;
    };
  }
  # The sysroot fits this compiler alone, so the two are set together. `cc` links build scripts and
  # macros. A program started by `exec` or `gpu-check` gets none of this.
  ''
    makeWrapper ${lib.getExe warpkiln-unwrapped} $out/bin/warpkiln \
      --run 'case "''${1-}" in exec | gpu-check) exec ${lib.getExe warpkiln-unwrapped} "$@" ;; esac' \
      --set RUSTC ${toolchain}/bin/rustc \
      --set CARGO ${toolchain}/bin/cargo \
      --set WARPKILN_SYSROOT ${deviceSysroot} \
      --set-default WARPKILN_TOOLKIT ${toolkit} \
      --prefix PATH : ${
        lib.makeBinPath [
          toolchain
          stdenv.cc
        ]
      }
  ''
