name: check

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  # The tests run on the CPU here, and the GPU check says that it skipped.
  plain:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: cachix/install-nix-action@v31
      - run: nix flake check --print-build-logs

  # Set up a machine as Warpkiln's docs/nix-gpu.md says, label it `gpu`, and set the repository variable GPU_RUNNER to
  # `true`. Pull requests do not run here, since anyone can open one.
  gpu:
    if: vars.GPU_RUNNER == 'true' && github.event_name == 'push'
    runs-on: [self-hosted, gpu]
    steps:
      - uses: actions/checkout@v4
      - run: nix flake check --print-build-logs
      - name: Fail if the GPU check skipped
        run: grep '^ran on' "$(nix build --no-link --print-out-paths ".#checks.$(uname -m)-linux.gpu")"
