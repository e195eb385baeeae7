scope:
let
  app = description: program: {
    type = "app";
    inherit program;
    meta = { inherit description; };
  };
  example = name: {
    inherit name;
    value = app "The ${name} example" "${scope.examples.programs.${name}}/bin/${name}";
  };
  fhs =
    name: shell:
    app "A command, or bash, in the FHS shell for ${name}" "${shell.runner}/bin/${shell.runner.name}";
in
builtins.listToAttrs (map example scope.examples.names)
// builtins.mapAttrs fhs { inherit (import ../../shells scope) pixi conda; }
// {
  gpu-check = app "Every example and GPU test; fails without a GPU" "${scope.checkOnGpu.program}";
}
