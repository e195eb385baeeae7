# `warpkiln` with its toolchain, toolkit and device sysroot.
{
  lib,
  deviceSysroot,
  installShellFiles,
  makeWrapper,
  runCommand,
  stdenv,
  toolchain,
  toolkit,
  warpkiln-unwrapped,
}:
runCommand "warpkiln-${warpkiln-unwrapped.version}"
  {
    nativeBuildInputs = [
      installShellFiles
      makeWrapper
    ];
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
      --run 'case "''${1-}" in exec | gpu-check | gpu-runner) exec ${lib.getExe warpkiln-unwrapped} "$@" ;; esac' \
      --set RUSTC ${toolchain}/bin/rustc \
      --set CARGO ${toolchain}/bin/cargo \
      --set WARPKILN_SYSROOT ${deviceSysroot} \
      --set-default WARPKILN_TOOLKIT ${toolkit} \
      --set-default WARPKILN_SOURCE ${../..} \
      --prefix PATH : ${
        lib.makeBinPath [
          toolchain
          stdenv.cc
        ]
      }
    for shell in bash fish zsh; do
      installShellCompletion --cmd warpkiln --$shell <(${lib.getExe warpkiln-unwrapped} completions $shell)
    done
  ''
