# A host crate with kernels.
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
