# The variables that point a build script, or `warpkiln`, at the store.
lib: scope: {
  WARPKILN_TOOLKIT = scope.toolkit;
  WARPKILN_SYSROOT = scope.deviceSysroot;
  WARPKILN_ARCH =
    assert lib.assertMsg (
      scope.architectures != [ ]
    ) "warpkiln: `architectures` needs at least one, such as \"sm_75\"";
    lib.head scope.architectures;
}
