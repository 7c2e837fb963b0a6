"""What a fitted model does, as numbers to plot and as words to paste."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from fewnodes.data.encoding import counted
from fewnodes.models import design
from fewnodes.models.predictor import COVERAGE, Predictor
from fewnodes.models.study import Model, Study


def equation(predictor: Predictor) -> str:
    """A single network written out in the user's units, to six digits."""
    (network,), (share,), encoding = predictor.networks, predictor.shares, predictor.encoding
    names, width = encoding.terms(), network.sizes[0]
    centre, scale = np.array(encoding.centre[:width]), np.array(encoding.scale[:width])
    origin = np.zeros(width)
    for i in np.flatnonzero(np.abs(centre) > 30 * scale):  # far from zero, digits would cancel
        origin[i] = round(centre[i], -int(np.floor(np.log10(scale[i]))))
        names[i] = f"({names[i]} {'+' if origin[i] < 0 else '-'} {abs(origin[i]):.15g})"
    weights, biases = list(network.weights), list(network.biases)
    biases[0] = biases[0] + (origin - centre) / scale @ weights[0]
    weights[0] = weights[0] / scale[:, None]
    weights[-1], biases[-1] = share * weights[-1], share * biases[-1] + predictor.offset
    lines, nodes = [], 0
    for w, b in zip(weights[:-1], biases[:-1], strict=True):
        sums, names = _sums(w, b, names), [f"h{nodes + j + 1}" for j in range(len(b))]
        lines += [f"{h} = {network.activation}({s})" for h, s in zip(names, sums, strict=True)]
        nodes += len(b)
    outputs = [f"score({c})" for c in predictor.classes] or [predictor.target]
    lines += map("{} = {}".format, outputs, _sums(weights[-1], biases[-1], names))
    if predictor.classes:
        lines.append("p(class) = exp(score(class)) / the sum of exp(score) over all classes")
    for column in (c for c in encoding.columns if c.gaps):
        means = (f"{t} = {centre[encoding.terms().index(t)]:.7g}" for t in column.terms()[:-1])
        lines.append(f"If {column.name} is empty, take {', '.join(means)}.")
    return "\n".join(lines)


def _sums(weights: np.ndarray, biases: np.ndarray, names: Sequence[str]) -> list[str]:
    def term(weight: float, name: str) -> str:
        return f" {'-' if weight < 0 else '+'} {abs(weight):.6g} * {name}"

    pairs = zip(weights.T, biases, strict=True)
    return [f"{bias:.6g}" + "".join(map(term, column, names)) for column, bias in pairs]


