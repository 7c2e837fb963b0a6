"""One table from file to scores: which rows and columns are used, and how the models fare."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from fewnodes.criteria import efficiency_index
from fewnodes.data import shipped, splits
from fewnodes.data.encoding import counted, holds_numbers, identifies, labels, listed, numbers
from fewnodes.data.export import to_csv
from fewnodes.data.tables import find_column, read_table
from fewnodes.errors import InputError, unknown, whole_number
from fewnodes.models import modelfile
from fewnodes.models.estimators import NetworkClassifier, NetworkRegressor
from fewnodes.models.predictor import Predictor

Model = NetworkRegressor | NetworkClassifier
TASKS = ("auto", "regression", "classification")
MIN_ROWS = 10


@dataclass(repr=False)
class Study:
    """A table split once into `train` and `test` rows. Models see the training rows only."""

    X: pd.DataFrame
    y: pd.Series
    classify: bool
    units: np.ndarray  # rows with one label are never split
    groups: np.ndarray | None
    train: np.ndarray
    test: np.ndarray
    seed: int
    notes: list[str]

    @classmethod
    def read(
        cls,
        table: str | Path = "",
        target: str = "",
        inputs: list[str] | None = None,
        group: str = "",
        task: str = "auto",
        seed: int = 0,
    ) -> "Study":
        """The study of a file, or of the shipped concrete tests if none is given."""
        if task not in TASKS:
            raise unknown("task", task, TASKS)
        if whole_number("seed", seed, 0) >= 2**32:
            raise InputError(f"seed must be below 2**32, not {seed}.")
        if not table:
            table, target = shipped.path("concrete"), target or "compressive_strength"
        frame = read_table(table, [group] * bool(group), [target, *inputs] if inputs else [])
        if not target:
            raise InputError(f"Give the target, which is one of {listed(list(frame))}.")
        target, group = find_column(frame, target), group and find_column(frame, group)
        notes = [f"Read {len(frame):,} rows and {frame.shape[1]} columns from {Path(table).name}."]
        notes += frame.attrs["notes"]
        if (known := frame[target].count()) < MIN_ROWS:
            raise InputError(f"Only {known} row(s) have a {target!r}; at least {MIN_ROWS} must.")
        names = _inputs(frame, target, group, inputs, notes)
        if empty := frame[target].isna().sum():
            notes.append(f"Dropped {counted(empty, 'row')} with no value of {target!r}.")
        frame = frame.dropna(subset=[target])
        X, (y, classify) = frame[names], _target(frame[target], task, notes)
        if filled := X.isna().any(axis=1).sum():
            notes.append(f"Filled empty inputs in {counted(filled, 'row')} with training averages.")
        groups = frame[group].to_numpy() if group else None
        units = splits.units(X, y, groups)
        if units.max() < 2:
            raise InputError(f"{group!r} has under three groups, too few to split. Choose another.")
        folds = splits.folds(units, 5, seed)
        train, test = min(folds, key=lambda fold: abs(len(fold[1]) - len(X) / 5))
        notes.append(
            f"Set aside {len(test):,} rows for the test and kept {len(train):,} for training."
            + f" Each group of {group!r} stayed on one side." * bool(group)
        )
        if twins := np.isin(splits.codes(X)[test], splits.codes(X)[train]).sum():
            notes.append(
                f"Few settings are repeated many times, so {counted(twins, 'test row')} have the "
                "inputs of a training row. The test says little about new settings."
            )
        elif repeats := X.duplicated().sum():
            notes.append(f"Kept {counted(repeats, 'row')} with the row whose inputs they repeat.")
        if classify and (unseen := sorted(set(y.iloc[test]) - set(y.iloc[train]))):
            notes.append(f"No training row is of class {listed(unseen)}, so no model predicts it.")
        return cls(X, y, classify, units, groups, train, test, seed, notes)

    def columns(self) -> pd.DataFrame:
        """What each column holds."""

        def describe(values: pd.Series, role: str) -> dict:
            if holds_numbers(values) and not (self.classify and role == "target"):
                held = f"{numbers(values.dropna()).min():g} to {numbers(values.dropna()).max():g}"
            else:
                held = listed(sorted(values.dropna().unique()), 6)
            empty = values.isna().sum()
            return {"role": role, "values": held, "distinct": values.nunique(), "empty": empty}

        rows = [describe(self.X[name], "input") for name in self.X] + [describe(self.y, "target")]
        return pd.DataFrame(rows, index=[*self.X, self.y.name])

    def fit(self, method: str = "auto", most: int | None = None) -> Model:
        """A model of the training rows, or of a random `most` of them."""
        rows = np.sort(np.random.default_rng(self.seed).permutation(self.train)[:most])
        kind = NetworkClassifier if self.classify else NetworkRegressor
        groups = None if self.groups is None else self.groups[rows]
        model = kind(method, self.seed, drop_ids=False)
        return model.fit(self.X.iloc[rows], self.y.iloc[rows], groups)

    def losses(self, predictor: Predictor, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Each row's squared error or log loss, for inputs as `Encoding.read` gives them."""
        outputs, y = predictor.outputs(values), self.y.to_numpy()[rows]
        if self.classify:
            right = y[:, None] == np.array(predictor.classes, dtype=object)
            return -np.log(np.maximum((outputs * right).sum(axis=1), 1e-15))
        return (outputs[:, 0] - y) ** 2

    def error(self, losses: np.ndarray) -> float:
        """The log loss or the RMSE."""
        return float(losses.mean() if self.classify else losses.mean() ** 0.5)

    @property
    def error_name(self) -> str:
        return "log loss" if self.classify else "RMSE"

    def results(self, model: Model, split: str = "test") -> pd.DataFrame:
        """The predictions for one split, with the `observed` values and each row's `loss`."""
        rows, predictor = getattr(self, split), model.predictor_
        X = self.X.iloc[rows]
        loss = self.losses(predictor, predictor.encoding.read(X), rows)
        return predictor.predict(X).assign(observed=self.y.iloc[rows], loss=loss)

    def metrics(self, models: dict[str, Model]) -> pd.DataFrame:
        """Every score, as rows of model, split, metric and value."""
        rows = [
            (name, split, metric, float(value))
            for name, model in models.items()
            for split in ("train", "test")
            for metric, value in self._scores(self.results(model, split)).items()
        ]
        return pd.DataFrame(rows, columns=["model", "split", "metric", "value"])

    def _scores(self, results: pd.DataFrame) -> dict[str, float]:
        y, predicted, error = results.observed, results.prediction, self.error(results.loss)
        if self.classify:
            return {"log_loss": error, "accuracy": (y == predicted).mean()}
        return {
            "rmse": error,
            "mae": (y - predicted).abs().mean(),
            "nse": efficiency_index(y, predicted) if y.nunique() > 1 else np.nan,
            "coverage": y.between(results.lower, results.upper).mean(),
        }

    def save(self, model: Model, metrics: pd.DataFrame, out: str | Path) -> None:
        model.save(Path(out) / "model.json")
        modelfile.write_text(Path(out) / "metrics.csv", to_csv(metrics))


