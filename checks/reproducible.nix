# The examples again, from another folder and with nothing built ahead, give the same bytes.
{
  craneLib,
  crateArguments,
  examples,
  ptx-examples,
  workspace,
}:
craneLib.mkCargoDerivation (
  crateArguments.common (
    workspace.only (
      workspace.crates.device ++ map (name: ../examples + "/${name}/kernels") examples.names
    )
  )
  // {
    pname = "warpkiln-reproducible";
    cargoArtifacts = null;
    doInstallCargoArtifacts = false;
    buildPhaseCargoCommand = ''
      cp -r . "../another földer" && cd "../another földer"
      for name in ${toString examples.names}; do
        warpkiln build --manifest-path examples/$name/kernels/Cargo.toml --out $name.ptx
        cmp $name.ptx ${ptx-examples}/$name.ptx
      done
    '';
  }
)
