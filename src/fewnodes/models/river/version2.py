"""The forecaster that this release trains: it bridges gaps and uses what is known ahead."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from fewnodes.models.model import Model
from fewnodes.models.recipe import Recipe
from fewnodes.models.river.days import lacking
from fewnodes.models.river.features import LEAST_VALUES, LONGEST_GAP, WINDOW, Features, can_issue
from fewnodes.models.river.model import Issued, RiverModel
from fewnodes.models.river.outlook import Outlook
from fewnodes.models.river.screening import Screen, taken_as_missing
from fewnodes.models.times import DAY

MAX_LEAD = 30
OUTSIDE_DAYS = 3  # the latest days whose values can mark a forecast as `outside`


@dataclass(repr=False)
class Version2(RiverModel):
    """For each lead, an outlook from the past alone and, with `known_ahead`, an informed one."""

    features: Features
    screen: Screen
    known_ahead: list[str]
    thresholds: list[float]
    reading: Recipe
    leads: list[int] = field(default_factory=list)
    outlooks: list[Outlook] = field(default_factory=list)
    informed: list[Outlook] = field(default_factory=list)

    @property
    def predictors(self) -> list[Model]:
        return [outlook.predictor for outlook in self.informed or self.outlooks]

    def issue(self, record: pd.DataFrame, latest: bool) -> Issued:
        today = self._today(record)
        record, notes = self.screen(record)
        spikes = self.screen.spikes(record)
        notes += [taken_as_missing(spikes)] if len(spikes) else []
        believed = record.copy()
        believed.loc[spikes.index, spikes.name] = np.nan
        past = self.features.past(believed[:today])
        for day in spikes.index:  # on its own day, nobody could know
            past.update(self.features.past(record[:day].tail(WINDOW)).tail(1))
        past = past.tail(1) if latest else past
        by_lead = [self._forecasts(i, past, record) for i in range(len(self.leads))]
        if today not in past.index:
            short = record.loc[:, ~can_issue(record).loc[today]]
            obstacle = (
                f"each column needs a value in the latest {LONGEST_GAP + 1} days and "
                f"{LEAST_VALUES} in the latest {WINDOW}, and the record lacks "
                f"{lacking(short, today, WINDOW)}"
            )
            return Issued(by_lead, today, notes, obstacle)
        start = f"The forecast of {today:%Y-%m-%d}"
        if today < record.index[-1]:
            used = "are taken as known ahead" if self.known_ahead else "are in the future"
            notes.append(f"{start} is the latest: later rows {used}.")
        if gaps := lacking(believed, today, WINDOW):
            notes.append(f"{start} is marked `filled`: the record lacks {gaps}.")
        if self.known_ahead and by_lead[-1].ahead_missing[today]:
            last = today + self.leads[-1] * DAY
            gaps = lacking(record[self.known_ahead], last, self.leads[-1])
            said = f"uses the past alone where marked `ahead_missing`: it lacks {gaps}"
            notes.append(f"{start} {said}.")
        return Issued(by_lead, today, notes, "")

    def _today(self, record: pd.DataFrame) -> pd.Timestamp:
        """The record's last day, unless the rows past the last flow are for days to come."""
        end, now = record.index[-1], pd.Timestamp.now().normalize()
        fillers = self.screen.impossible(record).iloc[:, 0] & (record.index > now)  # such as zeros
        last_flow = record.iloc[:, 0].mask(fillers).last_valid_index() or end
        later = record.loc[record.index > last_flow, self.known_ahead].dropna(how="all")
        if later.empty:
            return max(last_flow, min(end, now))
        # Nobody forecasts rain for a day that is over, or beyond the longest lead.
        earliest, yesterday = later.index[-1] - MAX_LEAD * DAY, now - DAY
        return max(last_flow, earliest, yesterday if end >= yesterday else earliest)

    def _forecasts(self, i: int, past: pd.DataFrame, record: pd.DataFrame) -> pd.DataFrame:
        """The forecasts of lead number `i`, with their marks."""
        features, lead, beyond = self.features, self.leads[i], self.features.beyond(record)
        table = self.outlooks[i](past, features, self.thresholds)
        outside = beyond.any(axis=1).rolling(OUTSIDE_DAYS, min_periods=1).max() > 0
        marks = {"outside": outside[past.index], "filled": past["gaps"].any(axis=1)}
        if self.known_ahead:
            known = features.with_coming(past, record, self.known_ahead, lead)
            table.loc[known.index] = self.informed[i](known, features, self.thresholds)
            coming = beyond[self.known_ahead].any(axis=1).rolling(lead).max().shift(-lead) > 0
            marks["ahead_missing"] = ~past.index.isin(known.index)
            marks["outside"] |= coming[past.index] & ~marks["ahead_missing"]
        return table.assign(**marks)

    def to_dict(self) -> dict[str, Any]:
        return json.loads(json.dumps(asdict(self), default=np.ndarray.tolist))

    @classmethod
    def from_dict(cls, body: dict[str, Any]) -> Self:
        kinds = {"features": Features, "screen": Screen, "reading": Recipe}
        parts = {name: kind(**body[name]) for name, kind in kinds.items()}
        parts |= {n: [*map(Outlook.from_dict, body[n])] for n in ("outlooks", "informed")}
        return cls(**body | parts)
