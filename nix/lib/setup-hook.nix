# In `nativeBuildInputs`, lets any cargo build compile kernels.
{
  lib,
  buildSettings,
  checked,
  linkCrates,
  makeSetupHook,
  toolchain,
  writeText,
}:
let
  settings = buildSettings // {
    WARPKILN_CUBINS = toString checked.targets;
  };
  setDefault = name: value: "export ${name}=\${${name}-${lib.escapeShellArg value}}";
in
makeSetupHook { name = "warpkiln-hook"; } (
  writeText "warpkiln-hook.sh" ''
    warpkilnEnvironment() {
      ${lib.concatLines (lib.mapAttrsToList setDefault settings)}
      # The device sysroot fits this compiler alone, and nixpkgs' builders bring another.
      export PATH=${toolchain}/bin:$PATH RUSTC=${toolchain}/bin/rustc
    }
    postHooks+=(warpkilnEnvironment)

    warpkilnProject() {
      ${linkCrates.forBuild}
      # Panic messages name source files, and cargo's `trim-paths` leaves crane's vendored ones in the store.
      # The flags are in a file because cargo, once it sees one of them, gives every set of flags the same
      # file names. Each architecture's dependencies would then overwrite the last one's.
      if [ -n "''${cargoVendorDir-}" ]; then
        printf -- '--remap-path-prefix=%s=\n' "$cargoVendorDir"/*/ > "$NIX_BUILD_TOP/trim-vendored-paths"
        export CARGO_TARGET_NVPTX64_NVIDIA_CUDA_RUSTFLAGS+=" @$NIX_BUILD_TOP/trim-vendored-paths"
      fi
    }
    postPatchHooks+=(warpkilnProject)
  ''
)
