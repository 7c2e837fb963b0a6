"""Figures for paper 1: learning curves, and how often each size is chosen."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

from fewnodes.training.backprop import Run


def learning_curves(runs: Sequence[Run], title: str) -> Figure:
    """Figs. 2-4. A dot marks where each training stopped."""
    figure, axes = plt.subplots(figsize=(7, 3.3))
    for run in runs:
        epochs = np.arange(1, run.epochs + 1)
        axes.loglog(epochs, run.errors, marker="o", markevery=[-1], label=run.network.shape)
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5)))
    axes.yaxis.set_minor_formatter(NullFormatter())
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FormatStrFormatter("%g"))
    axes.set(xlabel="epoch", ylabel="SE (scaled discharge)", title=title)
    axes.legend()
    return figure


def choices(shares: pd.DataFrame, title: str) -> Figure:
    """Stacked bars of shares indexed by (panel, bar), with a column for each number of nodes."""
    panels = shares.groupby(level=0, sort=False)
    height = 1.3 + 0.28 * len(shares) / len(panels)
    figure, row = plt.subplots(1, len(panels), figsize=(9, height), sharey=True)
    colours = ["C5", "C0", "C6", "C2", "C4", "C1"]
    for axes, (panel, rows) in zip(row, panels, strict=True):
        left = np.zeros(len(rows))
        for nodes, values in rows.items():
            colour = "0.8" if nodes == "more" else colours[min(int(nodes), 6) - 1]
            axes.barh(rows.index.get_level_values(1), values, left=left, color=colour, label=nodes)
            left = left + values.to_numpy()
        axes.set(title=panel, xlim=(0, 1), xlabel="share of runs", xticks=[0, 0.5, 1])
    row[0].invert_yaxis()
    figure.legend(*row[0].get_legend_handles_labels(), loc="outside right center", title="nodes")
    figure.suptitle(title, x=0.01, ha="left")
    return figure
