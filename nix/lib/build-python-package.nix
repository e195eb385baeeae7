# A Python package that maturin builds from a crate with kernels. Its tests run on the CPU.
{
  lib,
  autoAddDriverRunpath,
  craneLib,
  maturin,
  python3Packages,
  setupHook,
}:
{
  src,
  pythonPackages ? python3Packages,
  ...
}@arguments:
let
  inherit (lib.importTOML ((import ./read-source.nix lib src).path "pyproject.toml")) project;
in
pythonPackages.buildPythonPackage (
  {
    pname = project.name;
    inherit (project) version;
    pyproject = true;
    dependencies = [ pythonPackages.numpy ];
    cargoVendorDir = craneLib.vendorCargoDeps arguments;
    # nixpkgs' hook brings a second Rust, and strips the symbols by which the CPU executor finds statics.
    buildPhase = ''
      runHook preBuild
      maturin build --release --offline --compatibility linux --auditwheel skip --out dist
      runHook postBuild
    '';
  }
  // removeAttrs arguments [ "pythonPackages" ]
  // {
    nativeBuildInputs = arguments.nativeBuildInputs or [ ] ++ [
      autoAddDriverRunpath
      craneLib.configureCargoCommonVarsHook
      craneLib.configureCargoVendoredDepsHook
      maturin
      setupHook
    ];
    nativeCheckInputs = arguments.nativeCheckInputs or [ ] ++ [ pythonPackages.pytestCheckHook ];
  }
)
