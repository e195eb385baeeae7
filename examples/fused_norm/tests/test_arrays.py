"""NumPy, CuPy and JAX."""

import os
from typing import Any

# Or JAX takes most of the GPU's memory.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

import jax
import numpy
import pytest
from fused_norm import add_rms_norm

EPS = 1e-6


def reference(x: Any, residual: Any, weight: Any) -> Any:
    total = x + residual
    return total / ((total * total).mean(-1, keepdims=True) + EPS) ** 0.5 * weight


def inputs() -> tuple[Any, Any, Any]:
    x, residual = numpy.random.default_rng(1).normal(size=(2, 5, 48)).astype("float32")
    return x, residual, x[0] + 1


def test_numpy_runs_on_the_cpu() -> None:
    x, residual, weight = inputs()
    x.flags.writeable = False
    out, total, scales = add_rms_norm(x, residual, weight, EPS)
    numpy.testing.assert_allclose(out, reference(x, residual, weight), rtol=1e-5)
    assert (type(out), total.shape, scales.shape) == (numpy.ndarray, (5, 48), (5,))
    out.flags.writeable = False
    with pytest.raises(ValueError, match="`out` is an output, and the array is read-only"):
        add_rms_norm(x, residual, weight, EPS, out=out)
    with pytest.raises(ValueError, match="`weight` is not aligned to 4 bytes"):
        add_rms_norm(x, residual, numpy.frombuffer(bytearray(193), "float32", offset=1), EPS)
    with pytest.raises(ValueError, match="`x` has the strides"):
        add_rms_norm(x[::-1], residual, weight, EPS)


def test_cupy_uses_its_current_stream() -> None:
    cupy = pytest.importorskip("cupy")
    x, residual, weight = (cupy.asarray(each) for each in inputs())
    add_rms_norm(x, residual, weight, EPS)
    cupy.cuda.runtime.deviceSynchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        out, total, scales = add_rms_norm(x, residual, weight, EPS)
        graph = stream.end_capture()
        x *= 3
        graph.launch()
        cupy.testing.assert_allclose(out, reference(x, residual, weight), rtol=1e-5)
        assert (total.shape, scales.shape) == ((5, 48), (5,))


def test_jax_jits_and_differentiates(device: str) -> None:
    arrays = jax.device_put(inputs(), jax.devices(device)[0])
    ours = jax.jit(lambda x, residual, weight: add_rms_norm(x, residual, weight, EPS)[0])
    numpy.testing.assert_allclose(ours(*arrays), reference(*inputs()), rtol=1e-5)
    found, expected = (jax.grad(lambda *own, f=f: (f(*own) ** 2).sum(), (0, 1, 2))(*arrays) for f in (ours, reference))
    for own, other in zip(found, expected, strict=True):
        numpy.testing.assert_allclose(own, other, rtol=1e-3, atol=1e-4)
    half = ours(*(each.astype("bfloat16") for each in arrays))
    numpy.testing.assert_allclose(half.astype("float32"), reference(*inputs()), rtol=0.05, atol=0.05)
    with pytest.raises(ValueError, match=r"`weight` has the shape \[47\]"):
        ours(arrays[0], arrays[1], arrays[2][1:])
    with pytest.raises(TypeError, match="`eps` must be a Python number"):
        jax.jit(add_rms_norm)(*arrays, EPS)
