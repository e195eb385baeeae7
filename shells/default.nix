scope:
let
  checkoutWith =
    choices:
    (scope.overrideScope (_: _: { linksCpp = true; } // choices)).callPackage ./checkout.nix { };
  releases = builtins.sort (a: b: builtins.compareVersions a b < 0) (
    builtins.attrNames scope.cudaSets
  );
  forRelease = release: {
    name = "cuda-${builtins.replaceStrings [ "." ] [ "_" ] release}";
    value = checkoutWith { cudaPackages = scope.cudaSets.${release}; };
  };
in
builtins.listToAttrs (map forRelease releases)
// {
  default = checkoutWith { };
  cuda-latest = (forRelease (builtins.elemAt releases (builtins.length releases - 1))).value;
  stable = checkoutWith { toolchain = scope.toolchains.stable; };

  pixi = scope.fhsShell {
    name = "pixi-shell";
    targetPkgs = pkgs: [ pkgs.pixi ];
    bashrc = ''eval "$(pixi completion --shell bash)"'';
  };
  conda = scope.fhsShell {
    name = "conda-shell";
    targetPkgs = pkgs: [ (pkgs.callPackage ./micromamba.nix { }) ];
    # The functions are exported so that scripts can activate an environment too.
    profile = ''
      export MAMBA_ROOT_PREFIX="''${MAMBA_ROOT_PREFIX:-$HOME/micromamba}"
      eval "$(micromamba shell hook --shell posix)"
      export -f micromamba $(declare -F | grep -o "__mamba.*")
    '';
    bashrc = ''eval "$(micromamba shell hook --shell bash)"'';
  };
}
