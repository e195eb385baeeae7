# A folder with a libcuda.so.1 that behaves as RIGHT, WRONG, IDLE or NO_DEVICE.
{ runCommandCC }:
behaviour:
runCommandCC "fake-driver-${behaviour}" { } ''
  mkdir $out
  $CC -shared -fPIC -D${behaviour} -Wl,-soname,libcuda.so.1 -o $out/libcuda.so.1 ${./libcuda.c}
''
