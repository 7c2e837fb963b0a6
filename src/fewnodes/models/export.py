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
    encoding, (network,), (share,) = model.encoding, model.networks, model.shares
    values: list[str] = []
    for column, cell in zip(encoding.columns, code.begin(name, model), strict=True):
        for undefined, feature in _features(code, column, cell):
            centre, scale = encoding.centre[len(values)], encoding.scale[len(values)]
            scaled = f"({feature} {_signed(-centre)}) / {float(scale)!r}"
            formula = code("if", undefined, 0, scaled) if undefined else scaled
            values.append(code.define(f"z{len(values) + 1}", formula))
    for i, j in encoding.products:
        values.append(code.define(f"z{len(values) + 1}", f"{values[i]} * {values[j]}"))
    nodes = 0
    for weights, biases in zip(network.weights[:-1], network.biases[:-1], strict=True):
        units = [_unit(code, network.activation, own) for own in _sums(weights, biases, values)]
        values = [code.define(f"h{j}", unit) for j, unit in enumerate(units, nodes + 1)]
        nodes += len(values)
    totals = _sums(share * network.weights[-1], share * network.biases[-1] + model.offset, values)
    totals = [code.define(f"s{k}", total) for k, total in enumerate(totals, 1)]
    code.end(model, _finished(code, model, totals))


def _features(code: Code, column: Column, cell: str) -> Iterator[tuple[str, str]]:
    """For each plain feature, the test for its being undefined, and its formula."""
    empty = code("no text" if column.levels else "no number", cell)
    if column.levels:
        tests = [_is_level(code, column, cell, i) for i in range(len(column.levels))]
        flags = [
            code.define(f"{cell}_is_{i}", code("if", test, 1, 0)) for i, test in enumerate(tests, 1)
        ]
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


def _signed(number: float) -> str:
    return f"{'-' if number < 0 else '+'} {abs(float(number))!r}"


def _sums(weights: np.ndarray, biases: np.ndarray, names: Sequence[str]) -> list[str]:
    return [
        " ".join([repr(float(bias)), *map("{} * {}".format, map(_signed, own), names)])
        for own, bias in zip(weights.T, biases, strict=True)
    ]


def _unit(code: Code, activation: str, total: str) -> str:
    half = code("tanh", f"({total}) / 2")
    units = {"tanh": code("tanh", total), "relu": code("max", total, 0), "linear": total}
    return (units | {"bipolar": half, "logistic": f"0.5 + 0.5 * {half}"})[activation]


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
