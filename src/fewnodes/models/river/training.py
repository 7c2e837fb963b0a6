"""Training a forecaster on one stretch of a record, lead by lead."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from fewnodes.models.recipe import Recipe
from fewnodes.models.river.blend import blended, widths
from fewnodes.models.river.features import Features
from fewnodes.models.river.outlook import Outlook
from fewnodes.models.river.patterns import Patterns, with_gaps
from fewnodes.models.river.screening import Screen
from fewnodes.models.river.small import by_bic
from fewnodes.models.river.version2 import Version2


@dataclass(frozen=True)
class Settings:
    """A Forecaster's settings, checked. A `small` network has `nodes`, or as many as BIC finds."""

    small: bool
    nodes: int | None
    widths: Sequence[int]
    members: int
    seed: int
    known_ahead: list[str]
    thresholds: list[float]


class Training:
    """`model` gains a lead at each `add`. Nothing but `record` has any bearing on it."""

    def __init__(self, record: pd.DataFrame, settings: Settings, attrs: dict) -> None:
        screen, self.settings = Screen.of(record), settings
        self.record, self.notes = screen(record)
        features, reading = Features.of(self.record, screen.rain), Recipe.of(self.record, attrs)
        self.model = Version2(features, screen, settings.known_ahead, settings.thresholds, reading)
        simulated = with_gaps(self.record, features, settings.seed)
        self.past = pd.concat([features.past(self.record), simulated])
        self.candidates: list[pd.DataFrame] = []

    def add(self, lead: int) -> None:
        model = self.model
        model.leads.append(lead)
        model.outlooks.append(self._outlook(self.past, lead, informed=False))
        if model.known_ahead:
            known = model.features.with_coming(self.past, self.record, model.known_ahead, lead)
            model.informed.append(self._outlook(known, lead, informed=True))

    def _outlook(self, known: pd.DataFrame, lead: int, informed: bool) -> Outlook:
        settings = self.settings
        patterns = Patterns.of(self.model.features, lead, known, self.record.iloc[:, 0])
        if settings.small:
            outlook, table = by_bic(patterns, settings.nodes, settings.seed)
            if informed or not settings.known_ahead:  # the evidence for the model's `predictors`
                self.candidates.append(table.assign(lead=lead))
            return outlook
        if not self.candidates:  # the shortest lead chooses the width for all
            self.candidates.append(widths(patterns, settings.widths, settings.seed))
        width = self.candidates[0].query("chosen").nodes.item()
        return blended(patterns, width, settings.members, settings.seed)
