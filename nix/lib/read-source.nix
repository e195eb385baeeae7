# Looks into a source without copying it to the store, which `nix flake check --no-build` forbids. A source
# that must be built first shows no files, since reading it would build it during evaluation.
lib: src:
let
  root = src.origSrc or src;
  keeps = src.filter or (_: _: true);
  below =
    folder:
    lib.concatLists (
      lib.mapAttrsToList (
        name: type:
        let
          entry = folder + "/${name}";
        in
        if name == "target" || name == ".warpkiln" || !keeps (toString root + entry) type then
          [ ]
        else if type == "directory" then
          below entry
        else
          [ ".${entry}" ]
      ) (builtins.readDir (root + folder))
    );
in
rec {
  isBuilt = lib.any (use: use ? outputs) (lib.attrValues (builtins.getContext (toString root)));
  # Each starts with "./".
  files = lib.optionals (!isBuilt) (below "");
  foldersWith = name: map dirOf (lib.filter (file: baseNameOf file == name) files);
  path = relative: root + "/${relative}";
}
