# The unit and compile tests. The `ptxas` check does the work of those named for an architecture.
{ cargoArguments, craneLib }:
craneLib.cargoTest (
  cargoArguments
  // {
    cargoTestExtraArgs = "${cargoArguments.testedPackages} --no-fail-fast -- --skip /sm_";
  }
)
