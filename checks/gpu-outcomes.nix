# GPU checks skip, pass and fail when they should, shown with fake drivers under real programs.
{
  callPackage,
  examples,
  gpuCheck,
  runCommand,
  template,
  testers,
  writeShellScript,
}:
let
  withDriver =
    behaviour: check:
    check.overrideAttrs {
      name = "fake-gpu-${behaviour}";
      requiredSystemFeatures = [ ];
      WARPKILN_LIBCUDA = callPackage ./fake-driver { } behaviour;
    };
  vecadd = arguments: gpuCheck ({ command = examples.programs.vecadd; } // arguments);
  onCpu = writeShellScript "on-cpu" "WARPKILN_DEVICE=cpu exec ${examples.programs.vecadd}/bin/vecadd";
  failure =
    behaviour: check: "${testers.testBuildFailure (withDriver behaviour check)}/testBuildFailure.log";
in
runCommand "gpu-outcomes" { } ''
  grep '^ran on Fake GPU' ${withDriver "RIGHT" (vecadd { })}
  grep '^ran on Fake GPU' ${
    withDriver "RIGHT" (vecadd {
      strict = true;
      requireLaunch = true;
    })
  }
  grep 'element 77 is' ${failure "WRONG" (vecadd { })}
  grep 'a GPU is required' ${
    failure "NO_DEVICE" (vecadd {
      strict = true;
    })
  }
  grep 'launched no kernel' ${
    failure "RIGHT" (vecadd {
      command = [ onCpu ];
      requireLaunch = true;
    })
  }
  grep 'test squares_each_number ... FAILED' ${failure "IDLE" template.checks.gpu}
  touch $out
''
