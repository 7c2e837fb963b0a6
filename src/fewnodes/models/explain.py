"""A small model written out as an equation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fewnodes.errors import InputError, one_of
from fewnodes.models.export import write
from fewnodes.models.languages import C, Python, Sheet
from fewnodes.models.model import Model
from fewnodes.models.river.model import RiverModel
from fewnodes.models.times import as_date

LANGUAGES = ("text", "python", "c", "excel")


def equation(predictor: Model | RiverModel, language: str = "text") -> str:
    """A model of one network as an equation to read, or as code that predicts as it does.

    Args:
        predictor: A model that the method "bic" or a number of nodes gave. A forecaster's has one
            network for each lead, and they are written in turn.
        language: "text" is in the user's units, to six digits. "python", "c" and "excel" are at
            full precision; the last is two rows of cells to paste at A1.

    >>> table = pd.DataFrame({"water": range(20)})
    >>> model = NetworkRegressor("bic").fit(table, 2 * np.arange(20) - 1)
    >>> print(equation(model.predictor_))
    y = -1 + 2 * water
    """
    one_of("language", language, LANGUAGES)
    if isinstance(predictor, RiverModel):
        floor = 0.0 if predictor.features.floor == 0 else None
        pairs = zip(predictor.leads, predictor.predictors, strict=True)
        models = {f"predict_lead_{lead}": replace(model, floor=floor) for lead, model in pairs}
    else:
        models = {"predict": predictor}
    if not all(isinstance(model, Model) and _single(model) for model in models.values()):
        raise InputError("Only one network is an equation. Fit it with --method bic, or --nodes.")
    if language == "text":
        return "\n\n".join(map(_text, models.values()))
    columns = [column for model in models.values() for column in model.encoding.columns]
    code = {"python": Python(), "c": C(), "excel": Sheet(columns)}[language]
    for name, model in models.items():
        write(code, name, model)
    return code.source()


def _single(model: Model) -> bool:
    """Whether it is one network that reads no ramps."""
    width = len(model.encoding.terms()) + len(model.encoding.products)
    return len(model.networks) == 1 and model.networks[0].sizes[0] == width


def _text(predictor: Model) -> str:
    (network,), (share,), encoding = predictor.networks, predictor.shares, predictor.encoding
    names, width = encoding.terms(), len(encoding.terms())
    centre, scale = np.array(encoding.centre[:width]), np.array(encoding.scale[:width])
    products = [" * ".join(_less(names[i], centre[i]) for i in pair) for pair in encoding.products]
    origin = np.zeros(width)
    for i in np.flatnonzero(np.abs(centre) > 30 * scale):  # far from zero, digits would cancel
        origin[i] = round(centre[i], -int(np.floor(np.log10(scale[i]))))
        names[i] = _less(names[i], origin[i])
    weights, biases = list(network.weights), list(network.biases)
    biases[0] = biases[0] + (origin - centre) / scale @ weights[0][:width]
    units = np.append(scale, [scale[pair].prod() for pair in encoding.products])
    weights[0], names = weights[0] / units[:, None], names + products
    weights[-1], biases[-1] = share * weights[-1], share * biases[-1] + predictor.offset
    lines, nodes = [], 0
    for w, b in zip(weights[:-1], biases[:-1], strict=True):
        sums, names = _sums(w, b, names), [f"h{nodes + j + 1}" for j in range(len(b))]
        lines += [f"{h} = {network.activation}({s})" for h, s in zip(names, sums, strict=True)]
        nodes += len(b)
    outputs = [f"score({c})" for c in predictor.classes] or [predictor.target]
    form = "{}" if predictor.floor is None else f"max({predictor.floor:g}, {{}})"
    totals = map(
        ("exp({})" if predictor.log else form).format, _sums(weights[-1], biases[-1], names)
    )
    lines += map("{} = {}".format, outputs, totals)
    if predictor.classes:
        lines.append("p(class) = exp(score(class)) / the sum of exp(score) over all classes")
    for column in (c for c in encoding.columns if c.gaps):
        means = (f"{t} = {centre[encoding.terms().index(t)]:.7g}" for t in column.terms()[:-1])
        lines.append(f"If {column.name} is empty, take {', '.join(means)}.")
    for column in (c for c in encoding.columns if c.dates):
        day = int(column.knots[-1])
        lines.append(f"{column.name} counts days as spreadsheets do: {day} is {as_date(day)}.")
    return "\n".join(lines)


def _less(name: str, origin: float) -> str:
    return f"({name} {'+' if origin < 0 else '-'} {abs(origin):.12g})"


def _sums(weights: np.ndarray, biases: np.ndarray, names: Sequence[str]) -> list[str]:
    def term(weight: float, name: str) -> str:
        return f" {'-' if weight < 0 else '+'} {abs(weight):.6g} * {name}"

    pairs = zip(weights.T, biases, strict=True)
    return [f"{bias:.6g}" + "".join(map(term, column, names)) for column, bias in pairs]
