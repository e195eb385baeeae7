# The small program through which shells find the driver. A shell must open even while this crate is
# being edited, so a failed build gives a script that says so.
{
  toolsCraneLib,
  runtimeShell,
  workspace,
}:
toolsCraneLib.mkCargoDerivation (
  workspace.only [ ../../crates/warpkiln-driver ]
  // {
    pname = "warpkiln-driver-env";
    cargoArtifacts = null;
    doInstallCargoArtifacts = false;
    buildPhaseCargoCommand = "cargo build --release --locked --package warpkiln-driver || true";
    installPhaseCommand = ''
      install -D target/release/$pname $out/bin/$pname || {
        printf '%s\n' '#!${runtimeShell}' \
          'echo "warpkiln: crates/warpkiln-driver does not compile, so this shell has no driver links" >&2' |
          install -D /dev/stdin $out/bin/$pname
      }
    '';
    meta.mainProgram = "warpkiln-driver-env";
  }
)
