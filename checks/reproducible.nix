# The examples' kernel crates again, from another folder and with nothing built ahead, give the same bytes.
{
  craneLib,
  examples,
  ptx-examples,
  warpkiln-unwrapped,
  workspace,
}:
craneLib.mkCargoDerivation (
  workspace.only (
    workspace.crates.device ++ map (name: ../examples + "/${name}/kernels") examples.withKernelCrates
  )
  // {
    pname = "warpkiln-reproducible";
    nativeBuildInputs = [ warpkiln-unwrapped ];
    cargoArtifacts = null;
    doInstallCargoArtifacts = false;
    buildPhaseCargoCommand = ''
      cp -r . "../another földer" && cd "../another földer"
      for name in ${toString examples.withKernelCrates}; do
        warpkiln build --manifest-path examples/$name/kernels/Cargo.toml --out $name.ptx
        cmp $name.ptx ${ptx-examples}/$name.ptx
      done
    '';
  }
)
