"""Drawings that hold no results: a network and a flow chart."""

from collections.abc import Mapping, Sequence
from itertools import pairwise, product

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

from fewnodes.network import Network


def architecture(network: Network) -> Figure:
    """Paper 1's Fig. 1. A line's width shows the size of its weight and its colour the sign."""
    figure, axes = plt.subplots(figsize=(6.5, 3.8))
    heights = [(size - 1) / 2 - np.arange(size) for size in network.sizes]
    largest = max(abs(w).max() for w in network.weights)
    for j, (left, right) in enumerate(pairwise(heights)):
        for i, k in product(range(len(left)), range(len(right))):
            w = network.weights[j][i, k]
            colour, width = "C1" if w < 0 else "C0", 0.3 + 3 * abs(w) / largest
            axes.plot([j, j + 1], [left[i], right[k]], colour, lw=width)
    for j, layer in enumerate(heights):
        axes.scatter([j] * len(layer), layer, s=500, c="white", edgecolors="black", zorder=3)
    names = ["input layer", *["hidden layer"] * (len(heights) - 2), "output layer"]
    axes.set_xticks(range(len(names)), [f"{name}\nj = {j}" for j, name in enumerate(names)])
    axes.set(yticks=[], title=f"A {network.shape} network")
    axes.set_frame_on(False)
    axes.tick_params(length=0)
    axes.grid(False)
    axes.margins(0.1, 0.12)
    return figure


def flow_chart(steps: Sequence[str], loops: Mapping[tuple[int, int], str]) -> Figure:
    """Numbered steps from top to bottom, and labelled arrows (from step, back to step)."""
    figure, axes = plt.subplots(figsize=(7.5, 0.55 * len(steps) + 0.4))
    arrow = {"arrowstyle": "->", "color": "0.3", "shrinkA": 0, "shrinkB": 0}
    for number, step in enumerate(steps, start=1):
        colour = "#fdf0d9" if step.endswith("?") else "#e3f0f8"
        axes.barh(number, width=1, height=0.62, color=colour, edgecolor="0.4")
        axes.text(0.02, number, f"{number}. {step}", va="center")
        if number > 1:
            axes.annotate("", (0.5, number - 0.31), (0.5, number - 0.69), arrowprops=arrow)
    for depth, ((start, end), label) in enumerate(loops.items()):
        x, offset = 1.06 + 0.2 * depth, 0.12 * depth
        axes.plot([1, x, x], [start, start, end - offset], color="0.3", lw=1)
        axes.annotate("", (1, end - offset), (x, end - offset), arrowprops=arrow)
        axes.text(x + 0.015, (start + end) / 2, label, va="center")
    axes.set(xlim=(-0.01, 1.45), ylim=(len(steps) + 0.5, 0.5))
    axes.axis("off")
    return figure
