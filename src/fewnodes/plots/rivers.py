"""Figures of a forecast. `days` is one lead's rows of a Forecaster's `test_`, by date."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from fewnodes.data.reading import counted
from fewnodes.models.river.features import WINDOW
from fewnodes.models.river.skill import FLOOD_DAYS, floods

BAND = "#b8d8ea"
MODELS = {  # each one's label and line
    "network": ("forecast", "C0o-"),
    "past_only": ("from the past alone", "C6o--"),
    "auto": ("default method", "C2D-"),
    "persistence": ("persistence", "C1s:"),
    "climatology": ("climatology", "C3^:"),
}


def overview(record: pd.DataFrame, days: pd.Index, label: str) -> Figure:
    """Every column of a record, with these `days` shaded."""
    size = (8, 0.5 + 1.4 * record.shape[1])
    figure, grid = plt.subplots(record.shape[1], sharex=True, squeeze=False, figsize=size)
    for axes, name in zip(grid.flat, record, strict=True):
        axes.plot(record[name], linewidth=0.5)
        axes.axvspan(days[0], days[-1], color="C1", alpha=0.12, linewidth=0)
        axes.set_title(name)
    grid[0, 0].set_title(f"shaded: {label}", loc="right", color="C1")
    return figure


def hydrograph(days: pd.DataFrame, target: str) -> Figure:
    """The whole test period, and its end close up."""
    close = min(365, len(days) // 3)
    figure, (whole, last) = plt.subplots(2, figsize=(8, 5.5))
    _draw(whole, days, width=0.5)
    _draw(last, days[days.index > days.index[-1] - pd.Timedelta(days=close)], width=1)
    whole.set(title="All test days", ylabel=target)
    last.set(title=f"The last {close} days", ylabel=target)
    figure.legend(*last.get_legend_handles_labels(), loc="outside upper right", ncols=3)
    return figure


def skill_by_lead(table: pd.DataFrame) -> Figure:
    """NSE and mean absolute error, from `skill.by_model`'s table."""
    figure, panels = plt.subplots(1, 2)
    titles = {"nse": "NSE: higher is better", "mae": "Mean absolute error: lower is better"}
    for axes, (measure, title) in zip(panels, titles.items(), strict=True):
        values = table[measure].unstack()
        for model in values.filter(MODELS):
            label, style = MODELS[model]
            axes.plot(values[model], style, label=label, markersize=5)
        ticks = values.index[:: len(values) // 10 + 1]
        axes.set(title=title, xlabel="days ahead", xticks=ticks)
    panels[1].set_ylim(bottom=0)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper right", ncols=5)
    return figure


def latest(flow: pd.Series, forecasts: pd.DataFrame, thresholds: Sequence[float]) -> Figure:
    """One day's `forecasts`, after the month of flow that led up to them."""
    figure, axes = plt.subplots()
    issued, ahead = forecasts.issued.iloc[0], forecasts.set_index("date")
    axes.plot(flow[issued - pd.Timedelta(days=WINDOW) : issued], "k.-", label="observed")
    axes.vlines(ahead.index, ahead.lower, ahead.upper, BAND, linewidth=7, label="90% interval")
    axes.plot(ahead.prediction, "C0o", label="forecast", markersize=5)
    axes.plot(ahead["median"], "C1_", label="median", markersize=9, markeredgewidth=1.5)
    shown = axes.set_ylim(top=max(axes.get_ylim()[1], flow.mean() / 10))  # a trickle looks small
    for threshold in (value for value in thresholds if shown[0] < value < shown[1]):
        axes.axhline(threshold, color="C3", linestyle=":")
        axes.annotate(
            f"threshold {threshold:g}",
            (0.01, threshold),
            xycoords=("axes fraction", "data"),
            va="bottom",
        )
    axes.set(title=f"Issued on {issued:%Y-%m-%d}", ylabel=flow.name)
    figure.legend(loc="outside upper right", ncols=4)
    return figure


def largest_floods(test: pd.DataFrame, target: str) -> Figure:
    """A column for each of the test's three highest peaks, and a row for each lead."""
    peaks, leads = floods(test.observed.groupby("date").first(), 3), test.groupby("lead")
    size = (8, 0.9 + 1.7 * len(leads))
    figure, grid = plt.subplots(
        len(leads), len(peaks), sharex="col", sharey=True, squeeze=False, figsize=size
    )
    for row, (lead, days) in zip(grid, leads, strict=True):
        for axes, peak in zip(row, peaks, strict=True):
            _draw(axes, days[abs((days.index - peak).days) <= FLOOD_DAYS], width=1.2, marker=".")
        row[0].set_ylabel(f"{counted(lead, 'day')} ahead")
    for axes, peak in zip(grid[0], peaks, strict=True):
        axes.set_title(f"Peak on {peak:%Y-%m-%d}")
        axes.set_xticks(week := peak + pd.to_timedelta([-7, 0, 7], "D"), week.strftime("%d %b"))
    figure.supylabel(target, fontsize="medium")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper right", ncols=3)
    return figure


def duration(days: pd.DataFrame, target: str) -> Figure:
    """The flow-duration curves of the observed and the forecast values."""
    figure, axis = plt.subplots()
    exceeded = 100 * np.arange(len(days), 0, -1) / (len(days) + 1)
    axis.plot(exceeded, np.sort(days.observed), "k", label="observed")
    axis.plot(exceeded, np.sort(days.network), "--", label="forecast")
    if 0 < 10 * days[["observed", "network"]].min(axis=None) < days.observed.max():
        axis.set_yscale("log")
        axis.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axis.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axis.yaxis.set_minor_formatter(NullFormatter())
    axis.set(xlabel="share of days with at least this value (%)", ylabel=target, xlim=(0, 100))
    axis.legend()
    return figure


def _draw(axis: Axes, days: pd.DataFrame, width: float, marker: str = "") -> None:
    days = days[["observed", "network", "lower", "upper"]].asfreq("D")  # lines break at gaps
    axis.fill_between(days.index, days.lower, days.upper, color=BAND, lw=0.6, label="90% interval")
    axis.plot(days.observed, color="k", linewidth=width, marker=marker, label="observed")
    axis.plot(days.network, color="C0", linewidth=width, marker=marker, label="forecast")
