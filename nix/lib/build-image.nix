# A container image of one program. It has no driver: NVIDIA's container toolkit mounts the host's.
{
  lib,
  addDriverRunpath,
  dockerTools,
  stdenv,
}:
{
  package,
  name ? lib.toLower (lib.getName package),
  ...
}@arguments:
let
  # Where the toolkit puts the driver depends on the host. Nix's loader searches none of these, and
  # libraries such as cuBLAS ask it for the driver by name.
  driverFolders = [
    "${addDriverRunpath.driverLink}/lib"
    "/usr/local/nvidia/lib64"
    "/usr/local/nvidia/lib"
    "/usr/lib/${stdenv.hostPlatform.uname.processor}-linux-gnu"
    "/usr/lib64"
    "/usr/lib"
  ];
  environment = [
    "NVIDIA_VISIBLE_DEVICES=all"
    "NVIDIA_DRIVER_CAPABILITIES=compute,utility"
    "LD_LIBRARY_PATH=${lib.concatStringsSep ":" driverFolders}"
    # A container that was given no GPU should say so, and not crawl along on the CPU.
    "WARPKILN_DEVICE=gpu"
  ];
  given = arguments.config.Env or [ ];
  nameOf = setting: lib.head (lib.splitString "=" setting);
in
dockerTools.buildLayeredImage (
  {
    inherit name;
    tag = "latest";
  }
  // removeAttrs arguments [ "package" ]
  // {
    config = {
      Entrypoint = [ (lib.getExe package) ];
    }
    // arguments.config or { }
    // {
      Env = lib.filter (setting: !lib.elem (nameOf setting) (map nameOf given)) environment ++ given;
    };
    # The toolkit writes /etc/ld.so.cache.
    extraCommands = "mkdir -p etc && mkdir -p -m 1777 tmp\n" + arguments.extraCommands or "";
  }
)
