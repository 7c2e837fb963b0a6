"""Forecasts of a daily record, tested on its later years and then trained on them all."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from fewnodes.data.columns import find_column
from fewnodes.errors import InputError, one_of, whole_number
from fewnodes.jobs.progress import Progress
from fewnodes.models.inputs import why_useless
from fewnodes.models.modelfile import save_model
from fewnodes.models.recipe import Recipe
from fewnodes.models.river import baselines, skill
from fewnodes.models.river.blend import blended, widths
from fewnodes.models.river.days import checked, daily
from fewnodes.models.river.features import LONGEST_GAP, Features
from fewnodes.models.river.outlook import Outlook
from fewnodes.models.river.patterns import Patterns, require_days, with_gaps
from fewnodes.models.river.screening import Screen
from fewnodes.models.river.small import by_bic
from fewnodes.models.river.version2 import MAX_LEAD, Version2
from fewnodes.models.trainers.blas import one_thread

MAX_INPUTS, LEAST_DAYS = 20, 150
MAX_NODES, MAX_WIDTH, MAX_MEMBERS = 50, 512, 50
WIDTHS = (16, 32)  # tried by default
RECENT = 3650  # days, of which an input that nobody named must cover half
NEARLY_ALL = 0.9  # the share that it must cover if it is mostly one value


@dataclass
class Forecaster:
    """Forecasts a column of a daily record from its own past and that of other columns.

    After `fit`: `model_` (trained on the whole record), `tested_model_` (on the days before
    `test_from_`), `test_` (its forecasts beside the baselines), `record_` (the columns used),
    `candidates_` (the evidence for the design) and `notes_`.

    Args:
        target: The column to forecast.
        leads: Days ahead, from 1 to 30.
        inputs: Other columns; by default all that are useful.
        test_from: The test's first day, such as "2015-01-01"; by default the last fifth is tested.
        seed: Decides the first weights and the batches.
        nodes: The layer widths to try or, as a bare number, the size of one small network.
        members: The number of networks in a blend. At least two are trained.
        method: "auto" for a blend, or "bic" for one small network, as in paper 1.
        known_ahead: Inputs, such as rain, whose coming values will be supplied.
        thresholds: Flows whose chance of being exceeded is forecast.

    >>> from fewnodes.data import shipped
    >>> record = shipped.load("juniata")["2019":]
    >>> forecaster = Forecaster("discharge", thresholds=[900]).fit(record)
    >>> latest = forecaster.predict(record, latest=True)
    >>> latest.date.item(), latest["p(>900)"].item() < 0.05
    (Timestamp('2021-01-01 00:00:00'), True)
    """

    target: str
    leads: int | Sequence[int] = (1,)
    inputs: Sequence[str] = ()
    test_from: str = ""
    seed: int = 0
    nodes: int | Sequence[int] = WIDTHS
    members: int = 8
    method: str = "auto"
    known_ahead: Sequence[str] = ()
    thresholds: float | Sequence[float] = ()

    def fit(self, record: pd.DataFrame, progress: Progress = None) -> Self:
        """Test on `record`, a DataFrame by day, and train on it. `progress` counts the leads."""
        leads = _whole_numbers("leads", self.leads, MAX_LEAD)
        settings, attrs = self._settings(checked(record)), record.attrs
        record = self._useful(record, settings.known_ahead)
        earlier = record[record.index < self.test_from_]  # all that the tested model sees
        tested, final = Training(earlier, settings, attrs), Training(record, settings, attrs)
        flow, rivals = final.record.iloc[:, 0], []
        for lead in leads:  # too few days for any lead is an error now, before the long work
            tested.patterns(lead)
        baselines.require_test_days(tested.model, record, flow, self.test_from_, leads)
        if settings.small:
            rivals.append(Training(earlier, replace(settings, small=False), attrs))
        else:
            final.candidates = tested.candidates  # shared, so the saved model has the tested width
        with one_thread():
            for lead in leads:
                for training in (tested, *rivals, final):
                    training.add(lead)
                if progress:
                    progress(1)
        self.test_ = baselines.compared(tested.model, record, flow, self.test_from_)
        for rival in rivals:
            self.test_ = baselines.beside(self.test_, "auto", rival.model, record)
        self.model_, self.tested_model_, self.record_ = final.model, tested.model, final.record
        self.candidates_ = pd.concat(final.candidates, ignore_index=True)
        self.notes_ += final.notes
        return self

    def predict(self, record: pd.DataFrame, latest: bool = False) -> pd.DataFrame:
        """A row for each lead and each day of `record`, or for its `latest` day alone."""
        return self._fitted().model_.predict(record, latest)

    def metrics(self) -> pd.DataFrame:
        """The test's measures, as rows of model, split, metric, value and lead."""
        return skill.metrics(self._fitted().test_, self.model_.thresholds)

    def save(self, path: str | Path) -> None:
        """Write to `path` the model file that `load_model` and `fewnodes predict` read."""
        save_model(self._fitted().model_, path)

    def _fitted(self) -> Self:
        if not hasattr(self, "model_"):
            raise InputError("The forecaster has not been trained. Call fit first.")
        return self

    def _settings(self, record: pd.DataFrame) -> "Settings":
        single = np.isscalar(self.nodes)
        sizes = _whole_numbers("nodes", self.nodes, MAX_NODES if single else MAX_WIDTH)
        [members] = _whole_numbers("members", [self.members], MAX_MEMBERS)
        ahead = _columns(record, self.known_ahead)
        if find_column(record, str(self.target)) in ahead:
            raise InputError("The target cannot be known ahead. Name an input, such as the rain.")
        thresholds = pd.to_numeric(_texts(self.thresholds), errors="coerce").astype(float)
        if not np.isfinite(thresholds).all():
            raise InputError(f"Each threshold must be a finite number, not {self.thresholds!r}.")
        return Settings(
            small=one_of("method", self.method, ("auto", "bic")) == "bic" or single,
            nodes=sizes[0] if single else None,
            widths=WIDTHS if single else sizes,
            members=max(members, 2),
            seed=whole_number("The seed", self.seed, 0),
            known_ahead=ahead,
            thresholds=np.unique(thresholds).tolist(),
        )

    def _useful(self, record: pd.DataFrame, ahead: list[str]) -> pd.DataFrame:
        """The target and the inputs worth learning from. Sets `test_from_` and `notes_`."""
        target, named = find_column(record, str(self.target)), _columns(record, self.inputs)
        names = list(dict.fromkeys([target, *(named or record.select_dtypes("number")), *ahead]))
        record = daily(record, names)
        recent = record[record[target].notna()].tail(RECENT)
        sparse = [n for n in names if n not in (target, *named, *ahead) and _is_sparse(recent[n])]
        if len(names) - len(sparse) > MAX_INPUTS + 1:
            raise InputError(f"The limit is {MAX_INPUTS} inputs. Choose some with --inputs.")
        record = record.drop(columns=sparse)
        self.test_from_ = self._split(record)
        earlier = record[record.index < self.test_from_]
        idle = [name for name in record if why_useless(earlier[name], ids=False)]
        if needed := [name for name in (target, *ahead) if name in idle]:
            raise InputError(f"{needed[0]!r} does not vary before the test. Choose another column.")
        rising = earlier.apply(lambda values: values.dropna().diff().iloc[1:].gt(0).all())
        idle += [name for name in record if rising[name] and name not in (target, *ahead, *idle)]
        self.notes_ = [f"Left out {n!r}: it is missing on too many recent days." for n in sparse]
        self.notes_ += [f"Left out {n!r}: it is constant or only counts the rows." for n in idle]
        return record.drop(columns=idle)

    def _split(self, record: pd.DataFrame) -> pd.Timestamp:
        bridged = record.ffill(limit=LONGEST_GAP).notna().all(axis=1)
        days = record.index[bridged & record.iloc[:, 0].notna()]
        require_days(len(days), LEAST_DAYS, "a forecaster")
        if self.test_from is None or str(self.test_from) == "":
            return days[len(days) * 4 // 5]
        day = pd.to_datetime(str(self.test_from), format="ISO8601", errors="coerce")
        if pd.isna(day) or not days[0] < (day := day.tz_localize(None).normalize()) < days[-1]:
            raise InputError(
                f"--test-from must be a day between {days[0]:%Y-%m-%d} and "
                f"{days[-1]:%Y-%m-%d}, written like those, not {self.test_from!r}."
            )
        return day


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

    def patterns(self, lead: int) -> list[Patterns]:
        """Those of the past alone and then, if any input is known ahead, those with its future."""
        features, ahead = self.model.features, self.settings.known_ahead
        informed = [features.with_coming(self.past, self.record, ahead, lead)] if ahead else []
        flow = self.record.iloc[:, 0]
        return [Patterns.of(features, lead, known, flow) for known in (self.past, *informed)]

    def add(self, lead: int) -> None:
        past_only, *informed = self.patterns(lead)
        self.model.leads.append(lead)
        self.model.outlooks.append(self._outlook(past_only, is_predictor=not informed))
        self.model.informed += [self._outlook(patterns, is_predictor=True) for patterns in informed]

    def _outlook(self, patterns: Patterns, is_predictor: bool) -> Outlook:
        settings = self.settings
        if settings.small:
            outlook, table = by_bic(patterns, settings.nodes, settings.seed)
            if is_predictor:  # the evidence is for the model's `predictors` alone
                self.candidates.append(table.assign(lead=patterns.lead))
            return outlook
        if not self.candidates:  # the shortest lead chooses the width for all
            self.candidates.append(widths(patterns, settings.widths, settings.seed))
        width = self.candidates[0].query("chosen").nodes.item()
        return blended(patterns, width, settings.members, settings.seed)


def _texts(given: Any) -> list[str]:
    return [str(value) for value in (given if is_list_like(given) else [given])]


def _columns(record: pd.DataFrame, given: Any) -> list[str]:
    return list(dict.fromkeys(find_column(record, name) for name in _texts(given)))


def _whole_numbers(name: str, given: Any, most: int) -> list[int]:
    values = given if is_list_like(given) else [given]
    numbers = sorted({whole_number(f"A value of {name}", value) for value in values})
    if not numbers or numbers[-1] > most:
        raise InputError(f"Give {name} from 1 to {most}, not {numbers}.")
    return numbers


def _is_sparse(values: pd.Series) -> bool:
    """Whether a column costs too many days: half of them, or a tenth if it says little."""
    covered, shares = values.notna().mean(), values.value_counts(normalize=True)
    monotonous = not shares.empty and shares.index[0] != 0 and shares.iloc[0] > 3 / 4
    return covered < (NEARLY_ALL if monotonous else 1 / 2)
