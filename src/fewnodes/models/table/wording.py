"""The sentences in the report on a table that depend on what was found."""

from collections.abc import Iterator
from importlib.metadata import version

import pandas as pd
from scipy import stats

from fewnodes.data.reading import counted, listed
from fewnodes.models.model import COVERAGE, Model
from fewnodes.models.notes import alterations
from fewnodes.models.table.assessment import CHANCE, Assessment
from fewnodes.models.table.dataset import REMEDY
from fewnodes.models.table.estimators import NO_HELP, NetworkEstimator
from fewnodes.models.table.findings import Findings
from fewnodes.models.table.methods import in_use
from fewnodes.models.table.splits import Trial

GRADES = {"well": 0.85, "fairly well": 0.6, "only roughly": 0.3, "poorly": -float("inf")}
RAREST = 3  # classes whose recall the verdict gives
KEYS = {  # to the scores of a quantity, and of classes
    False: "RMSE, the root mean square error, is in the target's unit. R² is 1 for a perfect model "
    "and 0 for one that is no better than the mean.",
    True: "Log loss judges the probabilities, and lower is better. Recall is the share of a class "
    "that is found. AUC is how often a row of a class gets more of its probability than another.",
}
FAMILIES = {
    "linear": "a linear model",
    "quadratic": "a quadratic",
    "small": "a small tanh network",
    "deep": "a rectifier network that also reads piecewise-linear features of each input",
    "wide": "a wide layer of random tanh nodes, which acts as a Gaussian process",
}


def digits(value: float) -> str:
    """Three significant digits, or all those before the point."""
    if 0.9995 <= value < 1:  # a score that is not quite perfect
        return f"{min(value, 0.9999):.4f}"
    return f"{value:,.0f}" if 99.95 <= abs(value) < 1e12 or not value else f"{value:#.3g}"


def ranged(score: pd.Series) -> str:
    """A score with its range, if it has one."""
    value = "" if pd.isna(score.value) else digits(score.value)
    return value if pd.isna(score.low) else f"{value} ({digits(score.low)} to {digits(score.high)})"


def verdict(found: Findings) -> list[str]:
    """The answer first, then how far to trust it, and what the model is."""
    data, (first, *more) = found.data, found.data.trials
    return [
        _on_classes(found) if data.classify else _on_a_quantity(found),
        *alterations(data.cautions),
        *(f"For {_scores(found, t, 'is')}. These were held out {t.how}." for t in more),
        comparison(found.test, found.tests["linear", "test"]),
        *([] if data.classify else [intervals(found)]),
        " ".join(_models(found)),
        f"{_tested(found, first)} Brackets hold a score's 95% range.",
    ]


def _grade(skill: float, least: float) -> str:
    """In words, a skill that is 1 when perfect and 0 when guessing, and the `least` it may be."""
    if pd.isna(skill):
        return "with a skill that these test rows are too alike to show"
    if not least > 0:
        return "no better than a guess, as far as these rows can show"
    return next(word for word, bar in GRADES.items() if skill >= bar)


def _on_a_quantity(found: Findings) -> str:
    r2, rows = found.score("nse"), found.test.rows
    said = (
        f"The model predicts {found.test.target} {_grade(r2.value, r2.low)}. On "
        f"{found.data.trials[0].rows} its typical error (RMSE) is {ranged(found.score('rmse'))}, "
        f"and R² is {ranged(r2) or 'undefined'}."
    )
    if found.saved.log:
        median = (rows.miss / rows.observed).abs().median()
        said += f" It works on a log scale, and half its predictions are within {median:.0%}."
    return said


def _on_classes(found: Findings) -> str:
    test, auc = found.test, found.score("auc")
    accuracy, guess = (found.score(name).value for name in ("accuracy", "commonest"))
    hits = test.hits.groupby(test.rows.observed)
    recalls = [
        f"{own.sum():,} of {len(own):,} {name!r} (recall {own.mean():.0%})"
        for name, own in sorted(hits, key=lambda pair: test.counts[pair[0]])[:RAREST]
    ]
    said = (
        f"The model ranks rows by {test.target} {_grade(2 * auc.value - 1, 2 * auc.low - 1)}: on "
        f"{found.data.trials[0].rows} its AUC is {ranged(auc) or 'undefined'}, where 0.5 is "
        f"chance. It finds {', '.join(recalls)}. Its class is right for {accuracy:.0%} of rows; "
        f"always guessing {test.counts.index[0]!r} is right for {guess:.0%}."
    )
    if found.score("recall").value < 0.5:
        said += f" It misses most {test.counts.index[-1]!r}, so act on that class's probability."
    return said


def _scores(found: Findings, trial: Trial, verb: str) -> str:
    keys, other = (("log_loss", "auc"), "AUC") if found.data.classify else (("rmse", "nse"), "R²")
    error, skill = (ranged(found.score(key, trial.name)) or "undefined" for key in keys)
    return f"{trial.rows} the {found.test.error_name} {verb} {error} and {other} {verb} {skill}"


def _tested(found: Findings, trial: Trial) -> str:
    tested, folds = sum(len(rows) for _, rows in trial.folds), len(trial.folds)
    share = "all" if tested == len(found.data.y) else f"{tested:,} of the"
    return (
        f"For the scores on {trial.rows}, {share} {len(found.data.y):,} rows were held "
        f"out {'' if folds == 1 else f'in {folds} folds, '}{trial.how}, and the whole design was "
        "repeated without them."
    )


