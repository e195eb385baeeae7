# Every differential case, with its NVVM IR on the CPU.
{
  lib,
  examples,
  runCommand,
  testModules,
  toolchain,
}:
runCommand "differential" { nativeBuildInputs = [ toolchain ]; } ''
  ${lib.getExe examples.programs.gpu-tests} --cpu --modules ${testModules} | tee $out | grep -v '^ok '
''
