"""Forecasts of a daily record, designed on its earlier years and tested on the later ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from fewnodes.data.encoding import Encoding
from fewnodes.data.lags import Features, ahead, lagged
from fewnodes.data.records import as_list, daily
from fewnodes.data.tables import find_column
from fewnodes.errors import InputError, whole_number
from fewnodes.models import skill
from fewnodes.models.forecast_model import POWER, ForecastModel, changes, stirred
from fewnodes.models.predictor import Predictor, error_band
from fewnodes.network import Network
from fewnodes.training.muon import muon

LAGS = ((1, 0), (2, 0), (3, 0), (3, 7), (5, 14), (5, 30))  # (days, memory), simplest first
TRIAL, EPOCHS, BATCH = 3, 10, 128  # TRIAL networks stand for a candidate
MAX_LEAD, MAX_INPUTS, LEAST_DAYS = 30, 20, 30
Progress = Callable[[], object]


@dataclass
class Forecaster:
    """Forecasts `target` from its own past and that of `inputs` (default: the other columns).

    The test starts on `test_from` (default: the last fifth). `nodes` are the layer widths to try,
    and the mean of `members` networks is the forecast.

    After `fit`: `model_`, `record_` (the columns used), `test_from_`, `candidates_` (the evidence
    for lags and size), `test_` (every test forecast beside the baselines) and `notes_`.
    """

    target: str
    leads: Sequence[int] = (1,)
    inputs: Sequence[str] = ()
    test_from: str = ""
    seed: int = 0
    nodes: Sequence[int] = (8, 16, 32)
    members: int = 8

    def fit(self, record: pd.DataFrame, progress: Progress = lambda: None) -> Self:
        """Design, train and test. `progress` is called after the design and after each lead."""
        leads = sorted({whole_number("A lead", n) for n in np.ravel(self.leads).tolist()})
        if not leads or leads[-1] > MAX_LEAD:
            raise InputError(f"Give leads from 1 to {MAX_LEAD} days, not {leads}.")
        whole_number("The seed", self.seed, 0)
        self.notes_: list[str] = []
        options, record = record.attrs.get("options", {}), self._columns(record)
        self.test_from_ = self._split(record)
        earlier = self._varying(record[record.index < self.test_from_])  # all that training sees
        self.record_ = record[list(earlier)]
        with threadpool_limits(1):
            features, nodes = self._design(earlier, leads[0])
            progress()
            predictors = []
            for lead in leads:
                predictors.append(self._calibrated(earlier, features, nodes, lead))
                progress()
        self.model_ = ForecastModel(features, leads, predictors, options)
        forecasts = self.model_.predict(self.record_)
        self.test_ = pd.concat([self._test(forecasts, earlier, lead) for lead in leads])
        return self

    def predict(self, record: pd.DataFrame) -> pd.DataFrame:
        """Dated forecasts with 90% intervals: see `ForecastModel.predict`."""
        return self.model_.predict(record)

    def metrics(self) -> pd.DataFrame:
        """The test's measures, with a row for each model, measure and lead."""
        return skill.metrics(self.test_)

    def save(self, path: str | Path) -> None:
        """Write the model file that `fewnodes predict` reads."""
        self.model_.save(path)

    def _columns(self, record: pd.DataFrame) -> pd.DataFrame:
        """The target, then the inputs. Unless named, an input must cover the recent record."""
        target = find_column(record, self.target)
        named = [find_column(record, name) for name in as_list(self.inputs)]
        names = list(dict.fromkeys([target, *(named or record.select_dtypes("number"))]))
        record = daily(record, names)
        recent = record[record.iloc[:, 0].notna()].tail(3650)
        for name in [] if named else list(record)[1:]:
            if recent[name].count() < len(recent) / 2:
                self.notes_.append(f"Left out {name!r}: it is missing on most recent days.")
                del record[name]
        if record.shape[1] > MAX_INPUTS + 1:
            raise InputError(f"The limit is {MAX_INPUTS} inputs. Choose some with --inputs.")
        return record

    def _split(self, record: pd.DataFrame) -> pd.Timestamp:
        whole = record.dropna().index
        _enough(len(whole) // 5, "a fifth of the record")
        if not self.test_from:
            return whole[len(whole) * 4 // 5]
        day = pd.to_datetime(str(self.test_from), format="ISO8601", errors="coerce")
        if pd.isna(day) or not whole[0] < (day := pd.Timestamp(day.date())) < whole[-1]:
            raise InputError(
                f"--test-from must be a day between {whole[0]:%Y-%m-%d} and "
                f"{whole[-1]:%Y-%m-%d}, written like those, not {self.test_from!r}."
            )
        return day

    def _varying(self, earlier: pd.DataFrame) -> pd.DataFrame:
        for name, values in list(earlier.items()):
            steps = values.dropna().diff().dropna()
            if name == earlier.columns[0] and not steps.any():
                raise InputError(f"{name!r} does not vary before the test. Choose another target.")
            if name != earlier.columns[0] and (not steps.any() or (steps > 0).all()):
                self.notes_.append(f"Left out {name!r}: it is constant or only counts the rows.")
                earlier = earlier.drop(columns=name)
        return earlier

    def _design(self, earlier: pd.DataFrame, lead: int) -> tuple[Features, int]:
        """The lags, and then the width, that do best on the last quarter of the earlier days."""
        base = Features.of(earlier)
        recipes = [replace(base, days=days, memory=memory) for days, memory in LAGS]
        sets = {recipe.window: Patterns.of(earlier, recipe, lead) for recipe in recipes}
        # A long window must not cost a gappy record its days. All are judged on the same ones.
        most = len(sets[3].x)
        _enough(most // 4, "a quarter of the days before the test")
        recipes = [recipe for recipe in recipes if len(sets[recipe.window].x) >= 0.8 * most]
        longest = sets[recipes[-1].window]
        judged = longest.on(longest.x.index[len(longest.x) * 3 // 4 :])
        errors: dict[tuple[int, int], float] = {}

        def error(choice: int, nodes: int) -> float:
            if (choice, nodes) not in errors:
                own = sets[recipes[choice].window]
                train = own.before(judged.x.index[0], lead)
                missed = own.on(judged.x.index).errors(self._train(train, nodes, TRIAL))
                errors[choice, nodes] = judged.size(missed) / (judged.size(judged.change) or 1)
            return errors[choice, nodes]

        choice = min(range(len(recipes)), key=lambda i: error(i, max(self.nodes)))
        best = choice, min(sorted(self.nodes), key=lambda nodes: error(choice, nodes))
        self.candidates_ = pd.DataFrame(
            [
                (recipes[i].days, recipes[i].memory, n, e, (i, n) == best)
                for (i, n), e in errors.items()
            ],
            columns=["days", "memory", "nodes", "error", "chosen"],
        )
        return recipes[choice], best[1]

    def _calibrated(
        self, earlier: pd.DataFrame, recipe: Features, nodes: int, lead: int
    ) -> Predictor:
        """Networks trained on every earlier day. Each quarter, held out in turn, gives the band."""
        patterns, errors = Patterns.of(earlier, recipe, lead), []
        days, restless = patterns.x.index, patterns.restless.to_numpy()
        _enough(len(days) // 4, f"training at lead {lead}")
        for rows in np.array_split(np.arange(len(days)), 4):
            trial = self._train(patterns.on(days.delete(rows)), nodes, 2)
            errors += list(patterns.on(days[rows]).errors(trial))
        band = error_band(restless, restless + errors / restless)
        return replace(self._train(patterns, nodes, self.members), band=band)

    def _train(self, patterns: "Patterns", nodes: int, count: int) -> Predictor:
        encoding = Encoding.learn(patterns.x)
        x = encoding.encode(encoding.read(patterns.x))
        y = (patterns.change / patterns.restless**POWER).to_numpy()[:, None]
        scale, sizes = float(y.std()), [x.shape[1], nodes, nodes, 1]
        starts = [
            Network.random(sizes, "relu", (self.seed, i), 0.3, "linear") for i in range(count)
        ]
        rows, seeds = [np.arange(len(x))] * count, range(self.seed, self.seed + count)
        steps = max(EPOCHS * len(x) // BATCH, 100)
        networks = muon(starts, x, y / (scale or 1), rows, seeds, steps, batch=BATCH, robust=True)
        fitted = Predictor("change", encoding, networks, [scale / count] * count, 0.0, [], [])
        # The robust loss discounts floods and so loses water. The offset puts it back.
        return replace(
            fitted, offset=patterns.errors(fitted).sum() / stirred(patterns.restless).sum()
        )

    def _test(self, forecasts: pd.DataFrame, earlier: pd.DataFrame, lead: int) -> pd.DataFrame:
        """One lead's forecasts beside the baselines', on the days that all of them cover."""
        # A forecast issued before the last training day would come from a model that knew more.
        days = forecasts[(forecasts.lead == lead) & (forecasts.issued >= earlier.index[-1])]
        days = days.set_index("issued", drop=False).rename(columns={"prediction": "network"})
        flow, lags = self.record_.iloc[:, 0], max(self.model_.features.days, 3)
        known = ahead(earlier.iloc[:, 0], lead)
        days["linear"] = _regression(lagged(self.record_, lags), known)
        days["ar2"] = _regression(lagged(flow.to_frame(), 2), known)
        days["persistence"], days["observed"] = flow, ahead(flow, lead)
        if self.model_.features.low[0] >= 0:
            days[["linear", "ar2"]] = days[["linear", "ar2"]].clip(0)
        days["high"] = days.persistence > earlier.iloc[:, 0].median()
        _enough(len(days := days.dropna()) * 3, f"the test at lead {lead}")
        return days.set_index("date")


@dataclass
class Patterns:
    """By day of issue: the inputs, the change in flow that followed, and the restlessness."""

    x: pd.DataFrame
    change: pd.Series
    restless: pd.Series

    @classmethod
    def of(cls, record: pd.DataFrame, features: Features, lead: int) -> "Patterns":
        x, restless = features(record)
        change = ahead(record.iloc[:, 0], lead) - record.iloc[:, 0]
        return cls(x, change, restless).on(x.index.intersection(change.dropna().index))

    def on(self, days: pd.Index) -> "Patterns":
        return Patterns(self.x.loc[days], self.change[days], self.restless[days])

    def before(self, day: pd.Timestamp, lead: int) -> "Patterns":
        """Those whose outcome was known on `day`."""
        return self.on(self.x.index[self.x.index + pd.Timedelta(days=lead) <= day])

    def errors(self, predictor: Predictor) -> pd.Series:
        return self.change - changes(predictor, self.x, self.restless)

    def size(self, errors: pd.Series) -> float:
        """A root mean square in which no single flood decides."""
        return float(np.sqrt(np.mean(errors**2 / self.restless)))


def _regression(x: pd.DataFrame, y: pd.Series) -> pd.Series:
    """For every row of `x`, the least-squares line fitted to the days that `y` has."""
    x = x.dropna()
    days = x.index.intersection(y.dropna().index)
    x = (x - x.loc[days].mean()) / x.loc[days].std().replace(0, 1)
    return x @ np.linalg.lstsq(x.loc[days], y[days] - y[days].mean())[0] + y[days].mean()


def _enough(days: int, part: str) -> None:
    if days < LEAST_DAYS:
        raise InputError(
            f"Too few days in a row have every value, for {part}. Give a longer record, name "
            "fewer --inputs, or move --test-from."
        )
