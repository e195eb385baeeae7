# An `allowUnfreePredicate` that allows the CUDA licence and no other.
lib: package:
lib.all (licence: licence.free or true || licence.shortName or "" == "CUDA EULA") (
  lib.toList package.meta.license
)
