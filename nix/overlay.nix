mkScope: final: _:
let
  scope = mkScope final;
in
{
  # The scope's copy is for the build machine.
  warpkiln = scope.warpkiln.overrideAttrs (old: {
    meta = old.meta // {
      broken = final.stdenv.buildPlatform != final.stdenv.hostPlatform;
    };
  });
  warpkilnLib = import ./lib scope;
}
