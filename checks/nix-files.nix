lib:
lib.fileset.toSource {
  root = ../.;
  fileset = lib.fileset.fileFilter (file: file.hasExt "nix") ../.;
}
