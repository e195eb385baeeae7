# `gpuCheck` skips, passes and fails when it should, shown with a fake driver under a real example.
{
  callPackage,
  examples,
  gpuCheck,
  runCommand,
  testers,
}:
let
  withDriver =
    behaviour: strict:
    gpuCheck {
      name = "fake-gpu-${behaviour}";
      command = examples.programs.vecadd;
      inherit strict;
      requiredSystemFeatures = [ ];
      env.WARPKILN_LIBCUDA = callPackage ./fake-driver { } behaviour;
    };
  logOfFailure = check: "${testers.testBuildFailure check}/testBuildFailure.log";
in
runCommand "gpu-outcomes" { } ''
  grep '^skipped' ${withDriver "NO_DEVICE" false}
  grep '^ran on Fake GPU' ${withDriver "RIGHT" false}
  grep '^ran on Fake GPU' ${withDriver "RIGHT" true}
  grep 'element 77 is' ${logOfFailure (withDriver "WRONG" false)}
  grep 'a GPU is required' ${logOfFailure (withDriver "NO_DEVICE" true)}
  touch $out
''
