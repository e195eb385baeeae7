# The caller's choices, each of which fails during evaluation if no build could use it.
{
  lib,
  architectures,
  buildPackages,
  cudaPackages,
  pins,
  stdenv,
}:
let
  release = cudaPackages.cudaMajorMinorVersion;
  releases = lib.sort lib.versionOlder (lib.attrNames pins.cuda.releases);
  isWithin =
    {
      from ? "0",
      until ? release,
      ...
    }:
    lib.versionAtLeast release from && lib.versionAtLeast until release;

  # A cross set's own nvcc is for the machine that the result runs on.
  inherit
    (
      if stdenv.buildPlatform == stdenv.hostPlatform then
        cudaPackages
      else
        buildPackages."cudaPackages_${lib.replaceStrings [ "." ] [ "_" ] release}"
    )
    cuda_nvcc
    ;

  namesIn = groups: map (name: "sm_${name}") (lib.concatMap (group: group.names) groups);
  supported = namesIn (lib.filter isWithin pins.cuda.architectures);
  normalise = name: "sm_" + lib.removePrefix "sm_" (lib.removePrefix "compute_" (toString name));
  unsupported = lib.filter (name: !lib.elem (normalise name) supported) architectures;
  plain = name: lib.removeSuffix "a" (lib.removeSuffix "f" name);
in
rec {
  nvcc =
    lib.throwIfNot
      (isWithin {
        from = lib.head releases;
        until = lib.last releases;
      })
      "warpkiln: `cudaPackages` is CUDA ${release}; choose a release from ${lib.head releases} to ${lib.last releases}"
      lib.throwIf
      (cuda_nvcc.meta.unfree or false && !cuda_nvcc.meta.available or true)
      ''
        warpkiln: NVIDIA's compiler is unfree, and this nixpkgs does not allow it.
        If you accept https://docs.nvidia.com/cuda/eula/, allow that one licence:
          import nixpkgs { inherit system; config.allowUnfreePredicate = warpkiln.lib.isCuda; }
      ''
      cuda_nvcc;

  targets =
    lib.throwIf (!lib.isList architectures || architectures == [ ])
      ''warpkiln: `architectures` must be a list of at least one, such as [ "sm_75" ]''
      lib.throwIf
      (unsupported != [ ])
      ''
        warpkiln: CUDA ${release} cannot compile for ${toString unsupported}.
        Choose another `cudaPackages`, or set `architectures` or `config.cudaCapabilities` to some of:
          ${toString (lib.naturalSort supported)}
      ''
      (lib.unique (map normalise architectures));

  # The newest architecture whose PTX can become machine code for every target.
  common =
    if lib.length targets == 1 then
      lib.head targets
    else
      lib.head (lib.naturalSort (map plain targets));
}
