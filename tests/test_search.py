import random
import sys
from collections import Counter
from itertools import permutations
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from deap import base, tools
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

from fewnodes import InputError, Network, TrainingError, backprop, network_factors, search
from fewnodes.selection.ga import breed, feasible_step, gaussian_step, select

METHODS = ["lean", "doe", "ga", "random"]
BOX = {"nodes": (1, 50), "rate": (0.0, 1.0), "decay": (1e-4, 1.0, "log")}
NINE = {f"x{i}": (0.0, 1.0) for i in range(9)}


class Weight(base.Fitness):
    weights = (1.0,)


def bowl(design, seed):
    misses = (design["nodes"] - 17) / 49, design["rate"] - 0.7, np.log10(design["decay"]) / 4 + 0.75
    return np.sum(np.square(misses)) + np.random.default_rng(seed).normal(0, 0.002)


def noise(design, seed):
    return np.random.default_rng(seed).normal()


@pytest.mark.parametrize("method", METHODS)
def test_recovers_a_known_optimum(method):
    best = search(bowl, BOX, method, budget=54 if method == "lean" else 1620).best
    assert abs(best["nodes"] - 17) <= 4 and isinstance(best["nodes"], int)
    assert best["rate"] == pytest.approx(0.7, abs=0.08)
    assert np.log10(best["decay"]) == pytest.approx(-3, abs=0.35)


@pytest.mark.slow
def test_lean_follows_an_interaction_and_reaches_a_bound():
    def ridge(d, _):
        return 30 * (d["x0"] - d["x1"]) ** 2 + (d["x0"] + d["x1"] - 0.5) ** 2 - d["x2"]

    best = search(ridge, NINE, budget=108).best
    assert [best["x0"], best["x1"], best["x2"]] == pytest.approx([0.25, 0.25, 1], abs=0.02)


@pytest.mark.parametrize(
    "options",
    [
        *({"method": m} for m in METHODS[1:]),
        {"batch": 100},
        {"method": "ga", "population": 27, "replicates": 6},
    ],
)
@pytest.mark.slow
def test_every_method_spends_the_papers_budget_exactly(options):
    calls = []
    found = search(lambda d, s: calls.append(s) or noise(d, s), NINE, budget=1620, **options)
    assert len(calls) == len(set(calls)) == 1620
    assert found.trials["seed"].tolist() == calls


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.slow
def test_any_search_keeps_to_its_budget_and_bounds(seed):
    generator = np.random.default_rng(seed)
    lows = generator.integers(-9, 9, generator.integers(1, 16)).tolist()
    box = {f"f{i}": (low, low + [1, 7, 0.003, 1e6][i % 4]) for i, low in enumerate(lows)}
    budget = int(generator.integers(81, 300)) // (1 if seed % 4 else 4)
    found = search(noise, box, METHODS[seed % 4], budget, seed)
    assert budget - 81 < len(found.trials) <= budget
    for name, (low, high) in box.items():
        assert found.trials[name].between(low, high).all() and low <= found.best[name] <= high


def test_doe_raises_n_only_while_nothing_is_significant():
    flat = search(lambda d, s: 1.0, NINE, "doe", budget=324)
    steep = search(lambda d, s: d["x0"], NINE, "doe", budget=108)
    assert flat.trials.groupby("cycle").size().tolist() == [162, 162]
    assert steep.trials.groupby("cycle").size().tolist() == [54, 54]
    second = steep.trials[steep.trials["cycle"] == 2]
    assert sorted(set(second["x0"])) == [0, 0.1667, 0.3333]
    assert sorted(set(second["x1"])) == [0.1667, 0.5, 0.8333]


def test_a_generation_has_matlabs_make_up():
    draws = random.Random(0)
    ranked = [[float(rank)] * 40 for rank in range(27)]

    def nudge(genes):
        return [gene + draws.gauss(0, 0.01) for gene in genes]

    children = breed(ranked, nudge, draws)
    assert len(children) == 27 and children[:2] == ranked[:2]
    assert all(len(set(child)) <= 2 and child[0] % 1 == 0 for child in children[2:22])
    assert all(len(set(child)) == 40 for child in children[22:])
    parents = Counter(round(c[0]) for _ in range(400) for c in breed(ranked, nudge, draws)[2:])
    assert parents[0] / parents[15] == pytest.approx(4, rel=0.25)  # 1 / √rank


@pytest.mark.parametrize("step", [1, 1 / 4, 1 / 64])
def test_an_adaptive_mutant_is_one_whole_step_inside_the_bounds_or_its_parent(step):
    draws = random.Random(0)
    parents = np.random.default_rng(0).random((300, 9))
    mutants = np.array([feasible_step(list(genes), step, draws) for genes in parents])
    distances = np.linalg.norm(mutants - parents, axis=1)
    assert ((mutants > 0) & (mutants < 1)).all()  # never on a bound, where clipping would put it
    assert distances[distances > 0] == pytest.approx(step)
    assert (distances == 0).any() == (step == 1) or (distances == 0).mean() < 0.02
    assert feasible_step([0.5], 1, draws) == [0.5]


