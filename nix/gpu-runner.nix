# Sets a NixOS machine up to run GPU checks inside the Nix sandbox.
mkScope:
{
  config,
  lib,
  pkgs,
  ...
}:
let
  cfg = config.warpkiln.gpuRunner;
in
{
  options.warpkiln.gpuRunner.gpus = lib.mkOption {
    type = lib.types.listOf lib.types.ints.unsigned;
    default = [ 0 ];
    description = "The N of each /dev/nvidiaN that every sandboxed build may use.";
  };

  config = {
    assertions = [
      {
        assertion =
          lib.elem "nvidia" config.services.xserver.videoDrivers || config.hardware.nvidia.datacenter.enable;
        message = ''warpkiln's gpu-runner needs NVIDIA's driver: set services.xserver.videoDrivers = [ "nvidia" ].'';
      }
    ];

    # The strict form asks for the `cuda` system feature.
    programs.nix-required-mounts = {
      enable = true;
      presets.nvidia-gpu.enable = true;
    };

    nix.settings = {
      # Otherwise another machine's skip could be fetched.
      always-allow-substitutes = false;
      # The plain form asks for nothing, so every build sees the GPU. Nix adds the driver's closure.
      # `?` keeps other builds working while a device is missing.
      extra-sandbox-paths = [
        "/etc/warpkiln-gpu-runner=/dev/null"
        "/run/opengl-driver=${config.hardware.nvidia.package}"
        "/dev/nvidiactl?"
        "/dev/nvidia-uvm?"
        "/dev/nvidia-uvm-tools?"
      ]
      ++ map (gpu: "/dev/nvidia${toString gpu}?") cfg.gpus;
    };

    # With no display, nothing else may load the driver. nixpkgs has `nvidia_uvm` follow it once udev is ready.
    systemd.services.warpkiln-gpu-runner = {
      description = "Start the GPU, and forget earlier GPU checks";
      wantedBy = [ "multi-user.target" ];
      before = [ "nix-daemon.service" ];
      path = [ config.nix.package ];
      serviceConfig = {
        Type = "oneshot";
        RemainAfterExit = true;
        ExecStartPre = [
          "-${pkgs.kmod}/bin/modprobe nvidia"
          "-${config.systemd.package}/bin/udevadm settle"
        ];
        ExecStart = "${lib.getExe (mkScope pkgs).warpkiln-unwrapped} gpu-runner";
      };
    };
  };
}
