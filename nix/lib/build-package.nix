# A host crate whose build.rs compiles kernels.
{
  autoAddDriverRunpath,
  buildDependencies,
  craneLib,
}:
arguments:
craneLib.buildPackage (
  {
    strictDeps = true;
    cargoArtifacts = buildDependencies arguments;
  }
  // removeAttrs arguments [ "kernelCrates" ]
  // {
    nativeBuildInputs = arguments.nativeBuildInputs or [ ] ++ [ autoAddDriverRunpath ];
  }
)