def test_the_adaptive_step_grows_after_a_better_generation_and_else_shrinks(monkeypatch):
    steps, bests = [], iter(np.repeat([5, 5, 6, 4, 3, 2, 2], 5))
    monkeypatch.setattr(
        "fewnodes.selection.ga.feasible_step", lambda g, step, random: steps.append(step) or g
    )
    search(lambda d, s: next(bests), NINE, "ga", 35, population=5, mutation="adaptive")
    assert steps == [1, 1 / 4, 1 / 16, 1 / 4, 1, 1]


def test_a_gaussian_mutant_is_clipped_or_reflected():
    jumps = iter([-0.8, 0.7, 0.1, 1.9] * 2)
    draws = SimpleNamespace(gauss=lambda *_: next(jumps), random=lambda: 0)
    assert gaussian_step([0.5] * 4, 1, False, draws) == pytest.approx([0, 1, 0.6, 1])
    assert gaussian_step([0.5] * 4, 1, True, draws) == pytest.approx([0.3, 0.8, 0.6, 0.4])


@pytest.mark.parametrize(
    ("options", "sizes", "second_levels"),
    [
        ({"raising": "until half"}, [162, 108], [0, 0.1667, 0.3333]),
        ({"raising": "each cycle"}, [54, 81, 108, 27], [0, 0.1667, 0.3333]),
        ({"narrowing": "gentle"}, [54] * 5, [0, 0.2222, 0.4444]),
        ({"narrowing": "bracketed"}, [54] * 5, [0, 0.3333, 0.6667]),
        ({"first_spacing": 0.25}, [54] * 5, [0.125, 0.25, 0.375]),
    ],
)
def test_each_reading_of_doe_by_hand(options, sizes, second_levels):
    cycles = search(lambda d, s: d["x0"], NINE, "doe", 270, **options).trials.groupby("cycle")
    assert cycles.size().tolist() == sizes
    assert sorted(set(cycles.get_group(2)["x0"])) == second_levels


def test_the_ga_neither_moves_nor_follows_pythons_generator(monkeypatch):
    state, alone = random.getstate(), search(bowl, BOX, "ga", budget=60)
    assert random.getstate() == state
    for name in ("random", "gauss", "uniform", "shuffle", "seed"):
        monkeypatch.delattr(random, name)
    assert search(bowl, BOX, "ga", budget=60).trials.equals(alone.trials)


@pytest.mark.parametrize("size", [3, 27, 162])
def test_selection_agrees_with_deap(size):
    ranks = [SimpleNamespace(rank=r, fitness=Weight(((r + 1) ** -0.5,))) for r in range(size)]
    random.seed(size)
    chosen = tools.selStochasticUniversalSampling(ranks, 2 * size)
    assert select(size, 2 * size, random.Random(size)) == [one.rank for one in chosen]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("penalty", [1e6, sys.float_info.max, np.nan])
def test_a_huge_penalty_does_not_hide_the_optimum(method, penalty):
    def walled(design, _):
        return penalty if design["x"] > 0.6 else (design["x"] - 0.3) ** 2

    found = search(walled, {"x": (0.0, 1.0)}, method, 27 if method == "lean" else 162)
    assert found.best["x"] == pytest.approx(0.3, abs=0.02)
    assert found.anova is None or found.anova["share"]["x"] == pytest.approx(1)


def test_doe_moves_on_a_full_array_that_is_run_once():
    four = dict(list(NINE.items())[:4])
    best = search(lambda d, s: sum(d.values()), four, "doe", 45, replicates=1).best
    assert max(best.values()) == 0


def test_doe_recommends_a_run_while_nothing_is_significant():
    found = search(noise, NINE, "doe", 27, significance=1e-9)
    assert found.best == found.trials.loc[found.trials["score"].idxmin(), list(NINE)].to_dict()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "levels",
    [["rbf"], ["rbf", "poly"], [64, 16], [None, 3, (8, 8), np.tanh, "a"], [*"abcdefghijk"]],
)
def test_every_listed_level_is_tried_and_the_best_is_found(method, levels):
    def score(design, _):
        return (design["kind"] is not levels[-1]) + (design["x"] - 0.3) ** 2

    found = search(
        score, {"kind": levels, "x": (0.0, 1.0)}, method, 45 if method == "lean" else 324
    )
    assert set(found.trials["kind"]) == set(levels)
    assert found.best["kind"] is levels[-1]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("needle", range(5))
def test_no_value_of_a_short_range_is_missed(method, needle):
    found = search(
        lambda d, s: d["n"] != needle, {"n": (0, 4)}, method, 18 if method == "lean" else 162
    )
    assert found.best == {"n": needle}


@pytest.mark.parametrize("method", ["lean", "doe"])
def test_the_anova_of_mixed_levels_agrees_with_statsmodels(method):
    factors = {"two": [True, False], "four": [*"abcd"], "bit": (0, 1), "x": (0.0, 1.0)}
    found = search(noise, factors, method, 54)
    first = found.trials.query("cycle == 1")
    oracle = anova_lm(ols("score ~ C(two) + C(four) + C(bit) + C(x)", first).fit(), typ=2)
    assert found.anova["df"].tolist()[:4] == [1, 3 if method == "lean" else 2, 1, 2]
    np.testing.assert_allclose(found.anova[["sum_sq", "df", "F", "p"]], oracle)


