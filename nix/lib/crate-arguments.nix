# What `buildKernels` and `buildPackage` share.
{
  lib,
  buildSettings,
  craneLib,
  linkCrates,
  warpkiln-unwrapped,
}:
let
  read = import ./read-source.nix lib;

  # crane stubs every local crate while it builds dependencies, but cust's build script calls the
  # one that is patched in.
  keepPatches =
    source:
    let
      manifest = lib.optionalAttrs (lib.elem "./Cargo.toml" source.files) (
        lib.importTOML (source.path "Cargo.toml")
      );
      folders = lib.catAttrs "path" (lib.attrValues manifest.patch.crates-io or { });
      keep = folder: ''
        rm -rf "$out"/${lib.escapeShellArg folder}
        cp -r --no-preserve=mode ${
          builtins.path {
            path = source.path folder;
            name = "patched-crate";
          }
        } "$out"/${lib.escapeShellArg folder}
      '';
    in
    lib.concatMapStrings keep (lib.filter (folder: !lib.hasPrefix "/" folder) folders);

  # Panic messages name source files, and cargo's `trim-paths` leaves vendored ones in the store.
  # The flags are in a file because cargo, once it sees one of them, gives every set of flags the same
  # file names. Each architecture's dependencies would then overwrite the last one's.
  trimVendoredPaths = ''
    printf -- '--remap-path-prefix=%s=\n' "$cargoVendorDir"/*/ > "$NIX_BUILD_TOP/trim-vendored-paths"
    export CARGO_TARGET_NVPTX64_NVIDIA_CUDA_RUSTFLAGS+=" @$NIX_BUILD_TOP/trim-vendored-paths"
  '';
in
{
  # The caller's arguments for crane, with ours added.
  common =
    arguments:
    let
      source = read arguments.src;
    in
    {
      strictDeps = true;
      extraDummyScript = keepPatches source;
      # A kernel crate outside the host's workspace has a lock file of its own.
      cargoVendorDir = craneLib.vendorMultipleCargoDeps {
        inherit (craneLib.findCargoFiles arguments.src) cargoConfigs;
        cargoLockList = map (folder: source.path "${folder}/Cargo.lock") (source.foldersWith "Cargo.lock");
        outputHashes = arguments.outputHashes or { };
      };
    }
    // arguments
    // {
      env = buildSettings // arguments.env or { };
      nativeBuildInputs = arguments.nativeBuildInputs or [ ] ++ [ warpkiln-unwrapped ];
      postPatch = linkCrates + trimVendoredPaths + arguments.postPatch or "";
    };

  # The folders below `src` whose crates depend on the device library and have no program.
  kernelCratesIn =
    src:
    let
      source = read src;
    in
    lib.filter (
      folder:
      let
        dependencies = (lib.importTOML (source.path "${folder}/Cargo.toml")).dependencies or { };
      in
      (dependencies ? warpkiln-std || dependencies ? cuda_std)
      && lib.elem "${folder}/src/lib.rs" source.files
      && !lib.elem "${folder}/src/main.rs" source.files
    ) (source.foldersWith "Cargo.toml");

  # For crane's stubbed source, in which the kernel crate itself is empty.
  buildDeviceDependencies =
    architectures: folder:
    lib.concatMapStrings (architecture: ''
      warpkiln cargo ${
        lib.escapeShellArgs [
          "--manifest-path"
          "${folder}/Cargo.toml"
          "--arch"
          architecture
        ]
      } rustc --crate-type=rlib
    '') architectures;
}
