# Sets a NixOS machine up to run GPU checks inside the Nix sandbox.
{ config, lib, ... }:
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

    # The plain form asks for nothing, so every build sees the GPU. Nix adds the driver's closure.
    # `?` keeps other builds working while a device is missing.
    nix.settings.extra-sandbox-paths = [
      "/run/opengl-driver=${config.hardware.nvidia.package}"
      "/dev/nvidiactl?"
      "/dev/nvidia-uvm?"
      "/dev/nvidia-uvm-tools?"
    ]
    ++ map (gpu: "/dev/nvidia${toString gpu}?") cfg.gpus;

    # CUDA would load this on first use, which it cannot do from inside a sandbox.
    boot.kernelModules = [ "nvidia_uvm" ];
  };
}
