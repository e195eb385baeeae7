# Runs a Python package's tests where the sandbox shows a GPU. One of them must launch a kernel there.
{ gpuCheck }:
{
  package,
  # Such as `python: [ python.cupy ]`.
  frameworks,
  tests ? "${package.src}/tests",
  ...
}@arguments:
let
  python = package.pythonModule.withPackages (
    all:
    [
      package
      all.pytest
    ]
    ++ frameworks all
  );
in
gpuCheck (
  {
    name = "${package.pname}-on-gpu";
    command = [
      python.interpreter
      "-m"
      "pytest"
      "-p"
      "no:cacheprovider"
      tests
    ];
    requireLaunch = true;
  }
  // removeAttrs arguments [
    "package"
    "frameworks"
    "tests"
  ]
)
