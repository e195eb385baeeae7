# The layout of `cargo xtask gpu-bundle`. Copies, since `run` looks beside its own file.
{
  lib,
  examples,
  runCommand,
  testModules,
  testPrograms,
}:
runCommand "warpkiln-gpu-bundle" { } ''
  install -D ${lib.getExe examples.programs.test-runner} $out/run
  mkdir $out/modules && cp ${testModules}/*.{module,ptx,answers} $out/modules
  install -D -t $out/examples ${
    toString (map (name: lib.getExe examples.programs.${name}) examples.names)
  } ${testPrograms}/bin/*
''
