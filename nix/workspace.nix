# This repository's source, cut so that a derivation sees only what it compiles.
{ lib, toolsCraneLib }:
let
  inherit (lib) fileset;
  root = ../.;
  members = fileset.unions [
    ../benches
    ../crates
    ../examples
    ../tests
  ];
  named = test: fileset.intersection members (fileset.fileFilter test root);
  manifests = fileset.unions [
    ../Cargo.toml
    ../Cargo.lock
    (named (file: file.name == "Cargo.toml"))
  ];
  code = named (
    file:
    file.hasExt "rs"
    || file.hasExt "c"
    || file.hasExt "cu"
    || file.hasExt "py"
    || lib.elem file.name [
      "pins.json"
      "dependencies.toml"
    ]
  );
  # `warpkiln new` embeds the template, through links that `cargo package` follows.
  template = [
    ../crates/warpkiln-cli/template
    ../templates
  ];
  sourceOf =
    files:
    fileset.toSource {
      inherit root;
      fileset = fileset.unions ([ manifests ] ++ files);
    };
  withoutTests =
    folder:
    fileset.difference (fileset.intersection folder code) (fileset.maybeMissing (folder + "/tests"));
  common = {
    inherit ((lib.importTOML ../Cargo.toml).workspace.package) version;
    cargoVendorDir = toolsCraneLib.vendorCargoDeps { cargoLock = ../Cargo.lock; };
    strictDeps = true;
    # `ptx-examples` has the cubins, and ptxas takes minutes over them.
    env.WARPKILN_CUBINS = "";
  };
in
rec {
  crates = {
    cargo = [
      ../crates/warpkiln-abi
      ../crates/warpkiln-toolkit
      ../crates/warpkiln-cargo
    ];
    builder = crates.cargo ++ [
      ../crates/warpkiln-ptx
      ../crates/warpkiln-backend
      ../crates/warpkiln-build
    ];
    device = [
      ../crates/warpkiln-abi
      ../crates/warpkiln-std
      ../crates/warpkiln-macros
    ];
    host = [
      ../crates/warpkiln
      ../crates/warpkiln-compiler
      ../crates/warpkiln-cpu
      ../crates/warpkiln-driver
      ../crates/find_cuda_helper
    ];
    python = [
      ../crates/warpkiln-python
      ../crates/warpkiln-python-macros
    ];
    libraries =
      crates.builder ++ crates.device ++ crates.host ++ crates.python ++ [ ../crates/cuda_std ];
  };

  # Arguments for crane, with all the Rust there is.
  whole = common // {
    src = sourceOf (
      template
      ++ [
        code
        ../rustfmt.toml
        # The tests compile its kernels.
        ../docs
      ]
    );
  };

  # The same with only these members' code. cargo wants every member to have a target, so the others
  # get an empty one.
  only =
    folders:
    common
    // {
      src = sourceOf (
        map withoutTests folders ++ lib.optionals (lib.elem ../crates/warpkiln-cli folders) template
      );
      prePatch = ''
        for folder in $(find benches crates examples tests -name Cargo.toml -printf '%h\n'); do
          [ -d $folder/src ] || { mkdir $folder/src && touch $folder/src/{lib,main}.rs; }
        done
      '';
    };
}
