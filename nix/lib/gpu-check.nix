# Runs a command if the sandbox shows a GPU. The log and the output file say "ran" or "skipped".
{
  lib,
  jq,
  runCommand,
  warpkiln-unwrapped,
}:
{
  # A package, for its main program, or a list of a program and its arguments.
  command,
  name ? "gpu-check",
  # Ask for a builder with the `cuda` feature, and fail without a GPU.
  strict ? false,
  # Fail unless the command launches a kernel on the GPU through the `warpkiln` crate.
  requireLaunch ? false,
  # A new value runs the check again, although nothing that it runs has changed.
  revision ? "",
  ...
}@arguments:
let
  flags = lib.optional strict "--require-gpu" ++ lib.optional requireLaunch "--require-launch";
  check =
    # `warpkiln gpu-runner` knows these results by the end of their names.
    runCommand "${name}${lib.optionalString strict "-strict"}.gpu-result"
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
          "requireLaunch"
          "strict"
        ]
      )
      # Nix shows a message in this form even without `-L`.
      ''
        HOME=$TMPDIR ${lib.getExe warpkiln-unwrapped} gpu-check --record $out ${toString flags} \
          -- ${lib.escapeShellArgs (if lib.isList command then command else [ (lib.getExe command) ])}
        ${lib.getExe jq} --raw-input --raw-output --arg name ${lib.escapeShellArg name} \
          'select(startswith("skipped")) | "@nix \({action: "msg", level: 0, msg: "warning: \($name) ran no kernel; it was \(.)"})"' $out >&2
      '';
in
# A result that is already in the store prints nothing, so evaluation must speak for it.
check
// lib.optionalAttrs (!strict) {
  drvPath = builtins.trace "${name} passes by skipping where there is no GPU, except on a GPU runner; its output file says which it did" check.drvPath;
}
