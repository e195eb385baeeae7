# A shell for a project that uses Warpkiln, with the built program and device sysroot.
{
  baseShell,
  buildSettings,
  linkCrates,
  warpkiln-unwrapped,
}:
arguments:
baseShell (
  arguments
  // {
    packages = [ warpkiln-unwrapped ] ++ arguments.packages or [ ];
    env = buildSettings // arguments.env or { };
    shellHook = linkCrates.forShell + arguments.shellHook or "";
  }
)
