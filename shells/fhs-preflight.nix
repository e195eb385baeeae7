# Shell code that explains why bubblewrap cannot start, which its own message does not.
{
  lib,
  bubblewrap,
  coreutils,
}:
''
  if ! said=$(${lib.getExe bubblewrap} --dev-bind / / ${coreutils}/bin/true 2>&1); then
    printf '%s\n' >&2 \
      "error: an FHS shell needs user namespaces, and this machine denies them ($said)" \
      "help: on Ubuntu 24.04 and later, run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0" \
      "      elsewhere, raise the sysctl user.max_user_namespaces" \
      "help: except on NixOS, pixi and conda need no FHS shell: use plain nix develop, or warpkiln exec -- COMMAND"
    exit 1
  fi
''