def comparison(ours: Assessment, baseline: Assessment) -> str:
    """Whether the network beats the baseline, by a paired t-test over the test's split units."""
    power = 1 if ours.classify else 2
    gains = (baseline.rows.miss**power - ours.rows.miss**power).groupby(ours.rows.unit).sum()
    scores = f"test {ours.error_name} {digits(ours.error)} against {digits(baseline.error)}"
    only_linear = all(_kind(model) == FAMILIES["linear"] for model, _ in ours.parts)
    if ours.error >= baseline.error or only_linear:
        return f"The network does not beat the linear baseline: {scores}."
    if gains.nunique() < 2 or stats.ttest_1samp(gains, 0).pvalue > CHANCE:
        doubt = "but the gap may be chance"
        return f"The network does not clearly beat the linear baseline: {scores}, {doubt}."
    return f"The network beats the linear baseline: {scores}."


def intervals(found: Findings) -> str:
    """How often the intervals held, and what the saved ones promise."""
    held = []
    for trial in found.data.trials:
        hits = found.tests["network", trial.name].hits
        held.append(f"{hits.sum():,} of {len(hits):,} {trial.rows} ({hits.mean():.0%})")
    said = f"The {found.test.level:.0%} intervals held for {' and '.join(held)}."
    if found.stretch > 1:
        said += f" That is too few, so the saved ones are {found.stretch:.2f} times as wide."
    if found.test.level < COVERAGE:
        said += " So few rows allow no higher level in the test; the saved intervals, from all"
        said += f" rows, are of {found.saved.level:.0%}."
    return said


def _kind(model: Model) -> str:
    first, *more = model.networks
    if more:
        return f"a blend of {len(model.networks)} networks"
    if len(first.sizes) > 2:
        return f"one network, {first.shape},"
    return FAMILIES["quadratic" if model.encoding.products else "linear"]


def named(model: NetworkEstimator) -> str:
    """What kind of model this is, in a few words."""
    first, *more = model.predictor_.networks
    size = "" if more else f" with {counted(in_use(first), 'parameter')}"
    return _kind(model.predictor_) + size


def _models(found: Findings) -> Iterator[str]:
    small, rows = found.fitted["bic"], found.model.n_rows_
    yield f"The saved model is {named(found.model)}, trained on all {rows:,} rows."
    if small is found.model:
        yield "The equation in the report is that same model."
    else:
        test = found.tests["bic", "test"]
        yield f"The equation in the report is a different model: {named(small)}, whose test"
        yield f"{test.error_name} is {digits(test.error)}; --method bic saves such a model."
    if dropped := [name for name, why in small.left_out_.items() if why == NO_HELP]:
        yield f"BIC dropped {listed(dropped)} from the equation."


def printed(found: Findings) -> str:
    """Which model the equation is, and how to take it elsewhere."""
    small = found.fitted["bic"]
    said = "This is the saved model."
    if small is not found.model:
        said = f"This is not the saved model. It was fitted to {small.n_rows_:,} rows, and "
        said += "--method bic saves such a model."
    if not found.data.classify and found.score("nse", model="bic").value <= 0:
        said += " On unseen rows it does no better than the mean, so do not rely on it."
    return f"{said} The command fewnodes equation writes a saved one in Python, C or a spreadsheet."


def _design(model: NetworkEstimator) -> str:
    table = model.candidates_
    if model.nodes is not None:
        return f"The number of hidden tanh nodes was fixed at {model.nodes}."
    if model.method == "auto":
        used = list(table[table.share > 0].itertuples())
        parts = "; ".join(f"{FAMILIES[r.family]} ({r.shape}, weight {r.share:.2f})" for r in used)
        if len(used) == 1:
            return f"It was kept over a blend of networks by an inner cross-validation: {parts}."
        return (
            f"It blends these families: {parts}. Each was fitted in every fold of an inner "
            "cross-validation, whose held-out predictions set the weights."
        )
    if model.method == "bic":
        return (
            "Hidden tanh nodes were added to a linear model (after Sureerattanan and Phien), "
            "inputs were dropped where that lowered the extended Bayesian information criterion, "
            "and the smallest model whose criterion was within chance of the lowest was kept."
        )
    search = "a genetic algorithm" if model.method == "ga" else "a designed search"
    return (
        f"Its size was chosen from {len(table)} trainings by {search} (after Inohira and Yokoi), "
        "scored on a validation part of the training rows."
    )


def methods(found: Findings) -> str:
    """A paragraph for the methods section of a paper."""
    data, model, saved = found.data, found.model, found.saved
    columns = saved.encoding.columns
    logs = ([saved.target] if saved.log else []) + [c.name for c in columns if c.log]
    changes = [note.text for note in data.notes if note.kind in ("left out", "dropped", "filled")]
    sentences = [
        f"We modelled {saved.target} from {counted(len(columns), 'input')} "
        f"({listed([column.name for column in columns])}) in {len(data.y):,} rows with fewnodes "
        f"{version('fewnodes')} (method {model.method}, seed {data.seed}).",
        *(text.removesuffix(REMEDY) for text in changes),
        "Numbers were standardised, and each level of a text column became an indicator.",
        logs and f"The marginal likelihood favoured the logarithm of {listed(logs)}.",
        f"The final model is {named(model)}, trained on all rows.",
        model.method != "linear" and _design(model),
        f"Training used {', and '.join(model.trainers_)}.",
        saved.floor is not None and "Predictions below zero were set to zero.",
        saved.band
        and f"The {saved.level:.0%} prediction intervals are quantiles of cross-validated errors.",
        *(_tested(found, trial) for trial in data.trials),
        f"On {_scores(found, data.trials[0], 'was')};",
        "the ranges are 95% bootstrap intervals over the held-out rows.",
        comparison(found.test, found.tests["linear", "test"]),
        saved.band and intervals(found),
    ]
    return " ".join(str(sentence) for sentence in sentences if sentence)
