# Shell code that gives a project Warpkiln's crates from this flake, in the `.warpkiln` folder that its
# Cargo.toml names.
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
  inProject = pattern: file: command: ''
    (
      until grep -qs ${lib.escapeShellArg pattern} ${file}; do
        [ "$PWD" != / ] || exit 0
        cd ..
      done
      ${command}
    )
  '';
  # Projects from the first release's template include this file instead.
  withPatch =
    command:
    inProject "warpkiln.toml" ".cargo/config.toml" "ln -sfn ${patch} .cargo/warpkiln.toml"
    + inProject "[\"']\\.warpkiln/crates/" "Cargo.toml" command;
in
{
  forBuild = withPatch "rm -rf .warpkiln && ln -s ${crates} .warpkiln";

  # A copy, since cargo goes by timestamps and every store file has the same one. It also outlives garbage
  # collection. A folder that Nix did not make is the project's own, and stays.
  forShell = withPatch ''
    if [ ! -e .warpkiln ] || grep -qsvx ${crates} .warpkiln/.from-nix; then
      new=$(mktemp -d .warpkiln.XXXXXX)
      cp -r --no-preserve=mode ${crates}/. "$new"
      echo '*' > "$new/.gitignore"
      echo ${crates} > "$new/.from-nix"
      rm -rf .warpkiln && mv -T "$new" .warpkiln
    fi
  '';
}
