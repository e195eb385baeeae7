# The unit, codegen, UI and builder tests. The `ptxas` check already builds each example for each architecture.
{
  cargoArguments,
  craneLib,
  examples,
}:
let
  skips = toString (map (name: "--skip ${name}/sm_") examples.names);
in
craneLib.cargoTest (
  cargoArguments
  // {
    cargoTestExtraArgs = "${cargoArguments.testedPackages} --no-fail-fast -- ${skips}";
  }
)
