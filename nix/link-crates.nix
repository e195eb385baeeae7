# Shell code that gives a project Warpkiln's crates from this flake. The project asks for them by
# including `warpkiln.toml` in its .cargo/config.toml.
#
# A patch with store paths, and not a link to the crates: every store file has the same timestamp,
# so cargo notices a new version only by its path.
{
  lib,
  workspace,
  writeText,
}:
let
  crates = (workspace.only workspace.crates.libraries).src;
  entry = name: "${name} = { path = \"${crates}/crates/${name}\" }\n";
  patch = writeText "warpkiln.toml" ''
    [patch.crates-io]
    ${lib.concatMapStrings entry [
      "find_cuda_helper"
      "warpkiln"
      "warpkiln-build"
      "warpkiln-std"
    ]}
  '';
in
''
  (
    until grep -qs warpkiln.toml .cargo/config.toml || [ "$PWD" = / ]; do cd ..; done
    [ "$PWD" = / ] || ln -sfn ${patch} .cargo/warpkiln.toml
  )
''
