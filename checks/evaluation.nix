# What `mkLib` does during evaluation. Nothing is built.
{
  lib,
  emptyFile,
  flake,
  pkgs,
  runCommand,
}:
let
  inherit (flake.lib) mkLib;
  kiln = mkLib pkgs;
  withConfig =
    config:
    mkLib (
      import pkgs.path {
        inherit (pkgs.stdenv.hostPlatform) system;
        inherit config;
      }
    );
  src = ../templates/default;
  evaluates = derivation: (builtins.tryEval derivation.drvPath).success;
  builds = kiln: evaluates (kiln.buildPackage { inherit src; });
  unbuildable = runCommand "must-not-be-built" { } "false";
  older = kiln.override { cudaPackages = lib.head (lib.attrValues kiln.cudaSets); };
  cross =
    mkLib
      pkgs.pkgsCross.${if pkgs.stdenv.hostPlatform.isx86_64 then "aarch64-multiplatform" else "gnu64"};

  claims = {
    "a caller who has not allowed the licence is refused" =
      !builds (withConfig {
        allowUnfree = false;
      });
    "config.cudaCapabilities gives the architectures" =
      (withConfig {
        cudaCapabilities = [
          "9.0a"
          "8.6"
        ];
      }).checked.targets == [
        "sm_90a"
        "sm_86"
      ];
    "a program's PTX suits every architecture" =
      (kiln.override {
        architectures = [
          "sm_100a"
          "sm_90a"
        ];
      }).checked.common == "sm_90";
    "an unknown architecture is refused" = !builds (kiln.override { architectures = [ "sm_99" ]; });
    "an architecture that CUDA has dropped is refused" =
      !builds (kiln.override { architectures = [ "sm_61" ]; });
    "an older CUDA has that architecture" = builds (older.override { architectures = [ "sm_61" ]; });
    "a CUDA that is too old is refused" =
      !builds (
        kiln.override {
          cudaPackages = kiln.cudaPackages // {
            cudaMajorMinorVersion = "12.6";
          };
        }
      );
    "`override` reaches the toolkit" = older.toolkit.version != kiln.toolkit.version;
    "`overrideScope` reaches the functions" =
      !builds (kiln.overrideScope (_: _: { architectures = [ ]; }));
    "a derivation as `src` is not built" = evaluates (
      kiln.buildPackage {
        src = unbuildable;
        cargoLock = src + "/Cargo.lock";
      }
    );
    "`cargoLock` is what is vendored" =
      (kiln.buildPackage {
        inherit src;
        cargoLock = ../Cargo.lock;
      }).cargoVendorDir.drvPath != (kiln.buildPackage { inherit src; }).cargoVendorDir.drvPath;
    "a cross build takes the build machine's tools" =
      builds cross
      && lib.all (tool: tool.stdenv.hostPlatform.system == pkgs.stdenv.buildPlatform.system) [
        cross.checked.nvcc
        cross.deviceSysroot
        cross.toolchain
        cross.warpkiln-unwrapped
      ];
  };
  broken = lib.attrNames (lib.filterAttrs (_: holds: !holds) claims);
in
lib.throwIf (broken != [ ]) "these do not hold:\n${lib.concatLines broken}" emptyFile
