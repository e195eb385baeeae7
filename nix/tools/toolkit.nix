# The three files that Warpkiln compiles with. Links, so that the unfree files stay in NVIDIA's
# package; and not that package itself, whose set-up hook would change every build.
{ checked, runCommand }:
runCommand "warpkiln-toolkit-${checked.nvcc.version}" { inherit (checked.nvcc) version; } ''
  for file in nvvm/lib/libnvvm.so nvvm/libdevice/libdevice.10.bc bin/ptxas; do
    mkdir -p "$out/$(dirname $file)"
    ln -s "$(realpath -e ${checked.nvcc}/$file)" "$out/$file"
  done
''
