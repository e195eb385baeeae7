"""Launches the Rust saxpy kernel from CuPy. The argument is its PTX file."""

import sys

import cupy
import numpy

LENGTH = 1 << 20


def main(ptx: str) -> None:
    saxpy = cupy.RawModule(path=ptx).get_function("saxpy")
    a = numpy.float32(2.5)
    x, y = numpy.random.default_rng(1).random((2, LENGTH), dtype=numpy.float32)
    x_gpu, y_gpu = cupy.asarray(x), cupy.asarray(y)

    # Rust's `x: &[f32]` is two arguments: a pointer, and a 64-bit length.
    length = numpy.uint64(LENGTH)
    saxpy((256,), (256,), (a, x_gpu, length, y_gpu, length))

    numpy.testing.assert_allclose(y_gpu.get(), a * x + y, rtol=1e-6)
    print(f"saxpy from Python: {LENGTH} results match NumPy's")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: saxpy.py FILE.ptx")
    main(sys.argv[1])
