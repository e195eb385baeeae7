# The shell for working on Warpkiln itself. It needs nothing in the workspace to compile.
{
  baseShell,
  deadnix,
  nixfmt-rs,
  python3,
  statix,
  writeShellScriptBin,
}:
let
  findCheckout = ''
    until [ -e "$checkout/crates/warpkiln-cli/Cargo.toml" ] || [ -z "$checkout" ]; do checkout=''${checkout%/*}; done
  '';
  warpkiln = writeShellScriptBin "warpkiln" ''
    checkout=$PWD
    ${findCheckout}
    checkout=''${checkout:-''${WARPKILN_CHECKOUT:?is not set, and this folder is not in a Warpkiln checkout}}
    exec cargo run --quiet --manifest-path "$checkout/Cargo.toml" --package warpkiln-cli -- "$@"
  '';
in
baseShell {
  name = "warpkiln";
  packages = [
    warpkiln
    nixfmt-rs
    python3
    statix
    deadnix
  ];
  # So that `warpkiln` still works after leaving the checkout.
  shellHook = ''
    WARPKILN_CHECKOUT=$(
      checkout=$PWD
      ${findCheckout}
      echo "$checkout"
    )
    export WARPKILN_CHECKOUT
  '';
}