def _inputs(
    frame: pd.DataFrame, target: str, group: str, given: list[str] | None, notes: list[str]
) -> list[str]:
    """The columns to learn from. One that the user names is left out only if it is constant."""
    names = list(dict.fromkeys(find_column(frame, name) for name in given or []))
    if target in (*names, group):
        raise InputError(f"{target!r} is the target, so it cannot be an input or the group too.")
    names = names or [name for name in frame if name not in (target, group)]
    kept = []
    for name in names:
        values = frame[name]
        counts_rows = any(np.array_equal(values, np.arange(len(frame)) + first) for first in (0, 1))
        if values.nunique() < 2:
            notes.append(f"Left out {name!r}: it does not vary.")
        elif not given and (identifies(values) or (counts_rows and len(names) > 1)):
            notes.append(f"Left out {name!r}: it only names the rows. --inputs can bring it back.")
        else:
            kept.append(name)
    if not kept:
        raise InputError(f"No column is left to predict {target!r} from. Name some with --inputs.")
    return kept


def _target(values: pd.Series, task: str, notes: list[str]) -> tuple[pd.Series, bool]:
    """The target as numbers or as class names, and whether it is the latter."""
    name, distinct, text = values.name, values.nunique(), values.dtype.kind == "O"
    if distinct < 2:
        raise InputError(f"{name!r} is the same in every row. Choose a target that varies.")
    if task == "regression" or (task == "auto" and not text and distinct > 2):
        y = pd.Series(numbers(values), values.index, name=name)
        if task == "auto" and distinct <= 10:
            notes.append(f"Took {name!r} as a quantity. For classes, give --task classification.")
        return y, False
    if distinct > len(values) / 2:
        raise InputError(f"{name!r} has a different class in most rows. Choose another target.")
    notes.append(f"Took {name!r} as {distinct} classes.")
    return labels(values), True
