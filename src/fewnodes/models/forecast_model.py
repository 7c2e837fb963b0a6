"""A fitted forecaster as plain data. It needs NumPy and pandas alone, so it starts quickly."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fewnodes.data.lags import Features
from fewnodes.data.records import daily, read_record
from fewnodes.data.tables import File
from fewnodes.errors import InputError
from fewnodes.models import modelfile
from fewnodes.models.predictor import Predictor

POWER = 0.3  # networks learn the change in flow over restlessness to this power


def stirred(restless: pd.Series) -> pd.Series:
    """Near 0 on a quiet river, and 1 after rain or in flood."""
    return np.tanh(restless) ** 2


def changes(predictor: Predictor, inputs: pd.DataFrame, restless: pd.Series) -> pd.Series:
    """The forecast change in flow. The offset fades out on a quiet river."""
    outputs = predictor.outputs(predictor.encoding.read(inputs))[:, 0] - predictor.offset
    return outputs * restless**POWER + predictor.offset * stirred(restless)


@dataclass(repr=False)
class ForecastModel:
    """A Predictor for each lead. Its band is by restlessness, and in multiples of it."""

    features: Features
    leads: list[int]
    predictors: list[Predictor]
    options: dict[str, Any]  # how the record was read

    def predict(self, record: pd.DataFrame) -> pd.DataFrame:
        """A dated forecast for each lead from every day that has the history it needs.

        `outside` marks those from values beyond the training range. See also `attrs["notes"]`.
        """
        features = self.features
        record = daily(record, features.columns)
        inputs, restless = features(record)
        notes = self._stale(record, inputs.index)
        beyond = ((record < features.low) | (record > features.high)).any(axis=1)
        outside = beyond.rolling(features.days, min_periods=1).max()[inputs.index] > 0
        floor, parts = 0 if features.low[0] >= 0 else None, []
        for lead, predictor in zip(self.leads, self.predictors, strict=True):
            change = changes(predictor, inputs, restless)
            flow = (record.iloc[:, 0][inputs.index] + change).clip(floor)
            at, low, high = np.transpose(predictor.band)
            lower, upper = (flow + restless * np.interp(restless, at, q) for q in (low, high))
            part = {"date": inputs.index + pd.Timedelta(days=lead), "prediction": flow}
            part |= {"lower": lower.clip(floor), "upper": upper, "lead": lead}
            parts.append(pd.DataFrame(part | {"issued": inputs.index, "outside": outside}))
        table = pd.concat(parts).sort_values(["issued", "lead"], ignore_index=True)
        if outside.any():
            notes.append(
                f"The forecasts of {outside.sum()} day(s), marked `outside`, start from values "
                "beyond the training range. Check the units, and treat them with care."
            )
        table.attrs = {"notes": notes}
        return table

    def _stale(self, record: pd.DataFrame, issued: pd.Index) -> list[str]:
        """A sentence on the missing days, if the record's last day gives no forecast."""
        last, window = record.index[-1], self.features.window
        if last in issued:
            return []
        needed = record.reindex(pd.date_range(end=last, periods=window)).isna()
        gaps = [
            f"{name!r} on {_spans(needed.index[no])}" for name, no in needed.items() if no.any()
        ]
        said = (
            f"No forecast can be issued on {last:%Y-%m-%d}: it needs the latest {window} day(s), "
            f"and the record lacks {' and '.join(gaps)}."
        )
        if issued.empty:
            raise InputError(f"{said} Add those days.")
        return [f"{said} The latest was issued on {issued[-1]:%Y-%m-%d}."]

    def save(self, path: str | Path) -> None:
        body = vars(self) | {"features": asdict(self.features)}
        body["predictors"] = [predictor.to_dict() for predictor in self.predictors]
        modelfile.write(path, "forecast", body)

    def __repr__(self) -> str:
        return f"ForecastModel({self.features.columns[0]!r}, leads {self.leads})"


def _spans(days: pd.DatetimeIndex) -> str:
    dates = days.to_series()
    runs = dates.dt.strftime("%Y-%m-%d").groupby((dates.diff().dt.days != 1).cumsum())
    return ", ".join(" to ".join(dict.fromkeys(run.iloc[[0, -1]])) for _, run in runs)


def predict_record(body: dict[str, Any], data_path: File | Sequence[File]) -> pd.DataFrame:
    """The forecasts of a model file's `body` for one file or several, read as in training."""
    with modelfile.intact("The model file"):
        predictors = [Predictor.from_dict(predictor) for predictor in body["predictors"]]
        features = Features(**body["features"])
        model = ForecastModel(features, body["leads"], predictors, body["options"])
    try:
        record = read_record(data_path, keep=model.features.columns, strict=False, **model.options)
    except InputError as error:  # the options it names belong to the other command
        hint = " (Options go to `fewnodes forecast`.)" * ("--" in str(error))
        raise InputError(f"{error}{hint}") from None
    table = model.predict(record)
    table.attrs["notes"] = record.attrs["notes"] + table.attrs["notes"]
    return table
