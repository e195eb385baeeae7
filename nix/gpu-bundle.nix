# The layout of `cargo xtask gpu-bundle`. Copies, since `run` looks beside its own file.
{
  lib,
  examples,
  runCommand,
}:
runCommand "warpkiln-gpu-bundle" { } ''
  install -D ${lib.getExe examples.programs.gpu-tests} $out/run
  install -D -t $out/examples ${
    toString (map (name: lib.getExe examples.programs.${name}) examples.names)
  }
''
