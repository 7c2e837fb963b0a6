"""A model of one network as the steps that compute it, at full precision, in any language."""

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np

from fewnodes.models.encoding import Column
from fewnodes.models.inputs import EMPTY
from fewnodes.models.languages import Code
from fewnodes.models.model import LARGEST_LOG, Model


def write(code: Code, name: str, model: Model) -> None:
    """Add to `code` a function of this `name` that predicts as `model` does."""
    encoding, relu = model.encoding, model.networks[0].activation == "relu"
    values: list[str] = []
    for column, cell in zip(encoding.columns, code.begin(name, model), strict=True):
        for undefined, feature in _features(code, column, cell):
            centre, scale = encoding.centre[len(values)], encoding.scale[len(values)]
            scaled = f"({feature} {signed(-centre)}) / {float(scale)!r}"
            formula = code("if", undefined, 0, scaled) if undefined else scaled
            values.append(code.define(f"z{len(values) + 1}", formula))
    for i, j in encoding.products:
        values.append(code.define(f"z{len(values) + 1}", f"{values[i]} * {values[j]}"))
    nodes = 0
    *hidden, last = layers(model)
    for layer in hidden:
        totals = written_sums(*layer, values, code.between)
        units = [code("max", s, 0) if relu else code("tanh", s) for s in totals]
        values = [code.define(f"h{j}", unit) for j, unit in enumerate(units, nodes + 1)]
        nodes += len(values)
    totals = written_sums(*last, values, code.between)
    names = [code.define(f"s{k}", f"({total})") for k, total in enumerate(totals, 1)]
    code.end(model, _finished(code, model, names))


def _features(code: Code, column: Column, cell: str) -> Iterator[tuple[str, str]]:
    """For each plain feature, the test for its being undefined, and its formula."""
    empty = code("no text" if column.levels else "no number", cell)
    if column.levels:
        tests = [_is_level(code, column, cell, i) for i in range(len(column.levels))]
        formulas = [code("if", test, 1, 0) for test in tests]
        flags = [code.define(f"{cell}_is_{i}", formula) for i, formula in enumerate(formulas, 1)]
        known = code.define(f"{cell}_known", " + ".join(flags))
        yield from ((f"{known} < 1", flags[i]) for i in column.featured)
    else:
        yield empty, code("log", code("max", cell, column.least)) if column.log else cell
    if column.gaps:
        yield "", code("if", empty, 1, 0)


def _is_level(code: Code, column: Column, cell: str, place: int) -> str:
    level = column.levels[place]
    if sum(other.casefold() == level.casefold() for other in column.levels) > 1:
        return code("is", cell, code.string(level))
    others = [w for w, i in column.spellings().items() if i == place and w != level.casefold()]
    tests = [code("is like", cell, code.string(word)) for word in (level, *others) if word != EMPTY]
    tests += [code("no text", cell)] if level == EMPTY else []
    return reduce(lambda one, other: code("or", one, other), tests)


def layers(model: Model) -> list[tuple[np.ndarray, np.ndarray]]:
    """The weights and biases of a model's one network. The last give the target's own unit."""
    (network,), (share,) = model.networks, model.shares
    *hidden, (weights, biases) = zip(network.weights, network.biases, strict=True)
    return [*hidden, (share * weights, share * biases + model.offset)]


def signed(number: float, digits: str = "") -> str:
    return f"{'-' if number < 0 else '+'} {abs(float(number)):{digits}}"


def written_sums(
    weights: np.ndarray, biases: np.ndarray, names: Sequence[str], between: str, digits: str = ""
) -> Iterator[str]:
    """What each node of a layer adds up. With no format of `digits`, at full precision."""
    for own, bias in zip(weights.T, biases, strict=True):
        terms = (f"{signed(w, digits)} * {name}" for w, name in zip(own, names, strict=True))
        yield between.join([f"{float(bias):{digits}}", *terms])


def _finished(code: Code, model: Model, totals: list[str]) -> list[str]:
    if model.classes:
        top = totals[0]
        for k, total in enumerate(totals[1:], 2):  # less the largest, no exponential overflows
            top = code.define(f"m{k}", code("max", top, total))
        odds = [code.define(f"e{k}", code("exp", f"{s} - {top}")) for k, s in enumerate(totals, 1)]
        whole = code.define("e", " + ".join(odds))
        return [f"{own} / {whole}" for own in odds]
    if model.log:
        return [code("exp", code("min", totals[0], LARGEST_LOG))]
    return totals if model.floor is None else [code("max", totals[0], model.floor)]
