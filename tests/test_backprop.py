import copy
import doctest
import shutil
import sys
from decimal import Decimal, getcontext
from pathlib import Path

import numpy as np
import pytest

import fewnodes
from fewnodes import InputError, Network, backprop
from fewnodes.training import backprop as driver

UNITS = {
    "logistic": (lambda y: 1 / (1 + np.exp(-y)), lambda x: x * (1 - x)),
    "bipolar": (lambda y: 2 / (1 + np.exp(-y)) - 1, lambda x: (1 - x * x) / 2),
    "tanh": (np.tanh, lambda x: 1 - x * x),
}


def oracle(network, X, Y, rates, momentum, orders):
    """Eqs. 4-8 with the biases as a last row of weights. Returns the weights and the curve."""
    f, slope = UNITS[network.activation]
    w = [np.vstack(layer) for layer in zip(network.weights, network.biases, strict=True)]
    dw, curve = [0] * len(w), []
    for order in orders:
        curve.append(0)
        for p in order:
            x = [X[p]]
            for layer in w:
                x.append(f(np.r_[x[-1], 1] @ layer))
            curve[-1] += np.sum((Y[p] - x[-1]) ** 2)
            e = [slope(x[-1]) * (Y[p] - x[-1])]
            for j in range(len(w) - 1, 0, -1):
                e.insert(0, slope(x[j]) * (w[j][:-1] @ e[0]))
            for j in range(len(w)):
                dw[j] = rates[j] * np.outer(np.r_[x[j], 1], e[j]) + momentum * dw[j]
                w[j] += dw[j]
    return w, curve


def flat(network):
    layers = zip(network.weights, network.biases, strict=True)
    return np.concatenate([np.vstack(layer).ravel() for layer in layers])


def patterns(sizes, count=30, seed=0):
    generator = np.random.default_rng(seed)
    return generator.uniform(-1, 1, (count, sizes[0])), generator.random((count, sizes[-1]))


