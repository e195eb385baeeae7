name: check

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  plain:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: cachix/install-nix-action@v31
      # The FHS check skips itself without these.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: nix flake check --print-build-logs

  # A machine set up as docs/nix-gpu.md says. Pull requests do not run here, since anyone can open one.
  gpu:
    if: github.event_name == 'push'
    runs-on: [self-hosted, gpu]
    steps:
      - uses: actions/checkout@v4
      - run: nix flake check --print-build-logs
      - run: nix build --print-build-logs .#gpu-check-strict
