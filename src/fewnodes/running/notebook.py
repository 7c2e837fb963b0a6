"""What every notebook does inside its kernel: start, show a figure and save a table."""

import io
import sys
import warnings
from base64 import b64encode
from functools import cache
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from IPython import get_ipython
from IPython.display import display

from fewnodes.data.writing import to_csv, write_bytes, write_text
from fewnodes.errors import InputError
from fewnodes.running.parameters import assignments, checked

if TYPE_CHECKING:  # the command uses this module too, and draws nothing itself
    from matplotlib.figure import Figure

PACKAGE = Path(__file__).parents[1]
STYLE = PACKAGE / "plots" / "house.mplstyle"
# A wheel carries the notebooks and the study's results inside the package.
IN_WHEEL = (PACKAGE / "notebooks").is_dir()
NOTEBOOKS = (PACKAGE if IN_WHEEL else PACKAGE.parents[1]) / "notebooks"
SHIPPED = (PACKAGE if IN_WHEEL else PACKAGE.parents[1] / "docs") / "results"
HOUR, MOST_YEARS = 3600, 10


def start() -> None:
    """Check the parameters that papermill injected, and set the house style."""
    import matplotlib.pyplot as plt

    plt.style.use(STYLE)
    pd.set_option("display.max_rows", 500, "display.max_columns", 100, "display.width", 1000)
    pd.set_option("display.max_colwidth", None, "display.html.use_mathjax", False)
    if shell := get_ipython():
        match shell.user_ns["In"]:
            case [_, own, injected, *_] if injected.startswith("# Parameters\n"):
                shell.user_ns.update(checked(assignments(injected), assignments(own)))


def announce(seconds: float) -> None:
    """Say at once if the work ahead is long, and refuse it if it could never finish."""
    hours = seconds / HOUR
    if (years := hours / 24 / 365) > MOST_YEARS:
        raise InputError(f"This would take one core {years:,.0f} years. Ask for less training.")
    if hours > 1:
        time = f"{hours / 24:,.0f} days" if hours > 48 else f"{hours:.1f} hours"
        print(f"This is about {time} of work for one core. Ctrl-C stops it.", file=sys.stderr)


def say(text: str) -> None:
    """Display prose in Markdown. It is not for a user's own words, which go through `print`."""
    display({"text/markdown": text, "text/plain": text}, raw=True)


def say_table(frame: pd.DataFrame) -> None:
    lines = [frame.columns, ["---"] * frame.shape[1], *frame.to_numpy()]
    say("\n".join(f"| {' | '.join(map(str, line))} |" for line in lines))


def write(*paragraphs: str) -> None:
    """Display paragraphs as they are spelt, so they may hold a user's own words."""
    html = "".join(f'<p class="tex2jax_ignore mathjax_ignore">{escape(p)}</p>' for p in paragraphs)
    display({"text/html": html, "text/plain": "\n".join(paragraphs)}, raw=True)


def write_table(frame: pd.DataFrame) -> None:
    """Display a table without its index. It too may hold a user's own words."""
    html = frame.to_html(index=False, classes="written tex2jax_ignore mathjax_ignore")
    display({"text/html": html, "text/plain": frame.to_string(index=False)}, raw=True)


@cache
def _remark_once(text: str) -> None:
    print(text, file=sys.stderr)


def show(figure: "Figure", out: str = "", name: str = "", caption: str = "") -> None:
    """Display a figure and, if a folder is given, save it there as figures/NAME.png and .svg."""
    import matplotlib.pyplot as plt
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    from fewnodes.plots.fonts import find_fonts

    if not find_fonts(figure):
        _remark_once("No installed font has every letter in a figure's labels.")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.set_dpi(plt.rcParams["savefig.dpi"])  # savefig would draw the figure twice
        FigureCanvasAgg(figure).print_png(image := io.BytesIO(), metadata={"Software": None})
        if out:
            figure.set_layout_engine("none")  # it is laid out already
            figure.savefig(drawing := io.BytesIO(), format="svg", metadata={"Date": None})
            write_bytes(Path(out, "figures", f"{name}.png"), image.getvalue())
            write_bytes(Path(out, "figures", f"{name}.svg"), drawing.getvalue())
    picture = b64encode(image.getvalue()).decode()
    display({"image/png": picture, "text/plain": plotted(figure)}, raw=True)
    plt.close(figure)
    if caption:
        say(f"*{caption}*")


def plotted(figure: "Figure") -> str:
    """The count and mean size of the plotted values. nbval checks this text, but not the image."""
    parts: list = []
    for axes in figure.axes:
        parts += [line.get_xydata() for line in axes.lines] + [i.get_array() for i in axes.images]
        parts += [p.get_patch_transform().transform(p.get_path().vertices) for p in axes.patches]
        for shapes in axes.collections:
            parts += [shapes.get_offsets(), *(path.vertices for path in shapes.get_paths())]
    values = [np.ma.masked_invalid(part).reshape(len(part), -1) for part in parts if len(part)]
    x, y = (np.ma.concatenate([abs(part[:, side]) for part in values]) for side in (0, -1))
    return f"<Figure of {y.count()} points, with a mean size of {x.mean():.4g} by {y.mean():.4g}>"


def save(table: pd.DataFrame, out: str, name: str) -> None:
    """If a folder is given, write a table there as NAME.csv."""
    if out:
        write_text(Path(out, f"{name}.csv"), to_csv(table))
