# The variables of an FHS shell.
{
  lib,
  addDriverRunpath,
  buildSettings,
  cuda,
  stdenv,
}:
let
  driver = addDriverRunpath.driverLink;
  prepend =
    name: folders: ''export ${name}="${lib.concatStringsSep ":" folders}''${${name}:+:''$${name}}"'';
in
''
  ${lib.concatLines (
    lib.mapAttrsToList (name: value: "export ${name}=${lib.escapeShellArg value}") buildSettings
  )}
  export CUDA_PATH=/usr/local/cuda CUDA_HOME=/usr/local/cuda
  # Not the store's: nvcc links from the stub folder beside wherever it was started.
  ${prepend "PATH" [ "/usr/local/cuda/bin" ]}
  export PATH="$PATH:${driver}/bin:/run/current-system/sw/bin"
  ${prepend "CPATH" [ "${cuda}/include" ]}

  # For linking only. Nix's linker wrapper puts every store folder that it links from in the RUNPATH, so
  # the stub's is named through /usr.
  ${prepend "LIBRARY_PATH" [
    "${cuda}/lib"
    "/usr/local/cuda/lib/stubs"
  ]}
  export NIX_LDFLAGS="-rpath ${driver}/lib $NIX_LDFLAGS"

  # The driver alone. Anything else here would win over the copy in a wheel or a conda environment.
  ${prepend "LD_LIBRARY_PATH" [ "${driver}/lib" ]}
  export NIX_LD=${stdenv.cc.bintools.dynamicLinker}
  export NIX_LD_LIBRARY_PATH=${driver}/lib:/usr/lib
  ${prepend "XDG_DATA_DIRS" [ "${driver}/share" ]}
  export XDG_CONFIG_DIRS="${driver}/etc/xdg:''${XDG_CONFIG_DIRS:-/etc/xdg}"
''
