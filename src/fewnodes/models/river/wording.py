"""A forecaster's test in plain sentences. `table` is `skill.by_model`'s."""

import numpy as np
import pandas as pd

from fewnodes.data.reading import counted

LEAST_SKILL, LEAST_GAIN = 0.05, 0.02  # over persistence, and over another model, to count as better
LARGE_BIAS = 10  # percent
NARROW = 0.8  # a 90% interval that holds less is too narrow
RIVALS = {"linear": "the linear model", "ar2": "AR(2)", "climatology": "the seasonal mean"}


def verdict(table: pd.DataFrame) -> str:
    """The leads at which the forecast beats both persistence and climatology."""
    rmse = table.rmse.unstack()
    to_beat = rmse[["persistence", "climatology"]].min(axis=1)
    useful = rmse.network**2 < (1 - LEAST_SKILL) * to_beat**2
    simple = "both repeating the latest value and the seasonal mean"
    if useful.all():
        return f"Verdict: at every lead, the forecast beats {simple}."
    if not useful.any():
        return f"Verdict: do not rely on this forecast. At no lead does it clearly beat {simple}."
    good, bad = (", ".join(map(str, rmse.index[leads])) for leads in (useful, ~useful))
    return f"Verdict: the forecast beats {simple} at {good} day(s) ahead, but not at {bad}."


def sentence(lead: int, table: pd.DataFrame) -> str:
    """What a reader must know of one lead, from its measures by model."""
    ours, start = table.loc["network"], f"{counted(lead, 'day')} ahead:"
    if np.isnan(ours.nse):
        return f"{start} NSE and skill are undefined, because the test days' values do not vary."
    said = [f"{start} NSE {ours.nse:.3f}, skill against persistence {ours.skill:.2f}."]
    rival = table.rmse[list(RIVALS)].idxmin()
    if ours.skill <= -LEAST_GAIN:
        said.append(f"It is worse than repeating the latest value: {_error(table, 'persistence')}.")
    elif not ours.skill > LEAST_SKILL:
        said.append("It is no real gain on repeating the latest value.")
    else:
        said.append(f"Against {RIVALS[rival]}, it has {_error(table, rival)}.")
    if abs(ours.bias) >= LARGE_BIAS:
        side = "much" if ours.bias > 0 else "little"
        said.append(f"It gives {abs(ours.bias):.0f}% too {side} water.")
    if ours.coverage < NARROW:
        said.append(f"Its 90% interval holds only {ours.coverage:.0%} of the days.")
    if "past_only" in table.index:
        said.append(f"From the past alone, NSE is {table.nse.past_only:.3f}.")
    if "auto" in table.index:
        said.append(f"The default method has {_error(table, 'network', of='auto')}.")
    return " ".join(said)


def _error(table: pd.DataFrame, against: str, of: str = "network") -> str:
    ours, theirs = table.rmse[[of, against]] ** 2
    if ours > 10 * theirs:
        return "over ten times the squared error"
    gain = 1 - ours / theirs if theirs else 0
    if abs(gain) < LEAST_GAIN:
        return "about the same squared error"
    return f"{abs(gain):.0%} {'less' if gain > 0 else 'more'} squared error"
