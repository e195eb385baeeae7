# nixpkgs' `micromamba` is a script that starts `.mamba-wrapped`. The program goes by its own file's name, so its
# shell hook then refuses to work. The script also moves environments out of MAMBA_ROOT_PREFIX.
{ mamba-cpp, runCommand }:
runCommand "micromamba-${mamba-cpp.version}" { } ''
  program=${mamba-cpp}/bin/.mamba-wrapped
  [ -e $program ] || program=${mamba-cpp}/bin/mamba
  install -D $program $out/bin/micromamba
''
