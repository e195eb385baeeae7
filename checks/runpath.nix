# Every host program has the driver's folder in its RUNPATH and no stub folder, and needs neither
# libcuda nor a driver package. So has a program linked in the dev shell. The cuBLAS example brings its library.
{
  lib,
  addDriverRunpath,
  baseShell,
  closureInfo,
  examples,
  patchelf,
  warpkiln-unwrapped,
}:
let
  cublas = lib.getExe examples.programs.cublas;
  programs = map lib.getExe (lib.attrValues examples.programs ++ [ warpkiln-unwrapped ]);
in
(baseShell { name = "runpath"; }).overrideAttrs (shell: {
  nativeBuildInputs = shell.nativeBuildInputs ++ [ patchelf ];
  buildPhase = ''
    # As `nix develop` does. The linker wrapper would drop a RUNPATH outside the store.
    unset NIX_ENFORCE_PURITY
    runHook shellHook
    echo 'fn main() {}' | rustc -o from-shell -
    for program in from-shell ${toString programs}; do
      runpath=$(patchelf --print-rpath $program)
      echo "$program: $runpath"
      [[ :$runpath: == *:${addDriverRunpath.driverLink}/lib:* && $runpath != *stubs* ]] || exit 1
      [[ $(patchelf --print-needed $program) != *libcuda* ]] || exit 1
    done
    if grep -E 'nvidia|cuda' ${
      closureInfo { rootPaths = lib.remove cublas programs; }
    }/store-paths; then exit 1; fi
    grep libcublas ${closureInfo { rootPaths = [ cublas ]; }}/store-paths
    touch $out
  '';
})
