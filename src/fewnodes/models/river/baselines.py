"""The simple forecasts that a network must beat, set beside its own on the test days."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fewnodes.models.river.blend import regression
from fewnodes.models.river.features import can_issue
from fewnodes.models.river.outlook import output
from fewnodes.models.river.patterns import require_days
from fewnodes.models.river.version2 import Version2
from fewnodes.models.times import DAY

LEAST_TEST = 10  # days at each lead
SEASON_DAYS = 15  # either side of a date, in its climatology
LOW_FLOW, FLOOD = 0.25, 0.95  # quantiles of the earlier flows


def require_test_days(
    model: Version2, record: pd.DataFrame, flow: pd.Series, start: pd.Timestamp, leads: list[int]
) -> None:
    """Check that `compared` will find enough days. The model need not be trained yet."""
    issued = can_issue(model.screen(record)[0]).all(axis=1)
    for lead in leads:
        tested = (issued & flow.shift(-lead).notna()).loc[start - DAY :]
        require_days(tested.sum(), LEAST_TEST, f"the test at lead {lead}")


def compared(
    model: Version2, record: pd.DataFrame, flow: pd.Series, start: pd.Timestamp
) -> pd.DataFrame:
    """Each lead's forecasts of `flow` by a model that learnt the days before `start`, by date."""
    features, screened = model.features, model.screen(record)[0]
    earlier, past = screened.iloc[:, 0][record.index < start], features.past(screened)
    forecasts = model.predict(record).rename(columns={"prediction": "network"})
    if model.known_ahead:
        forecasts = beside(forecasts, "past_only", replace(model, known_ahead=[]), record)
    # A forecast issued before the last training day would come from a model that knew more.
    forecasts, usual = forecasts[forecasts.issued >= earlier.index[-1]], climatology(earlier)
    plain, parts = past["plain"], []
    for i, lead in enumerate(model.leads):
        simple = pd.DataFrame({"linear": output(model.outlooks[i].line, plain)}, past.index)
        if model.known_ahead:
            known = features.with_coming(past, screened, model.known_ahead, lead)
            simple.loc[known.index, "linear"] = output(model.informed[i].line, known["plain"])
        followed = earlier.shift(-lead).reindex(past.index).dropna()
        ar2 = regression(plain.loc[followed.index].iloc[:, :2], followed.to_numpy())
        simple = simple.assign(ar2=output(ar2, plain), persistence=plain.iloc[:, 0])
        days = forecasts[forecasts.lead == lead].join(simple.clip(features.floor), on="issued")
        days = days.set_index("date")
        days = days.assign(climatology=usual[days.index.day_of_year - 1], observed=flow)
        parts.append(days.dropna())
    test, flood = pd.concat(parts), earlier.quantile(FLOOD)
    return test.assign(
        high=test.persistence > earlier.median(),
        low_forecast=test.network <= earlier.quantile(LOW_FLOW),
        flood_forecast=test.network > flood,
        flood_observed=test.observed > flood,
    )


def beside(rows: pd.DataFrame, name: str, model: Version2, record: pd.DataFrame) -> pd.DataFrame:
    """`rows` of forecasts, with another model's predictions as the column `name`."""
    other = model.predict(record).set_index(["issued", "lead"]).prediction
    return rows.join(other.rename(name), on=["issued", "lead"])


def climatology(flow: pd.Series) -> np.ndarray:
    """For each day of the year, the mean flow near it, or on all days if none is near."""
    apart = (flow.index.day_of_year.to_numpy() - np.arange(1, 367)[:, None]) % 365
    near = np.minimum(apart, 365 - apart) <= SEASON_DAYS
    return np.nan_to_num([flow[days].mean() for days in near], nan=flow.mean())
