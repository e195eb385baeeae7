# Every differential case, with its NVVM IR run by LLVM's JIT.
{
  lib,
  examples,
  runCommand,
  testModules,
  toolchain,
}:
runCommand "differential" { nativeBuildInputs = [ toolchain ]; } ''
  ${lib.getExe examples.programs.test-runner} --jit --modules ${testModules} | tee $out | grep -v '^ok '
''
