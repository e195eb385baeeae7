# The tests whose kernels are compiled into them, as bin/tests-of-NAME. The runner starts each as it does an example.
{
  buildPackage,
  buildPackages,
  examples,
  workspace,
}:
buildPackage (
  workspace.only (
    workspace.crates.libraries
    ++ [
      ../../tests/algorithms
      ../../tests/closures
      ../../tests/closures/tests
    ]
  )
  // {
    pname = "warpkiln-test-programs";
    cargoArtifacts = examples.hostDependencies;
    nativeBuildInputs = [ buildPackages.jq ];
    doCheck = false;
    doNotPostBuildInstallCargoBinaries = true;
    buildPhaseCargoCommand = ''
      build() {
        cargoWithProfile test --locked --no-run --message-format json-render-diagnostics --package test-$1 $2 > built.json
        install -D "$(jq --raw-output '.executable // empty' built.json)" programs/tests-of-$1
      }
      build algorithms --lib
      build closures --test=launches
    '';
    installPhaseCommand = "install -D -t $out/bin programs/*";
  }
)
