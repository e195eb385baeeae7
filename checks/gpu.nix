scope: flake: import ../nix/repository-gpu-check.nix scope flake false
