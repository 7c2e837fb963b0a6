"""A small model written out as an equation."""

from dataclasses import replace

import numpy as np

from fewnodes.errors import InputError, one_of
from fewnodes.models.export import layers, signed, write, written_sums
from fewnodes.models.languages import C, Code, Python, Spreadsheet
from fewnodes.models.model import Model
from fewnodes.models.river.model import RiverModel
from fewnodes.models.times import as_date

CODES: dict[str, type[Code]] = {"python": Python, "c": C, "excel": Spreadsheet}
LANGUAGES = ("text", *CODES)
DIGITS = ".6g"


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
    if not all(map(_single, models.values())):
        raise InputError("Only one network is an equation. Fit it with --method bic, or --nodes.")
    columns = [column for model in models.values() for column in model.encoding.columns]
    units = {column.name: _unit(predictor, column.name) for column in columns}
    if language == "text":
        percent = [name for name in units if units[name] == "%"]
        remarks = "".join(f"\n{name} is in percent: take 10% as 10." for name in percent)
        return "\n\n".join(map(_text, models.values())) + remarks
    code = CODES[language](units)
    for name, model in models.items():
        write(code, name, model)
    return code.source()


def _unit(predictor: Model | RiverModel, name: str) -> str:
    """That of an input's cells in training. A forecaster's inputs are named like flow(t-1)."""
    column = name.rpartition("(t")[0] if isinstance(predictor, RiverModel) else name
    return predictor.reading.rules.get(column, {}).get("unit", "")


def _single(model: Model) -> bool:
    """Whether it is one network, of the units that `fit` trains, that reads no ramps."""
    first, *more = model.networks
    width = len(model.encoding.terms()) + len(model.encoding.products)
    return not more and first.sizes[0] == width and first.activation in ("tanh", "relu")


def _text(predictor: Model) -> str:
    encoding, activation = predictor.encoding, predictor.networks[0].activation
    names, width = encoding.terms(), len(encoding.terms())
    centre, scale = np.array(encoding.centre[:width]), np.array(encoding.scale[:width])
    products = [" * ".join(_less(names[i], centre[i]) for i in pair) for pair in encoding.products]
    origin = np.zeros(width)
    for i in np.flatnonzero(np.abs(centre) > 30 * scale):  # far from zero, digits would cancel
        origin[i] = round(centre[i], -int(np.floor(np.log10(scale[i]))))
        names[i] = _less(names[i], origin[i])
    (weights, biases), *later = layers(predictor)
    units = np.append(scale, [scale[pair].prod() for pair in encoding.products])
    biases = biases + (origin - centre) / scale @ weights[:width]
    totals = written_sums(weights / units[:, None], biases, names + products, " ", DIGITS)
    lines: list[str] = []
    for weights, biases in later:
        names = [f"h{len(lines) + j + 1}" for j in range(len(weights))]
        lines += [f"{h} = {activation}({s})" for h, s in zip(names, totals, strict=True)]
        totals = written_sums(weights, biases, names, " ", DIGITS)
    outputs = [f"score({c})" for c in predictor.classes] or [predictor.target]
    for output, total in zip(outputs, totals, strict=True):
        floored = total if predictor.floor is None else f"max({predictor.floor:g}, {total})"
        lines.append(f"{output} = exp({total})" if predictor.log else f"{output} = {floored}")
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
    return f"({name} {signed(-origin, '.12g')})"
