# A shell with the usual /usr/lib and loader, for programs that pixi or conda download. The result is
# for `nix develop`; its `runner` is a program that runs a command inside, or bash.
{
  lib,
  bash-completion,
  buildFHSEnv,
  callPackage,
  cudaPackages,
  driverEnv,
  linkCrates,
  mkShellNoCC,
  toolchain,
  warpkiln-unwrapped,
  writeShellScript,
  writeText,
}:
{
  name ? "warpkiln-fhs",
  targetPkgs ? _: [ ],
  # Such as `cuda: [ cuda.libcublas ]`. Each is hundreds of megabytes, and wheels bring their own.
  cudaLibraries ? _: [ ],
  profile ? "",
  # For interactive shells only: functions and completions do not survive from `profile`.
  bashrc ? "",
  ...
}@arguments:
let
  cuda = callPackage ../nix/tools/cuda-path.nix { inherit cudaLibraries; };
  rcFile = writeText "${name}-bashrc" ''
    [ ! -e ~/.bashrc ] || source ~/.bashrc
    source ${bash-completion}/share/bash-completion/bash_completion
    ${bashrc}
  '';
  runner = buildFHSEnv (
    removeAttrs arguments [
      "bashrc"
      "cudaLibraries"
    ]
    // {
      inherit name;
      targetPkgs =
        pkgs:
        [
          toolchain
          warpkiln-unwrapped
          cudaPackages.backendStdenv.cc
          pkgs.curl
          pkgs.gitMinimal
          pkgs.gnumake
          pkgs.which
          pkgs.glib
          pkgs.libglvnd
          pkgs.zlib
        ]
        ++ targetPkgs pkgs;
      profile = callPackage ./fhs-profile.nix { inherit cuda; } + linkCrates.forShell + profile;
      runScript = writeShellScript "${name}-start" ''
        [ $# -gt 0 ] || set -- bash --rcfile ${rcFile}
        exec "$@"
      '';
      # WSL's mount point is made here, since /usr is read-only by the time that it is mounted.
      # CUDA's folders are real ones, or the linker wrapper would resolve the stub's into the store.
      extraBuildCommands = ''
        mkdir -p $out/usr/lib64/wsl $out/usr/local
        cp -rs --no-preserve=mode ${cuda} $out/usr/local/cuda
        ln -sfn lib $out/usr/local/cuda/lib64
        ${arguments.extraBuildCommands or ""}
      '';
      extraPreBwrapCmds = callPackage ./fhs-preflight.nix { } + ''
        mapfile -d "" driver_mounts < <(${lib.getExe driverEnv} bwrap)
        ${arguments.extraPreBwrapCmds or ""}
      '';
      extraBwrapArgs = [ ''"''${driver_mounts[@]}"'' ] ++ arguments.extraBwrapArgs or [ ];
    }
  );
in
mkShellNoCC {
  inherit name;
  passthru = { inherit runner; };
  # `nix develop -c CMD` runs this hook and then `exec CMD`. nixpkgs' own hook replaces the shell
  # first, so that CMD never runs; a function named `exec` takes it inside instead.
  shellHook = ''
    if [[ $- == *i* ]]; then
      exec ${lib.getExe runner}
    elif [[ -n ''${DIRENV_IN_ENVRC-} ]]; then
      echo "${name}: direnv cannot enter an FHS shell; use nix develop, or nix run" >&2
    else
      exec() { builtin exec ${lib.getExe runner} "$@"; }
    fi
  '';
}
