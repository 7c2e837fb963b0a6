"""Figures for the report on a user's table."""

from textwrap import fill

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from fewnodes.models.table.assessment import Assessment

MOST = 2000  # points drawn


def _short(name: object, width: int = 28) -> str:
    return str(name) if len(str(name)) <= width else str(name)[: width - 1] + "…"


def sizes(table: pd.DataFrame, error: str) -> Figure:
    """BIC, and the error on unseen rows, against the number of hidden nodes."""
    figure, axes = plt.subplots(1, 2, sharex=True)
    titles = {"bic": "BIC above the lowest", "unseen": f"{error} on unseen rows"}
    quadratic, chosen = table["shape"] == "quadratic", table[table.chosen]
    for ax, (column, title) in zip(axes, titles.items(), strict=True):
        ax.plot(table.nodes[~quadratic], table[column][~quadratic], "o-")
        ax.plot(chosen.nodes, chosen[column], "o", ms=13, mfc="none", mew=2, label="chosen")
        if quadratic.any():
            ax.plot(0, table[column][quadratic].item(), "s", label="quadratic")
        ax.set(title=title, xlabel="hidden nodes (0 is the linear model)")
        ax.margins(0.08)
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure


def agreement(test: Assessment, log: bool = False) -> Figure:
    """Observed against predicted, and the residuals; for classes, the table of the two."""
    results, target = test.rows, test.target
    if test.classify:
        return _confusion(pd.crosstab(results.observed, results.prediction), target)
    figure, (left, right) = plt.subplots(1, 2, figsize=(8, 3.9))
    results, name = results.iloc[:: len(results) // MOST + 1], _short(target)
    x, y = results.prediction, results.observed
    log = log and min(x.min(), y.min()) > 0
    left.plot([x.min(), x.max()], [x.min(), x.max()], color="0.4", lw=1)
    right.axhline(1 if log else 0, color="0.4", lw=1)
    for ax, values in ((left, y), (right, y / x if log else y - x)):
        ax.scatter(x, values, s=14, alpha=0.6, linewidths=0)
        ax.set_xlabel(f"predicted {name}")
        ax.locator_params(axis="x", nbins=5)
        if log:
            _logarithmic(ax, "x", "y")
    left.set(title="Test rows", ylabel=f"observed {name}")
    right.set(title="Residuals", ylabel=f"observed {'over' if log else 'minus'} predicted")
    return figure


def _logarithmic(ax: Axes, *sides: str) -> None:
    """With plain numbers for labels, since the house style draws no mathematics."""
    for side in sides:
        ax.set(**{f"{side}scale": "log"})
        axis = getattr(ax, f"{side}axis")
        low, high = axis.get_data_interval()
        steps = (1,) if high > 100 * low else (1, 2, 5) if high > 10 * low else (1, 1.5, 2, 3, 5, 7)
        axis.set_major_locator(LogLocator(subs=steps))
        axis.set_major_formatter("{x:,.10g}")
        axis.set_minor_locator(NullLocator())


def _confusion(counts: pd.DataFrame, target: str) -> Figure:
    names = counts.index.union(counts.columns)
    cells = counts.reindex(index=names, columns=names, fill_value=0).to_numpy()
    side = min(3.5 + 0.25 * len(names), 14)
    figure, ax = plt.subplots(figsize=(side + 1, side))
    ax.imshow(cells, cmap="Blues", vmin=0)
    for row, column in np.argwhere(cells):
        dark = cells[row, column] > cells.max() / 2
        ax.text(column, row, cells[row, column], ha="center", va="center", c="w" if dark else "k")
    ticks = [_short(name, 16) for name in names]
    ax.set_xticks(range(len(names)), ticks, rotation=30, ha="right")
    ax.set_yticks(range(len(names)), ticks)
    ax.set(title=f"Test rows by {_short(target)}", xlabel="predicted", ylabel="observed")
    ax.grid(False)
    return figure


def reliability(test: Assessment, log: bool = False) -> Figure:
    """The intervals with the observations; for classes, how often each confidence was right."""
    figure, ax = plt.subplots()
    if test.classify:
        rows = pd.DataFrame({"stated": test.chances.max(axis=1), "right": test.hits})
        means = rows.groupby(np.ceil(5 * rows.stated.rank(method="first", pct=True))).mean()
        ax.plot([0, 1], [0, 1], c="0.4", lw=1, label="ideal")
        ax.plot(means.stated, means.right, "o-", label="each fifth of the test rows")
        ax.set(xlabel="probability given to the predicted class", ylabel="share that were right")
    else:
        rows = test.rows.sort_values("prediction").iloc[:: len(test.rows) // MOST + 1]
        rank, held = np.arange(len(rows)) + 1, test.hits[rows.index]
        ax.fill_between(rank, rows.lower, rows.upper, alpha=0.2, label=f"{test.level:.0%} interval")
        ax.plot(rank[held], rows.observed[held], ".", c="C0", label="observed, within it")
        ax.plot(rank[~held], rows.observed[~held], "x", c="C1", label="observed, beyond it")
        ax.set(xlabel="test rows, in order of prediction", ylabel=_short(test.target), xticks=[])
        if log and rows.lower.min() > 0:
            _logarithmic(ax, "y")
    ax.legend()
    return figure


def importance(rises: pd.Series) -> Figure:
    """The 20 inputs that matter most."""
    rises = rises.head(20)[::-1]
    figure, ax = plt.subplots(figsize=(8, 1 + 0.28 * len(rises)))
    ax.barh(range(len(rises)), rises, tick_label=[_short(name) for name in rises.index])
    ax.set_xlabel(f"{rises.name} when the input is shuffled")
    ax.grid(False, axis="y")
    return figure


def responses(curves: dict[str, pd.DataFrame], target: str, log: bool = False) -> Figure:
    """A panel for each input, all on one scale. Of many classes, the first seven are drawn."""
    down = -(-len(curves) // 3)
    across = 2 if len(curves) == 4 else min(len(curves), 3)
    size = (min(9, 2 + 3 * across), 0.5 + 2.5 * down)
    figure, axes = plt.subplots(down, across, figsize=size, sharey=True, squeeze=False)
    for ax, (name, curve) in zip(axes.flat, curves.items(), strict=False):
        if curve.index.dtype.kind == "O":
            lines = ax.plot(curve.to_numpy()[:, :7], "o")
            ticks = [_short(level, 12) for level in curve.index]
            ax.set_xticks(range(len(curve)), ticks, rotation=40, ha="right")
            ax.set_xlim(-0.5, len(curve) - 0.5)
        else:
            lines = ax.plot(curve.index, curve.to_numpy()[:, :7], "o-" if len(curve) == 2 else "-")
            dated = curve.index.dtype.kind == "M"
            ax.xaxis.set_major_locator(
                AutoDateLocator(minticks=2, maxticks=5) if dated else MaxNLocator(4)
            )
        ax.set_xlabel(_short(name))
    if log:
        _logarithmic(axes.flat[0], "y")
    for ax in axes.flat[len(curves) :]:
        ax.remove()
    if classes := curve.shape[1] > 1:
        figure.legend(lines, map(_short, curve.columns[:7]), loc="outside upper center", ncols=4)
    label = "mean probability" if classes else f"mean predicted {_short(target)}"
    figure.supylabel(fill(label, 30 * down), size="medium")
    return figure
