# The typed launches' tests, the device library's, and every example, on the CPU executor.
{ gpuBundle, runCommand }:
runCommand "on-cpu" { } ''
  ${gpuBundle}/run --cpu | tee $out
''
