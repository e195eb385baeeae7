# Runs a command if the sandbox shows a GPU. The log and the output file say "ran" or "skipped".
{
  lib,
  runCommand,
  warpkiln-unwrapped,
}:
{
  # A package, for its main program, or a list of a program and its arguments.
  command,
  name ? "gpu-check",
  # Ask for a builder with the `cuda` feature, and fail without a GPU.
  strict ? false,
  # A new value runs the check again, although nothing that it runs has changed.
  revision ? "",
  ...
}@arguments:
runCommand (name + lib.optionalString strict "-strict")
  (
    {
      inherit revision;
      # Another machine's result says nothing about this one.
      allowSubstitutes = false;
      preferLocalBuild = !strict;
      requiredSystemFeatures = lib.optional strict "cuda";
    }
    // removeAttrs arguments [
      "command"
      "name"
      "strict"
    ]
  )
  ''
    HOME=$TMPDIR ${lib.getExe warpkiln-unwrapped} gpu-check --record $out ${lib.optionalString strict "--require-gpu"} \
      -- ${lib.escapeShellArgs (if lib.isList command then command else [ (lib.getExe command) ])}
  ''
