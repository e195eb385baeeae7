# crane, in which every function can build a crate with kernels.
{
  lib,
  base,
  setupHook,
}:
let
  read = import ./read-source.nix lib;

  # crane stubs every local crate while it builds dependencies, but cust's build script calls the
  # one that is patched in.
  keepPatches =
    source:
    let
      has = folder: lib.elem (lib.path.subpath.normalise "${folder}/Cargo.toml") source.files;
      manifest = lib.optionalAttrs (has ".") (lib.importTOML (source.path "Cargo.toml"));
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
    lib.concatMapStrings keep (
      lib.filter (folder: lib.path.subpath.isValid folder && has folder) folders
    );

  # The root's lock file, or the one given in its place, and those of kernel crates outside the workspace.
  locksOf =
    arguments:
    let
      source = read arguments.src;
      given =
        lib.optional (arguments ? cargoLockParsed) arguments.cargoLockParsed
        ++ lib.optional (arguments ? cargoLockContents) (fromTOML arguments.cargoLockContents)
        ++ lib.optional (arguments ? cargoLock) (lib.importTOML arguments.cargoLock);
      folders = lib.optionals (arguments ? src) (source.foldersWith "Cargo.lock");
      found = map (folder: lib.importTOML (source.path "${folder}/Cargo.lock")) (
        if given == [ ] then folders else lib.remove "." folders
      );
    in
    lib.throwIf (given ++ found == [ ]) (
      if arguments ? src && source.isBuilt then
        "warpkiln: `src` is a derivation, and reading its Cargo.lock would build it during evaluation; pass a copy as `cargoLock = ./Cargo.lock;`"
      else
        "warpkiln: `src` has no Cargo.lock; make one with `cargo generate-lockfile` and `git add` it, or pass `cargoLock`"
    ) (given ++ found);
in
base.overrideScope (
  final: previous: {
    mkCargoDerivation =
      arguments:
      previous.mkCargoDerivation (
        arguments // { nativeBuildInputs = arguments.nativeBuildInputs or [ ] ++ [ setupHook ]; }
      );

    mkDummySrc =
      arguments:
      previous.mkDummySrc (
        arguments
        // {
          extraDummyScript = keepPatches (read arguments.src) + arguments.extraDummyScript or "";
        }
      );

    crateNameFromCargoToml =
      arguments:
      if
        arguments ? src
        && (read arguments.src).isBuilt
        && !(arguments ? cargoToml || arguments ? cargoTomlContents)
      then
        {
          pname = arguments.src.pname or arguments.src.name or "source";
          version = arguments.src.version or "0";
        }
      else
        previous.crateNameFromCargoToml arguments;

    vendorCargoDeps =
      arguments:
      final.vendorMultipleCargoDeps (
        lib.intersectAttrs {
          outputHashes = null;
          overrideVendorCargoPackage = null;
          overrideVendorGitCheckout = null;
          registries = null;
        } arguments
        // {
          cargoLockParsedList = locksOf arguments;
          cargoConfigs = lib.optionals (
            arguments ? src && !(read arguments.src).isBuilt
          ) (final.findCargoFiles arguments.src).cargoConfigs;
        }
      );
  }
)
