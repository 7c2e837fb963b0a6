"""The tables in the report on a user's table, with headings that need no key."""

import pandas as pd

from fewnodes.data.reading import listed
from fewnodes.models.inputs import as_labels, as_quantity, holds_dates
from fewnodes.models.table.dataset import Dataset
from fewnodes.models.table.findings import Findings
from fewnodes.models.table.wording import digits, ranged
from fewnodes.models.times import as_date

SCORES = {
    "rmse": "RMSE",
    "mae": "Mean absolute error",
    "nse": "R²",
    "coverage": "Share inside their interval",
    "log_loss": "Log loss",
    "accuracy": "Share right",
    "commonest": "Share of the commonest class",
    "recall": "Recall of the rarest",
    "auc": "AUC",
}
HEADINGS = {"bic": "BIC above the lowest", "first": "First layer", "second": "Second layer"}


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """Numbers at three digits, nothing for a gap, and capitals in the headings."""

    def cell(value: object) -> object:
        return "" if pd.isna(value) else digits(value) if isinstance(value, float) else value

    return table.map(cell).rename(columns=lambda c: HEADINGS.get(c, c[0].upper() + c[1:]))


def columns(data: Dataset) -> pd.DataFrame:
    rows = []
    for name, values in [*data.X.items(), (data.y.name, data.y)]:
        if (numbers := as_quantity(values)) is None or (values is data.y and data.classify):
            held = listed(sorted(as_labels(values).dropna().unique()), most=6)
        else:
            ends = pd.Series(numbers).agg(["min", "max"])
            held = " to ".join(map(as_date if holds_dates(values) else "{:,.7g}".format, ends))
        role = "target" if values is data.y else "input"
        rows.append((name, role, held, values.nunique(), values.isna().sum()))
    return pd.DataFrame(rows, columns=["Column", "Role", "Values", "Distinct", "Empty"])


def scores(found: Findings) -> pd.DataFrame:
    models = {"network": "saved", "bic": "equation", "linear": "linear baseline"}
    splits = {trial.name: trial.rows for trial in found.data.trials} | {"train": "training rows"}
    table = found.metrics.assign(text=found.metrics.apply(ranged, axis=1))
    if found.fitted["bic"] is found.model:
        table = table[table.model != "bic"]
    table = table.sort_values("split", key=lambda own: own.map(list(splits).index), kind="stable")
    table = table.assign(split=table.split.map(splits), model=table.model.map(models))
    table = table.pivot_table("text", ["split", "model"], "metric", "first", sort=False)
    headings = SCORES | {"split": "Scored on", "model": "Model"}
    return table.reset_index().rename(columns=headings).rename_axis(columns=None)


def candidates(found: Findings) -> pd.DataFrame:
    """What the saved model was chosen from, or blended of."""
    error = f"Held-out {error_label(found)}"
    return readable(found.model.candidates_.rename(columns={"error": error}))


def sizes(found: Findings) -> pd.DataFrame:
    table = found.sizes.assign(chosen=found.sizes.chosen.map({True: "chosen", False: ""}))
    table["bic"] = table["bic"].round().astype(int)
    headings = {"error": f"Training {error_label(found, 'bic')}", "chosen": "Choice"}
    headings["unseen"] = f"{found.test.error_name} on {found.data.trials[0].rows}"
    order = ["nodes", "inputs", "shape", "parameters", "error", "bic", "unseen", "chosen"]
    return readable(table[order].rename(columns=headings))


def error_label(found: Findings, model: str = "network") -> str:
    """The name of the errors in a fitted model's `candidates_`."""
    return found.test.error_label(found.fitted[model].predictor_.log)
