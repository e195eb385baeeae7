# Every example and GPU test, for this revision of the flake.
scope: flake: strict:
scope.gpuCheck {
  name = "warpkiln-gpu-check";
  command = [ "${scope.gpuBundle}/run" ];
  revision = flake.rev or flake.narHash;
  inherit strict;
}