@pytest.mark.parametrize("seed", range(24))
def test_agrees_with_the_oracle_on_random_shapes(seed):
    generator = np.random.default_rng(seed)
    sizes = generator.integers(1, [8, 40][seed % 2], generator.integers(2, 7))
    rates, momentum = generator.uniform(0, 0.3, len(sizes) - 1), 0.6 * (seed // 2 % 2)
    count = generator.choice([1, 2, 7, 19])
    networks = [Network.random(sizes, list(UNITS)[seed % 3], n) for n in range(count)]
    X, Y = patterns(sizes)
    run = backprop(networks, X, Y, rates, momentum, epochs=4, tolerance=0, workers=1)[-1]
    weights, curve = oracle(networks[-1], X, Y, rates, momentum, [range(30)] * 4)
    expected = np.concatenate([w.ravel() for w in weights])
    np.testing.assert_allclose(flat(run.network), expected, atol=1e-9, rtol=0)
    np.testing.assert_allclose(run.errors, curve, rtol=1e-9)
    assert run.sse == pytest.approx(np.sum((run.network.predict(X) - Y) ** 2), rel=1e-12)
    assert run.stop == "epoch limit"


def test_two_updates_by_hand():
    network = Network([np.zeros((1, 1))], [np.zeros(1)])
    [run] = backprop([network], [[2.0]], [1.0], rate=0.4, momentum=0.5, epochs=2, tolerance=0)
    # First e = 0.125, so w = 0.1 and b = 0.05. Then x = f(0.25) = 0.5621765 and e = 0.1077633.
    assert flat(run.network) == pytest.approx([0.1 + 0.05 + 0.0862106, 0.05 + 0.025 + 0.0431053])
    assert run.errors == pytest.approx([0.25, 0.4378235**2])


@pytest.mark.parametrize("activation", UNITS)
def test_one_step_follows_the_finite_difference_gradient(activation):
    network = Network.random([3, 5, 4, 2], activation, seed=1)
    X, Y = patterns(network.sizes, count=1)
    [run] = backprop([network], X, Y, rate=1.0, epochs=1)
    before, after = (n.weights + n.biases for n in (network, run.network))
    for array, moved in zip(before, after, strict=True):
        for index in np.ndindex(array.shape):
            value, errors = array[index], []
            for step in (1e-6, -1e-6):
                array[index] = value + step
                errors.append(np.sum((network.predict(X) - Y) ** 2) / 2)  # eq. 1
            array[index] = value
            assert value - moved[index] == pytest.approx((errors[0] - errors[1]) / 2e-6, abs=1e-8)


@pytest.mark.parametrize(
    ("unit", "low", "gain"), [("logistic", 0, 1), ("bipolar", -1, 1), ("tanh", -1, 2)]
)
def test_activations_are_accurate(unit, low, gain):
    getcontext().prec = 40
    sums = np.r_[np.linspace(-45, 45, 601), np.geomspace(1e-9, 1, 30), -800, 800]
    networks = [Network([np.zeros((1, 1))], [[y]], unit) for y in sums]
    runs = backprop(networks, [0.0], [0.0], rate=0, epochs=1)
    exact = [low + (1 - low) / (1 + (-gain * Decimal(y)).exp()) for y in sums]
    measured = np.sqrt([run.sse for run in runs])
    np.testing.assert_allclose(measured, np.abs(np.array(exact, float)), rtol=1e-14, atol=1e-17)


def test_stops_at_the_first_epoch_that_meets_eq_13():
    networks = [Network.random([3, 2, 1], seed=seed) for seed in range(5)]
    X, _ = patterns([3, 1])
    runs = backprop(networks, X, X[:, 0] ** 2, rate=0.2, tolerance=1e-3)
    for run in runs:
        changes = abs(np.diff(run.errors)) / run.errors[:-1]
        assert run.stop == "converged"
        assert changes[-1] <= 1e-3 < changes[:-1].min(initial=1)
    assert len({run.epochs for run in runs}) > 1


def test_divergence_is_reported():
    [run] = backprop([Network.random([1, 1], spread=0)], [1e200], [1.0], rate=1e200, epochs=50)
    assert run.stop == "diverged"
    assert np.isnan(run.sse)


def test_shuffling_draws_a_new_order_each_epoch():
    network, (X, Y) = Network.random([3, 4, 1]), patterns([3, 1])
    [run] = backprop([network], X, Y, rate=0.3, epochs=3, tolerance=0, shuffle=True, seed=5)
    generator = np.random.default_rng(5)
    _, curve = oracle(network, X, Y, [0.3] * 2, 0, [generator.permutation(30) for _ in range(3)])
    np.testing.assert_allclose(run.errors, curve, rtol=1e-9)


def test_leaves_its_arguments_alone():
    network, (X, Y) = Network.random([3, 4, 1]), patterns([3, 1])
    kept = copy.deepcopy((network, X, Y))
    backprop([network], X, Y, rate=0.5, epochs=3)
    assert (flat(network) == flat(kept[0])).all() and (kept[1] == X).all() and (kept[2] == Y).all()


@pytest.mark.parametrize("sizes", [[5, 2, 1], [5, 13, 9, 3], [5, 31, 27, 2]])
def test_bits_do_not_depend_on_company_workers_or_slices(sizes, monkeypatch):
    networks, (X, Y) = [Network.random(sizes, "tanh", seed) for seed in range(19)], patterns(sizes)

    def bits(networks, workers):
        runs = backprop(networks, X, Y, 0.1, 0.5, epochs=150, tolerance=2e-3, workers=workers)
        return [(flat(r.network).tobytes(), r.errors.tobytes(), r.sse, r.stop) for r in runs]

    alone = [bits([network], 1)[0] for network in networks]
    assert bits(networks, 1) == bits(networks, 3) == bits(networks[::-1], 2)[::-1] == alone
    monkeypatch.setattr(driver, "SLICE", 20 * networks[0].parameters)
    assert bits(networks[:2], 1) == alone[:2]


# Saved trials and the shipped results rest on these bits. A change here makes them all stale.
PINNED = [
    ([5, 2, 1], "logistic", 0.5, "0x1.45ddd19301ea6p+1"),
    ([3, 5, 3], "tanh", 0.0, "0x1.27c250f2525c0p+3"),
    ([6, 3, 13, 15, 2], "bipolar", 0.0, "0x1.1a27264e3a565p+2"),
    ([7, 15, 9, 3], "tanh", 0.5, "0x1.c028200824a71p+5"),
    ([8, 25, 25, 25, 25, 1], "tanh", 0.0, "0x1.1ca296fbf4145p+3"),
    ([8, 49, 46, 39, 34, 1], "bipolar", 0.0, "0x1.6214488438ab0p-1"),
    ([9, 27, 43, 6], "logistic", 0.5, "0x1.30a6c8262ee74p+3"),
]


@pytest.mark.parametrize("count", [1, 2, 16])
@pytest.mark.parametrize(("sizes", "unit", "momentum", "sse"), PINNED)
def test_bits_are_those_of_the_stored_results(sizes, unit, momentum, sse, count):
    networks, (X, Y) = [Network.random(sizes, unit)] * count, patterns(sizes)
    runs = backprop(networks, X, Y, 0.7, momentum, epochs=40, tolerance=0, workers=1)
    assert {run.sse.hex() for run in runs} == {sse}


def test_a_search_does_not_compile_for_each_shape():
    def train(sizes):
        backprop([Network.random(sizes)], *patterns(sizes), epochs=1)
        return len(driver.kernel.present.signatures)

    train([8, 2, 1])
    compiled = train([8, 50, 50, 1])
    assert {train([8, *[width] * (1 + width % 4), 1]) for width in range(1, 51)} == {compiled}


def test_the_examples_in_the_docstrings_hold():
    failed, attempted = doctest.testmod(driver)
    assert attempted and not failed


CHAOS = """
import numpy as np
from fewnodes import Network, TrainingError, backprop, network_factors, search
X = np.random.default_rng(0).random((40, 5))
for sizes, count in ([5, 2, 1], 16), ([5, 31, 27, 1], 2):
    networks = [Network.random(sizes, "tanh", seed) for seed in range(count)]
    runs = backprop(networks, X, X[:, 0] * X[:, 1], 0.7, 0.3, 300, 0, workers=1)
    print([run.sse.hex() for run in runs])
objective = TrainingError(X, X[:, 0] * X[:, 1], epochs=20)
for method in "lean", "doe", "ga":
    print(search(objective, network_factors(2), method, 216).trials.to_csv())
"""


@pytest.mark.slow
def test_bits_do_not_depend_on_the_instruction_set(python, tmp_path):
    from llvmlite.binding import get_host_cpu_features

    if not get_host_cpu_features().get("avx2"):
        pytest.skip("needs an x86 processor with AVX2")
    avx2 = {
        "NUMBA_CPU_NAME": "haswell",
        "NUMBA_CPU_FEATURES": "+avx2,+fma",
        "OPENBLAS_CORETYPE": "Haswell",
        "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    }
    native = {"OPENBLAS_CORETYPE": "SkylakeX"} if get_host_cpu_features().get("avx512f") else {}
    assert python(CHAOS, NUMBA_CACHE_DIR=str(tmp_path), **avx2) == python(CHAOS, **native)


@pytest.mark.slow
def test_the_same_source_runs_uncompiled(python):
    code = """
import numpy as np
from fewnodes import Network, backprop
X = np.random.default_rng(0).random((5, 3))
for sizes, momentum in ([3, 3, 2], 0.5), ([3, 21, 19, 2], 0):
    networks = [Network.random(sizes, seed=seed) for seed in range(3)]
    print(*(run.sse for run in backprop(networks, X, X[:, :2], 0.5, momentum, epochs=3)))
"""
    plain, compiled = (np.array(python(code, NUMBA_DISABLE_JIT=x).split(), float) for x in "10")
    np.testing.assert_allclose(plain, compiled, rtol=1e-12)


@pytest.mark.parametrize("has_home", [True, False])
@pytest.mark.slow
def test_a_read_only_package_trains_and_caches_if_it_can(has_home, python, tmp_path):
    if sys.platform == "win32" and not has_home:
        pytest.skip("no variable moves the cache folder of Windows")
    package = tmp_path / "site" / "fewnodes"
    shutil.copytree(Path(fewnodes.__file__).parent, package, ignore=shutil.ignore_patterns("__py*"))
    (package / "training" / "__pycache__").touch()  # a file in its place stops even root
    code = """
from fewnodes import Network, backprop
from fewnodes.training import kernel
backprop([Network.random([1, 1])], [0], [1])
print(sum(kernel.present.stats.cache_hits.values()), "site" in kernel.__file__)
"""
    home = tmp_path / "home"
    if not has_home:
        home.touch()
    places = {"PYTHONPATH": str(package.parent), "HOME": str(home), "NUMBA_CACHE_DIR": ""}
    places["XDG_CACHE_HOME"] = str(home)
    assert [python(code, **places) for _ in range(2)] == ["0 True\n", f"{has_home:d} True\n"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": np.zeros((4, 2))}, r"does not fit X \(4, 2\)"),
        ({"y": np.zeros(5)}, "4 patterns and y has 5"),
        ({"X": np.zeros((0, 3)), "y": []}, "0 patterns"),
        ({"y": [0, 0, np.nan, 0]}, "y has NaN or infinity in row 2"),
        ({"X": [["a"] * 3] * 4}, "numbers only"),
        ({"rate": -0.1}, "rate must be at least 0"),
        ({"rate": "fast"}, "rate must be"),
        ({"rate": [0.1] * 3}, "one rate or 2"),
        ({"momentum": 1.0}, "momentum"),
        ({"epochs": 0}, "epochs"),
        ({"workers": 0}, "workers"),
        ({"networks": Network.random([3, 1])}, "a list of networks"),
        ({"networks": [Network.random([3, 1], output="linear")]}, "in every layer"),
        ({"networks": [Network([np.full((3, 1), np.nan)], [[0]])]}, "among its weights"),
    ],
)
def test_bad_input_is_named_before_compiled_code_runs(change, message, monkeypatch):
    monkeypatch.delattr(driver.kernel, "present")
    good = {"networks": [Network.random([3, 2, 1])], "X": np.zeros((4, 3)), "y": np.zeros(4)}
    with pytest.raises(InputError, match=message):
        backprop(**good | change)
