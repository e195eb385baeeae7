# Activates an environment in the conda shell.
{ callPackage, runner }: callPackage ./in-fhs.nix { } "conda" runner { } [ "${./inside-conda.sh}" ]
