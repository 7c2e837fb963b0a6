"""What every saved forecaster does. It needs NumPy and pandas alone, so it starts quickly."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from fewnodes.data.layout import File
from fewnodes.data.records import parse_record
from fewnodes.errors import InputError
from fewnodes.models.model import Model
from fewnodes.models.recipe import Recipe
from fewnodes.models.river.days import daily
from fewnodes.models.river.features import Features
from fewnodes.models.times import DAY


class Issued(NamedTuple):
    by_lead: list[pd.DataFrame]  # the forecasts, by day of issue
    today: pd.Timestamp  # the day on which a current forecast is issued
    notes: list[str]
    obstacle: str  # why there is none on that day, if so


class RiverModel(ABC):
    """A fitted forecaster. Version 1 can only predict."""

    features: Features
    leads: list[int]
    reading: Recipe

    @property
    def predictors(self) -> list[Model]:
        """The networks of each lead. A single one gives the flow, and is an equation."""
        raise InputError("A version-1 forecaster is no equation. Fit it with --method bic.")

    @abstractmethod
    def issue(self, record: pd.DataFrame, latest: bool) -> Issued: ...

    def to_dict(self) -> dict[str, Any]:
        raise InputError("A version-1 forecaster cannot be saved again. Copy its file.")

    def predict(self, record: pd.DataFrame, latest: bool = False) -> pd.DataFrame:
        """A dated forecast for each lead, from every day of `record` or from the `latest` alone.

        `attrs` holds `notes`, and whether the last forecast is `current`. The `latest` must be.
        """
        by_lead, today, notes, obstacle = self.issue(daily(record, self.features.columns), latest)
        days, parts = by_lead[0].index, []
        if obstacle:
            said = f"No forecast can be issued on {today:%Y-%m-%d}: {obstacle}."
            if latest or days.empty:
                raise InputError(" ".join([said, *notes, "Add the missing days."]))
            notes.append(f"{said} The latest was issued on {days[-1]:%Y-%m-%d}.")
        for lead, part in zip(self.leads, by_lead, strict=True):
            part = part.assign(date=days + lead * DAY, lead=lead, issued=days)
            parts.append(part[days == today] if latest else part)
        first = ["date", "prediction", "lower", "upper", "lead", "issued", "outside"]
        table = pd.concat(parts, ignore_index=True)[[*dict.fromkeys([*first, *parts[0]])]]
        table = table.sort_values(["issued", "lead"], ignore_index=True)
        if outside := table.issued[table.outside].nunique():
            notes.append(
                f"The forecasts of {outside} day(s), marked `outside`, start from values "
                "beyond the training range. Check the units, and treat them with care."
            )
        table.attrs = {"notes": notes, "current": not obstacle}
        return table

    def predict_files(
        self, files: Sequence[File], latest: bool = False, **given: Any
    ) -> pd.DataFrame:
        """The forecasts from a record's `files`, read as in training or as `given`."""
        options = self.reading.for_reading(given)
        record = parse_record(files, self.features.columns, options, strict=False).annotated()
        table = self.predict(record, latest)
        table.attrs["notes"] = record.attrs["notes"] + table.attrs["notes"]
        if latest and (age := (pd.Timestamp.now() - table.issued[0]).days) > 1:
            table.attrs["notes"].append(f"This forecast is {age:,} days old. Is the record stale?")
        return table

    def __repr__(self) -> str:
        return f"RiverModel({self.features.columns[0]!r}, leads {self.leads})"
