"""The float results that need more than one numpy call to round correctly."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from lowerdiff.devices.emulator import Emulator
from lowerdiff.devices.emulator.semantics.floats import fused
from lowerdiff.lowering.bundle import entry_symbol
from support.emulation import awkward, build, kernel, launch_with

TYPES = {"_Float16": np.float16, "float": np.float32, "double": np.float64}
moderate = st.floats(-(2.0**60), 2.0**60, width=32)


@given(moderate, moderate, moderate)
@example(1 + 2.0**-12, 1 + 2.0**-12, 2.0**-100)  # The product lies halfway between two floats.
@example(1 + 2.0**-12, 1 + 3 * 2.0**-12, -(2.0**-100))
def test_fma_gives_the_nearest_float(a, b, c):
    (result,) = fused(*np.array([[a], [b], [c]], np.float32)).astype(np.float32)
    exact = Fraction(a) * Fraction(b) + Fraction(c)
    for neighbour in np.nextafter(result, np.array([-np.inf, np.inf], np.float32)):
        assert abs(Fraction(float(result)) - exact) <= abs(Fraction(float(neighbour)) - exact)


@pytest.fixture(scope="module")
def code(clang):
    body = "int i = GROUP * 64 + LANE; auto a = x[i]; x[i] /= y[i];"
    body += "y[i] = __builtin_elementwise_sqrt(a);"
    sources = [kernel(f"{name} *x, {name} *y", body) for name in TYPES]
    return build(clang, sources, flags=("-O2", "-mwavefrontsize64"))


@pytest.mark.parametrize(("member", "dtype"), list(enumerate(TYPES.values())))
def test_division_and_square_root_are_those_of_ieee(code, member, dtype):
    groups = 300
    x, y = (awkward(dtype, 64 * groups, seed) for seed in (1, 2))
    launch = launch_with(x, y, name=entry_symbol(member), lanes=64, groups=groups)
    outputs = Emulator().run(code, launch, code.kernels[launch.kernel])
    with np.errstate(all="ignore"):
        expected = np.array([x / y, np.sqrt(x)])
    expected[np.isnan(expected)] = np.nan
    bits = f"u{x.itemsize}"
    np.testing.assert_array_equal(
        np.frombuffer(b"".join(outputs.buffers), bits), expected.view(bits).ravel()
    )
