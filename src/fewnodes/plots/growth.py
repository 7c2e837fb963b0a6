"""Figures for paper 1: learning curves, a forecast, and the sizes that are chosen."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

from fewnodes.training.backprop import Run


def learning_curves(runs: Sequence[Run]) -> Figure:
    """Paper 1's Figs. 2-4. A dot marks where each training stopped."""
    figure, axes = plt.subplots(figsize=(7, 3.3))
    for run in runs:
        epochs = np.arange(1, run.epochs + 1)
        axes.loglog(epochs, run.errors, marker="o", markevery=[-1], label=run.network.shape)
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.yaxis.set_minor_formatter(NullFormatter())
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FormatStrFormatter("%g"))
    axes.set(xlabel="epoch", ylabel="SE of the scaled target")
    axes.legend()
    return figure


def forecast(observed: pd.Series, modelled: pd.Series) -> Figure:
    """The observed flow and its forecast, day by day. A missing day breaks both lines."""
    figure, axes = plt.subplots(figsize=(8, 3))
    days = pd.DataFrame({"observed": observed, "forecast": modelled}).asfreq("D")
    axes.plot(days["observed"], "k", lw=1, label="observed")
    axes.plot(days["forecast"], lw=1, label="forecast a day before")
    axes.set_ylabel(str(observed.name))
    figure.legend(loc="outside upper right", ncols=2)
    return figure


def choices(chosen: pd.DataFrame, most: int) -> Figure:
    """A bar for each column of `chosen`, divided by how often it holds each number of nodes."""
    figure, axes = plt.subplots(figsize=(7.5, 1.2 + 0.3 * chosen.shape[1]))
    left = np.zeros(chosen.shape[1])
    for nodes, colour in enumerate(plt.get_cmap("viridis")(np.linspace(0.95, 0, most)), start=1):
        shares = ((chosen == nodes).sum() / chosen.count()).to_numpy()
        label = f"{nodes} or more" if nodes == most else str(nodes)
        axes.barh(chosen.columns, shares, left=left, color=colour, label=label)
        left += shares
    axes.set(xlim=(0, 1), xlabel="share of runs")
    axes.invert_yaxis()
    figure.legend(loc="outside right center", title="hidden nodes")
    return figure
