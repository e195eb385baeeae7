# Every output of the template builds, and its program has machine code for each architecture.
{
  lib,
  architectures,
  runCommand,
  template,
}:
runCommand "template"
  {
    outputsOfTemplate = lib.concatMap lib.attrValues [
      template.packages
      template.checks
      template.devShells
    ];
  }
  ''
    for architecture in ${toString architectures}; do
      grep -qa -- "-arch $architecture" ${lib.getExe template.packages.default}
    done
    touch $out
  ''
