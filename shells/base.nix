# What every ordinary shell has. Only the driver's own libraries go on the library path, so the host's
# programs keep working.
{
  lib,
  addDriverRunpath,
  driverEnv,
  mkShell,
  toolchain,
  toolkit,
}:
arguments:
mkShell (
  arguments
  // {
    packages = [
      toolchain
      toolkit
    ]
    ++ arguments.packages or [ ];
    env = {
      WARPKILN_TOOLKIT = "${toolkit}";
      RUST_SRC_PATH = "${toolchain}/lib/rustlib/src/rust/library";
    }
    // arguments.env or { };
    shellHook = ''
      export NIX_LDFLAGS="-rpath ${addDriverRunpath.driverLink}/lib $NIX_LDFLAGS"
      eval "$(${lib.getExe driverEnv} shell)"
    ''
    + arguments.shellHook or "";
  }
)
