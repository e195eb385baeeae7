# Building each module assembles it for every architecture. This checks that none was left out.
{
  lib,
  architectures,
  examples,
  runCommand,
}:
runCommand "ptxas" { } ''
  ${lib.concatLines (
    lib.mapAttrsToList (name: module: ''
      grep -q '^\.visible \.entry' ${module}/${name}.ptx
      for architecture in ${toString architectures}; do
        grep -qa -- "-arch $architecture" ${module}/${name}.$architecture.cubin
      done
    '') examples.kernels
  )}
  touch $out
''