def importance(study: Study, model: Model) -> pd.Series:
    """How much the test error rises when one input's values are shuffled, largest first."""
    predictor, generator = model.predictor_, np.random.default_rng(study.seed)
    columns = predictor.encoding.columns
    count = int(np.clip(40_000 // len(columns), 100, 2000))  # few rows are shuffled several times
    rows = np.resize(generator.permutation(study.test), count)
    values = predictor.encoding.read(study.X.iloc[rows])
    before, rises = study.error(study.losses(predictor, values, rows)), {}
    for i, column in enumerate(columns):
        shuffled = values.copy()
        generator.shuffle(shuffled[:, i])
        rises[column.name] = study.error(study.losses(predictor, shuffled, rows)) - before
    return pd.Series(rises, name=f"rise in test {study.error_name}").sort_values(ascending=False)


def responses(study: Study, model: Model, names: Sequence[str]) -> dict[str, pd.DataFrame]:
    """For each named input, the mean output over training rows as it alone sweeps its range."""
    predictor, curves = model.predictor_, {}
    rows = np.random.default_rng(study.seed).permutation(study.train)[:100]
    values = predictor.encoding.read(study.X.iloc[rows])
    known = [column.name for column in predictor.encoding.columns]
    for name in names:
        column = predictor.encoding.columns[i := known.index(name)]
        grid = np.arange(len(column.levels))[:12] if column.levels else np.array(column.knots)
        if study.X[name].nunique() > len(grid) and not column.levels:
            grid = np.union1d(grid, np.linspace(grid[0], grid[-1], 20))
        swept = np.tile(values, (len(grid), 1))
        swept[:, i] = np.repeat(grid, len(values))
        means = predictor.outputs(swept).reshape(len(grid), len(values), -1).mean(axis=1)
        index = column.levels[:12] or grid
        curves[name] = pd.DataFrame(means, index, predictor.classes or [predictor.target])
    return curves


def swings(curves: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """How far each response curve moves, from its lowest point to its highest."""
    spans = {name: np.ptp(curve.to_numpy(), axis=0).max() for name, curve in curves.items()}
    return pd.Series(spans).to_frame("swing of the mean prediction")


def choice(model: Model) -> str:
    """How to read `model.candidates_`, and what came of it."""
    network = model.predictor_.networks[0]
    chosen = f"{network.shape}, with {network.parameters:,} parameters"
    return {
        "auto": "A blend of three families, with a network of each for every fold of a "
        "cross-validation. Errors are on held-out training rows, which also set the shares.",
        "bic": f"On {model.n_rows_:,} training rows, BIC chose {chosen}.",
        "linear": f"The linear model: {chosen}.",
    }.get(model.method, f"The search chose {chosen}. Each trial's error is on validation rows.")


def misses(results: pd.DataFrame) -> str:
    if "lower" not in results:
        return f"Wrong class for {counted((results.observed != results.prediction).sum(), 'row')}."
    errors = results.observed - results.prediction
    return f"Residuals run from {digits(errors.min())} to {digits(errors.max())}."


def summary(study: Study, model: Model, baseline: Model) -> str:
    """The verdict and the reliability, after whatever was dropped, left out or filled."""
    changes = [note for note in study.notes if note.startswith(("Dropped", "Left out", "Filled"))]
    if len(changes) > 6:
        changes[5:] = [f"The report lists {len(changes) - 5} more such changes."]
    return "\n".join([*changes, verdict(study, model, baseline), reliability(study.results(model))])


def verdict(study: Study, model: Model, baseline: Model) -> str:
    """Whether the network beats the baseline, by a paired t-test over the test's split units."""
    ours, theirs = study.results(model), study.results(baseline)
    a, b = study.error(ours.loss), study.error(theirs.loss)
    gains = (theirs.loss - ours.loss).groupby(study.units[study.test]).sum()
    scores = f"test {study.error_name} {digits(a)} against {digits(b)}"
    if a >= b or model.predictor_.networks[-1].sizes[1:-1] == ():
        return f"The network does not beat the linear baseline: {scores}."
    if gains.nunique() < 2 or stats.ttest_1samp(gains, 0).pvalue > 0.05:
        return f"The network does not clearly beat the linear baseline: {scores} may be chance."
    return f"The network beats the linear baseline: {scores}."


def reliability(results: pd.DataFrame) -> str:
    """How often the intervals, or the predicted classes, were right."""
    if "lower" in results:
        hits = results.observed.between(results.lower, results.upper)
        width = digits((results.upper - results.lower).mean())
        claim = f"The {COVERAGE:.0%} intervals, {width} wide on average, held"
    else:
        hits = results.observed == results.prediction
        sure = results.filter(regex=r"^p\(").max(axis=1).mean()
        claim = f"With a mean confidence of {sure:.1%}, the predicted class was right for"
    rough = " So few rows make every test score rough." * (len(hits) < 30)
    return f"{claim} {hits.sum():,} of {len(hits):,} test rows ({hits.mean():.0%}).{rough}"


def rounded(table: pd.DataFrame) -> pd.DataFrame:
    """The table with its floats as `digits`, for display."""
    return table.map(lambda value: digits(value) if isinstance(value, float) else value)


def digits(value: float) -> str:
    """Three significant digits, or all those before the point."""
    return f"{value:,.0f}" if 99.95 <= abs(value) < 1e12 or not value else f"{value:#.3g}"


def methods(study: Study, model: Model) -> str:
    """A paragraph for the methods section of a paper."""
    table, predictor = model.candidates_, model.predictor_
    size = f"{predictor.networks[0].shape} ({predictor.networks[0].parameters:,} parameters)"
    if model.method == "auto":
        how = (
            "The model blends a linear model ({}), a small tanh network ({}) and a rectifier "
            "network with piecewise-linear input features ({}). Each was fitted once for each "
            "fold of a cross-validation, and the held-out predictions set their weights."
        ).format(*table["shape"])
    elif model.method == "bic":
        how = (
            f"Hidden tanh nodes were added to a linear model, with {design.RESTARTS} starts for "
            f"each size, and the smallest model within {design.MARGIN} of the lowest Bayesian "
            f"information criterion was kept (after Sureerattanan and Phien): {size}."
        )
    elif model.method == "linear":
        how = f"The model is linear: {size}."
    else:
        how = (
            f"A tanh network, {size}, was chosen from {len(table)} trainings by "
            f"{'a genetic algorithm' if model.method == 'ga' else 'an orthogonal-array search'} "
            "(after Inohira and Yokoi), scored on a validation part of the training rows."
        )
    error = digits(study.error(study.results(model).loss))
    return (
        f"We modelled {predictor.target} from {counted(len(predictor.encoding.columns), 'input')} "
        f"with fewnodes (method {model.method}, seed {study.seed}). Of {len(study.y):,} rows, "
        f"{len(study.test):,} were set aside at random"
        f"{'' if study.groups is None else ', in whole groups,'} for testing and took no part in "
        f"scaling, design or training. {how} Training used {' and '.join(model.trainers_)}. "
        + "Prediction intervals are quantiles of cross-validated errors. " * (not study.classify)
        + f"The test {study.error_name} was {error}."
    )
