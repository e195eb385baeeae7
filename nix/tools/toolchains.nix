rust-bin: pins:
builtins.mapAttrs
  (
    _: release:
    release.minimal.override {
      extensions = [
        "rust-src"
        "rust-analyzer"
        "clippy"
        "rustfmt"
      ];
    }
  )
  {
    nightly = rust-bin.nightly.${pins.rust.nightly};
    stable = rust-bin.stable.${pins.rust.stable};
  }
