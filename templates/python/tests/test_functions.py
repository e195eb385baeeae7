"""NumPy's arrays are on the CPU, so these tests need no GPU."""

import numpy
import pytest
from app import rms_norm, take


def test_rms_norm_agrees_with_numpy() -> None:
    x = numpy.random.default_rng(1).normal(size=(3, 100)).astype("float32")
    weight, out = x[0] + 1, numpy.empty_like(x)
    rms_norm(x, weight, 1e-6, out=out)
    expected = x / numpy.sqrt((x * x).mean(-1, keepdims=True) + 1e-6) * weight
    numpy.testing.assert_allclose(out, expected, rtol=1e-5)


def test_a_bad_index_is_a_panic_at_its_line() -> None:
    values = numpy.array([5, 7], "float32")
    assert take(values, numpy.array([1, 1, 0])).tolist() == [7, 7, 5]
    with pytest.raises(RuntimeError, match=r"src/lib.rs:\d+.*the index is 2"):
        take(values, numpy.array([2]))
