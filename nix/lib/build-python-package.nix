# A Python package that maturin builds from a crate with kernels. Its tests run on the CPU.
{
  lib,
  autoAddDriverRunpath,
  craneLib,
  python3Packages,
  rustPlatform,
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
  }
  // removeAttrs arguments [ "pythonPackages" ]
  // {
    nativeBuildInputs = arguments.nativeBuildInputs or [ ] ++ [
      autoAddDriverRunpath
      craneLib.configureCargoCommonVarsHook
      craneLib.configureCargoVendoredDepsHook
      rustPlatform.maturinBuildHook
      setupHook
    ];
    nativeCheckInputs = arguments.nativeCheckInputs or [ ] ++ [ pythonPackages.pytestCheckHook ];
  }
)