def test_only_chosen_exceptions_count_as_failures():
    def fragile(design, _):
        return design["n"] / (design["n"] % 2)

    found = search(fragile, {"n": (0, 4)}, budget=12, catch=ZeroDivisionError)
    assert found.best == {"n": 1} and found.failures == (found.trials["n"] % 2 == 0).sum() > 0
    with pytest.raises(ZeroDivisionError):
        search(fragile, {"n": (0, 4)}, catch=(KeyError, OSError))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("scores", list(permutations([np.nan, 2, 1])))
def test_nan_never_wins(method, scores):
    found = search(lambda d, _: scores[d["x"]], {"x": (0, 2)}, method, budget=27)
    assert scores[found.best["x"]] == 1


@pytest.mark.parametrize("method", METHODS)
def test_all_nan_is_an_error(method):
    with pytest.raises(InputError, match="All 54 trials failed"):
        search(lambda d, s: np.nan, BOX, method, budget=54)


@pytest.mark.parametrize("method", ["doe", "lean"])
def test_a_diverged_training_is_counted_and_the_anova_stays_balanced(method):
    failures = iter([np.inf])
    found = search(
        lambda d, s: next(failures, d["x0"]), NINE, method, 27 if method == "doe" else 81
    )
    assert found.failures == 1 and found.trials["state"].tolist().count("failed") == 1
    assert found.anova["df"].tolist() == [2] * 9 + [8]
    assert found.anova["F"].idxmax() == "x0"


def test_lean_explains_a_full_array_too():
    found = search(lambda d, s: d["x1"] + noise(d, s) / 50, dict(list(NINE.items())[:4]), budget=54)
    assert found.anova["p"].idxmin() == "x1"
    assert found.effects.query("factor == 'x1'")["mean"].is_monotonic_increasing


@pytest.mark.parametrize("method", METHODS)
def test_workers_do_not_change_a_search(method):
    one, two = (search(bowl, BOX, method, 45, workers=workers) for workers in (1, 2))
    pd.testing.assert_frame_equal(one.trials, two.trials, check_exact=True)
    assert one.best == two.best


def test_the_objective_trains_the_network_that_the_design_describes():
    X = np.random.default_rng(0).uniform(-1, 1, (20, 3))
    design = {
        "nodes1": 4,
        "nodes2": 2,
        "rate1": 0.3,
        "rate2": 0.2,
        "rate3": 0.1,
        "momentum": 0.4,
        "spread": 0.9,
    }
    assert list(network_factors(2, momentum=(0, 0.9), spread=(0, 1))) == list(design)
    network = Network.random([3, 4, 2, 1], "bipolar", seed=7, spread=0.9)
    [run] = backprop([network], X, X[:, 0] / 2, [0.3, 0.2, 0.1], 0.4, epochs=5, tolerance=0)
    assert TrainingError(X, X[:, 0] / 2, epochs=5)(design, 7) == pytest.approx(np.log10(run.sse))
    with pytest.raises(InputError, match="Did you mean 'momentum'"):
        TrainingError(X, X[:, 0])({"nodes": 2, "momentun": 0.1}, 0)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"factors": {"x": (1, 1)}}, "range of 'x' is empty"),
        ({"factors": {"x": (0.0, np.nan)}}, "range of 'x' is empty"),
        ({"factors": {"x": 3}}, r"needs \(low, high\)"),
        ({"factors": {"x": (0, 1, "log")}}, "above 0"),
        ({"factors": {}}, "needs factors"),
        ({"factors": {"seed": (0, 1)}}, "cannot be named 'seed'"),
        ({"method": "deo"}, "Did you mean 'doe'"),
        ({"budget": 10**12}, "past the limit"),
        ({"budget": 8}, "One cycle takes 9"),
        ({"method": "ga", "populaton": 9}, "Did you mean 'population'"),
        ({"objective": lambda d, s: None}, "must return one number"),
        ({"factors": {"x": []}}, "a list of 1 to"),
        ({"factors": {"x": ("rbf", "poly")}}, "a list of 1 to"),
        ({"factors": {"x": [0.1, 1, "log"]}}, r"Give 'x' as \(0.1, 1, 'log'\)"),
        ({"method": "ga", "population": 10**12}, "population must be"),
        ({"catch": "ValueError"}, "classes of exceptions"),
        ({"objective": TrainingError([1], [1]), "factors": {"nodes": [10**9]}}, "past the limit"),
        ({"store": "trials"}, "fingerprint"),
    ],
)
def test_bad_settings_are_named(change, message):
    with pytest.raises(InputError, match=message):
        search(**{"objective": bowl, "factors": BOX} | change)


def test_a_list_of_methods_is_refused():
    with pytest.raises(InputError, match="Did you mean 'lean'"):
        search(lambda design, seed: 0, {"n": (1, 9)}, ["lean"])
