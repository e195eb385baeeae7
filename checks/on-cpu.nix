# The typed launches' tests and every example, on the CPU executor.
{ gpuBundle, runCommand }:
runCommand "on-cpu" { } ''
  for tests in typed/ example/; do ${gpuBundle}/run --cpu $tests; done | tee $out
''
