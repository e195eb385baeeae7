# A check that runs a script inside an FHS shell. A sandbox that denies user namespaces is a skip.
{ lib, runCommand }:
name: runner: environment: script:
runCommand name environment ''
  export HOME=$TMPDIR
  if ${lib.getExe runner} true 2>&1 | grep 'needs user namespaces'; then
    echo skipped > $out
    echo '@nix {"action": "msg", "level": 0, "msg": "warning: the check `${name}` was skipped: the sandbox denies user namespaces"}' >&2
  else
    ${lib.getExe runner} bash ${lib.escapeShellArgs script}
    echo ran | tee $out
  fi
''
