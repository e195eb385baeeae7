# nixpkgs writes "9.0a" for sm_90a.
pkgs:
let
  capabilities = pkgs.config.cudaCapabilities or [ ];
in
if capabilities == [ ] then
  [
    "sm_75"
    "sm_90"
    "sm_120"
  ]
else
  map (capability: "sm_${builtins.replaceStrings [ "." ] [ "" ] capability}") capabilities
