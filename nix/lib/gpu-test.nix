# A project's `cargo test`, built on any machine and run on a GPU. `tests` is the first half.
{
  lib,
  buildDependencies,
  craneLib,
  gpuCheck,
  buildPackages,
  writeShellScript,
}:
{
  cargoExtraArgs ? "--locked",
  # Which tests cargo builds, such as "--workspace".
  cargoTestExtraArgs ? "",
  # For each test program, such as [ "--include-ignored" ].
  testArgs ? [ ],
  # More arguments for `gpuCheck`.
  check ? { },
  ...
}@arguments:
let
  forCheck = lib.intersectAttrs {
    revision = null;
    strict = null;
  } arguments;
  forCrane = removeAttrs arguments (
    lib.attrNames forCheck
    ++ [
      "check"
      "testArgs"
    ]
  );

  # Tests find their files and programs by paths that cargo compiles in, so the build folder is kept, without
  # what only the compiler needs. `list` has each test program and its package's folder.
  tests = craneLib.mkCargoDerivation (
    {
      strictDeps = true;
      cargoArtifacts = buildDependencies forCrane;
    }
    // removeAttrs forCrane [ "kernelCrates" ]
    // {
      pnameSuffix = "-tests";
      doInstallCargoArtifacts = false;
      # The tests' own files must stay as they are.
      dontFixup = true;
      nativeBuildInputs = arguments.nativeBuildInputs or [ ] ++ [
        craneLib.removeReferencesToRustToolchainHook
        craneLib.removeReferencesToVendoredSourcesHook
        buildPackages.jq
      ];
      buildPhaseCargoCommand = ''
        cargoWithProfile test --no-run --message-format json-render-diagnostics \
          ${cargoExtraArgs} ${cargoTestExtraArgs} > $NIX_BUILD_TOP/built.json
      '';
      installPhaseCommand = ''
        built() { jq --join-output "select(.executable) | $1"' | ltrimstr(env.NIX_BUILD_TOP + "/") + "\u0000"' $NIX_BUILD_TOP/built.json; }
        mkdir -p $out/files
        built 'select(.profile.test) | .executable, (.manifest_path | rtrimstr("/Cargo.toml"))' > $out/list
        target=$(realpath --relative-to $NIX_BUILD_TOP "''${CARGO_TARGET_DIR:-target}")
        pushd $NIX_BUILD_TOP
        tar -c --exclude={"$target",.cargo-home,.warpkiln} "''${sourceRoot%%/*}" | tar -x -C $out/files
        built .executable | xargs -0 -r cp --parents -t $out/files
        popd
      '';
    }
  );

  run = writeShellScript "run-tests" ''
    set -eu
    top=$PWD status=0
    cp -r ${tests}/files/. . && chmod -R u+w .
    while IFS= read -rd "" -u 3 program && IFS= read -rd "" -u 3 folder; do
      echo "Running $program"
      (cd "$folder" && CARGO_MANIFEST_DIR=$PWD exec "$top/$program" "$@") || status=1
    done 3< ${tests}/list
    exit $status
  '';
in
gpuCheck (
  {
    name = "${tests.pname}-on-gpu";
    command = [ run ] ++ testArgs;
    requireLaunch = true;
    passthru = { inherit tests; };
  }
  // forCheck
  // check
)
