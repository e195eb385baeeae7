# A program's image holds little else, and runs once a driver is put where NVIDIA's container toolkit puts it.
{
  bubblewrap,
  buildImage,
  callPackage,
  examples,
  jq,
  runCommand,
  stdenv,
}:
let
  image = buildImage { package = examples.programs.vecadd; };
  driver = callPackage ./fake-driver { } "RIGHT";
in
runCommand "image"
  {
    nativeBuildInputs = [
      bubblewrap
      jq
    ];
  }
  ''
    mkdir root && tar -xf ${image}
    for layer in $(jq -r '.[0].Layers[]' manifest.json); do tar -xf $layer -C root; done
    if ls root/nix/store | grep -E 'cuda|rust|toolkit'; then exit 1; fi

    config() { jq -r ".config.$1[]" "$(jq -r '.[0].Config' manifest.json)"; }
    start() { env -i $(config Env) "$(type -P bwrap)" --bind root / "$@" $(config Entrypoint); }
    if ! bwrap --dev-bind / / true; then
      echo skipped > $out
      echo '@nix {"action": "msg", "level": 0, "msg": "warning: the check `image` did not start its image: the sandbox denies user namespaces"}' >&2
      exit
    fi
    if start 2> said; then exit 1; fi
    grep 'found no NVIDIA driver' said
    for folder in /usr/lib64 /usr/lib/${stdenv.hostPlatform.uname.processor}-linux-gnu; do
      start --ro-bind ${driver}/libcuda.so.1 $folder/libcuda.so.1 2>&1 | grep 'are right, on GPU 0 (Fake GPU'
    done
    echo ran > $out
  ''
