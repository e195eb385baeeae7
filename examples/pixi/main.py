"""Calls the Rust kernel with the arrays of the library that is named: `numpy` or `cupy`."""

import importlib
import sys

from saxpy import saxpy

LENGTH = 1 << 14


def main(name: str) -> None:
    library = importlib.import_module(name)
    x, y = library.random.default_rng(1).random((2, LENGTH), dtype="float32")
    expected = 2.5 * x + y
    saxpy(2.5, x, y=y)
    library.testing.assert_array_equal(y, expected)
    print(f"saxpy from Python: {LENGTH} results match {name}'s")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: main.py numpy|cupy")
    main(sys.argv[1])
