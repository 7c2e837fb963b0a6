"""Figures of the whole study: its verdicts, a claim's specification curve, and sets of leads."""

from collections.abc import Mapping, Sequence
from textwrap import fill

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from fewnodes.replication.verdicts import Evidence

COLOURS = {
    "replicated": "#00805d",
    "not replicated": "#c2410c",
    "depends on assumptions": "#8a5a00",
}
GREY, BLUE = "#6b6b6b", "#56b4e9"
FINDINGS = {"for": COLOURS["replicated"], "against": COLOURS["not replicated"], "draw": BLUE}
SCOPES = {"the base": "in the base only", "the specifications": "on average; base open"}


def overview(verdicts: pd.DataFrame, planned: int) -> Figure:
    """For each paper's claims, the verdict and how the specifications divide on it."""
    papers = verdicts.groupby("paper")
    size = (8.5, 1.5 + 0.42 * len(verdicts))
    figure, grid = plt.subplots(len(papers), figsize=size, sharex=True, height_ratios=papers.size())
    for axes, (paper, rows) in zip(grid, papers, strict=True):
        y = np.arange(len(rows))
        counts = rows.reindex(columns=["support", "refute", "draws"]).fillna(0)
        bars = {
            "support it": (counts["support"], FINDINGS["for"]),
            "leave it open": (rows["specifications"] - counts.support - counts.refute, "0.82"),
            "show a draw": (counts["draws"], FINDINGS["draw"]),
            "refute it": (counts["refute"] - counts["draws"], FINDINGS["against"]),
        }
        left = np.zeros(len(y))
        for label, (widths, colour) in bars.items():
            axes.barh(y, widths, 0.55, left, color=colour, label=label)
            left += widths.to_numpy()
        for place in y[rows["specifications"] == 0]:
            axes.text(0.4, place, "assumptions not varied", va="center", color=GREY, style="italic")
        axes.grid(False)
        claims = rows["claim"].where(rows["section"] != "", "Ours: " + rows["claim"])
        axes.set_yticks(y, [fill(claim, 42) for claim in claims])
        axes.set(title=f"Paper {paper}", xlim=(0, planned), ylim=(len(y) - 0.5, -0.5))
        right = axes.secondary_yaxis("right")
        scopes = rows["rests_on"].map(SCOPES).fillna("")
        right.set_yticks(y, (rows["verdict"] + "\n" + scopes).str.strip())
        for label, verdict in zip(right.get_yticklabels(), rows["verdict"], strict=True):
            label.set(color=COLOURS.get(verdict.replace("supported", "replicated"), GREY))
            label.set(weight="bold")
    axes.set(
        xlabel="specifications: other readings of the paper", xticks=np.linspace(0, planned, 4)
    )
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def specification_curve(
    curve: pd.DataFrame, levels: Mapping[str, Sequence], base: Evidence, mean: Evidence
) -> Figure:
    """The estimates in rising order, above the assumptions that gave each."""
    curve = curve.sort_values("estimate", kind="stable")
    settings = [(name, level) for name in levels for level in dict.fromkeys(levels[name])]
    heights = [2.2, 0.17 * len(settings)]
    figure, (top, bottom) = plt.subplots(
        2, figsize=(7.5, sum(heights) + 0.5), sharex=True, height_ratios=heights
    )
    x, colours = np.arange(1, len(curve) + 1), curve["finding"].map(FINDINGS).fillna(GREY)
    top.vlines(x, curve["low"], curve["high"], colours, lw=1)
    top.scatter(x, curve["estimate"], 16, colours, zorder=3)
    top.axhline(base.bar, color="k", lw=1, label="what the claim must exceed")
    top.axhline(base.estimate, color="C0", ls="--", lw=1, label="base result")
    top.axhline(mean.estimate, color="k", ls=":", lw=1, label="mean of the specifications")
    top.axhspan(*base.interval(), color="C0", alpha=0.1, lw=0)
    top.set_ylabel(fill(base.measure, 26))
    top.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, fontsize=8, borderaxespad=0)
    for y, (name, level) in enumerate(settings):
        chosen = (curve[name] == level).to_numpy()
        bottom.scatter(x[chosen], [y] * chosen.sum(), 14, colours[chosen], marker="s")
        if list(levels).index(name) % 2:
            bottom.axhspan(y - 0.5, y + 0.5, color="0.95", lw=0, zorder=0)
    labels = [f"{name}: {v if isinstance(v, str) else f'{v:.3g}'}" for name, v in settings]
    bottom.set_yticks(range(len(settings)), labels, size=8)
    bottom.set(ylim=(len(settings) - 0.5, -0.5), xticks=[])
    bottom.set_xlabel("specifications, from the lowest estimate to the highest")
    bottom.grid(False)
    return figure


def intervals(panels: Mapping[str, Mapping[str, Evidence]], label: str) -> Figure:
    """For each panel, a dot and its 95% interval for each of the same named tests."""
    names = list(next(iter(panels.values())))
    size = (8.5, 1.2 + 0.3 * len(names))
    figure, grid = plt.subplots(
        1, len(panels), figsize=size, sharex=True, sharey=True, squeeze=False
    )
    for axes, (title, tests) in zip(grid.flat, panels.items(), strict=True):
        for y, test in enumerate(tests.values()):
            colour = FINDINGS.get(test.finding(), GREY)
            axes.plot(test.interval(), [y, y], color=colour)
            axes.plot(test.estimate, y, "o", color=colour, ms=5)
        axes.axvline(test.bar, color="k", lw=1)
        axes.set(title=title, ylim=(len(names) - 0.5, -0.5))
        axes.set_yticks(range(len(names)), names)
        axes.locator_params(axis="x", nbins=4)
    figure.supxlabel(label, size="medium")
    return figure
