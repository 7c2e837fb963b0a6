"""Figures for searches: main effects, progress and the spread of results."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from fewnodes.replication.verdicts import gain
from fewnodes.tuning.found import Found

SCORE = "log10 SSE"


def _panels(count: int, **shared: Any) -> tuple[Figure, list[Axes]]:
    columns = min(count, 5)
    rows = math.ceil(count / columns)
    figure, grid = plt.subplots(rows, columns, figsize=(9, 0.5 + 2 * rows), squeeze=False, **shared)
    for axes in grid.flat[count:]:
        axes.remove()
    return figure, list(grid.flat[:count])


def _label(level: Any) -> str:
    return f"{level:.3g}" if isinstance(level, float) else str(getattr(level, "__name__", level))


def _interval(values: pd.Series) -> tuple[float, float]:
    """Student's 95% interval for the mean."""
    return gain("", values).interval()


def main_effects(effects: pd.DataFrame, title: str = "", score: str = "score") -> Figure:
    """A panel for each factor in a search's `effects`, under `title`, on one axis named `score`.

    >>> found = search(lambda design, seed: design["a"], {"a": (0, 9), "b": (0, 9)}, budget=9)
    >>> [axes.get_title("left") or axes.get_title() for axes in main_effects(found.effects).axes]
    ['a', 'b']
    """
    factors = effects.groupby("factor", sort=False)
    figure, panels = _panels(len(factors), sharey=True)
    for axes, (name, levels) in zip(panels, factors, strict=True):
        axes.plot(levels["level"], levels["mean"], "o-")
        axes.set_xticks(levels["level"], [*map(_label, levels["value"])], parse_math=False)
        axes.set_xlim(-0.3, len(levels) - 0.7)
        axes.set_title(name, parse_math=False)
    figure.supylabel(f"mean {score}", size="medium")
    figure.suptitle(title, x=0.01, ha="left")
    return figure


def narrowing(found: Found) -> Figure:
    """The span and the median of each factor's levels, cycle by cycle."""
    figure, panels = _panels(len(found.space), sharex=True)
    for axes, name, factor in zip(panels, found.space.names, found.space.factors, strict=True):
        levels = found.trials.groupby("cycle")[name]
        axes.fill_between(levels.min().index, levels.min(), levels.max(), alpha=0.25, lw=0)
        axes.plot(levels.median())
        axes.set(title=name, ylim=(factor.value(0), factor.value(1)))
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.tick_params(labelbottom=True)
    figure.supxlabel("cycle", size="medium")
    return figure


def tried(found: Found) -> Figure:
    """Each factor's value, trial by trial, and a line at the value that is recommended."""
    figure, panels = _panels(len(found.space), sharex=True)
    for axes, (name, best) in zip(panels, found.best.items(), strict=True):
        axes.plot(found.trials[name], ".", ms=3, alpha=0.6)
        axes.axhline(best, color="C1", lw=1)
        axes.set_title(name)
        axes.tick_params(labelbottom=True)
    figure.supxlabel("trial", size="medium")
    return figure


def _methods(searches: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame, str]]:
    """Each method's name, rows and colour."""
    for number, (method, rows) in enumerate(searches.groupby("method", sort=False)):
        yield str(method), rows, f"C{number}"


def by_cycle(searches: pd.DataFrame) -> Figure:
    """Paper 2's Fig. 3 from a row for each search: their medians' mean, with its 95% interval."""
    figure, (left, right) = plt.subplots(1, 2, figsize=(8.5, 3.7), sharey=True)
    for method, rows, colour in _methods(searches):
        medians = rows.filter(regex=r"^median\d|^last$")
        spent = rows.filter(regex=r"^spent\d|^trainings$").mean()
        half_widths = np.array([np.ptp(_interval(values)) / 2 for _, values in medians.items()])
        style = {"fmt": "o-", "color": colour, "ms": 3, "elinewidth": 0.8}
        cycles = np.arange(1, medians.shape[1])  # "last" has no number, so the left panel omits it
        left.errorbar(cycles, medians.mean()[:-1], half_widths[:-1], label=method, **style)
        right.errorbar(spent, medians.mean(), half_widths, **style)
    left.set(xlabel="cycle", ylabel=f"median {SCORE} of the cycle")
    left.xaxis.set_major_locator(MaxNLocator(integer=True))
    right.set(xlabel="trainings spent", xlim=0)
    figure.legend(loc="outside upper center", ncols=4)
    return figure


def distributions(searches: pd.DataFrame) -> Figure:
    """Paper 2's Fig. 4, cumulatively: each quantile's mean over searches, with its 95% interval."""
    figure, axes = plt.subplots(figsize=(7.5, 3.7))
    span = []
    for method, rows, colour in _methods(searches):
        quantiles = rows.filter(regex=r"^q\d")
        percents = [int(column[1:]) for column in quantiles]
        low, high = np.transpose([_interval(values) for _, values in quantiles.items()])
        axes.plot(quantiles.mean(), percents, ".-", color=colour, label=method)
        axes.fill_betweenx(percents, low, high, color=colour, alpha=0.2, lw=0)
        span += [quantiles.mean().min(), quantiles.mean().max()]
    axes.set_xlim(min(span) - np.ptp(span) / 10, max(span) + np.ptp(span) / 10)
    axes.set(xlabel=SCORE, ylabel="% of the cycle's trainings at or below", ylim=(0, 100))
    figure.legend(loc="outside upper center", ncols=4)
    return figure


def recommended(searches: pd.DataFrame, measures: Mapping[str, str]) -> Figure:
    """A dot for each search, and their mean with its interval. `measures` labels the columns."""
    methods = list(_methods(searches))
    size = (8.5, 1 + 0.45 * len(methods))
    figure, grid = plt.subplots(1, len(measures), figsize=size, sharey=True, squeeze=False)
    for axes, (column, label) in zip(grid.flat, measures.items(), strict=True):
        for y, (_, rows, colour) in enumerate(methods):
            offsets = (np.arange(len(rows)) - (len(rows) - 1) / 2) / len(rows) / 2
            axes.plot(rows[column], y + offsets, "o", color=colour, ms=5, alpha=0.6, mew=0)
            axes.plot(_interval(rows[column]), [y, y], "k", lw=1.5)
            axes.plot(rows[column].mean(), y, "k|", ms=14, mew=1.5)
        axes.set_yticks(range(len(methods)), [name for name, _, _ in methods])
        axes.set(xlabel=label, ylim=(len(methods) - 0.5, -0.5))
        axes.locator_params(axis="x", nbins=4)
    return figure
