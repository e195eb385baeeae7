mkScope: final: _:
let
  scope = mkScope final;
in
{
  inherit (scope) warpkiln;
  warpkilnLib = import ./lib scope;
}
