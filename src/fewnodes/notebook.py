"""What every notebook needs from its kernel: checked parameters, progress and saved figures."""

import os
import sys
from pathlib import Path
from typing import Any

from fewnodes.errors import InputError, unknown

PROGRESS_VARIABLE = "FEWNODES_PROGRESS"  # set by the command, which relays the kernel's bars
KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def assignments(source: str) -> dict[str, Any]:
    """The names that a parameters cell sets, with their values."""
    values: dict[str, Any] = {}
    exec(source, {}, values)
    return values


def checked(given: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """The given parameters, each converted to the type of its default."""
    for name in given:
        if name not in defaults:
            raise unknown("parameter", name, defaults)
    return {name: _like(defaults[name], value, name) for name, value in given.items()}


def _like(default: Any, value: Any, name: str) -> Any:
    if default is None:
        return value
    if isinstance(default, list):
        if not isinstance(value, list):
            value = [item.strip() for item in str(value).strip("[]").split(",")]
        return [_like(default[0] if default else None, item, name) for item in value]
    try:
        if isinstance(default, bool):
            return {"true": True, "false": False}[str(value).lower()]
        return type(default)(str(value))
    except (KeyError, ValueError):
        raise InputError(f"{name} must be {KINDS[type(default)]}, not {value!r}.") from None


def start() -> None:
    """Check what papermill injected, which papermill itself does not, and set the house style."""
    import matplotlib.pyplot as plt
    import pandas as pd
    from IPython import get_ipython

    plt.style.use(Path(__file__).with_name("plots") / "house.mplstyle")
    pd.set_option("display.max_rows", 500, "display.max_columns", 100, "display.width", 1000)
    pd.set_option("display.max_colwidth", None, "display.html.use_mathjax", False)
    if shell := get_ipython():
        cells = shell.user_ns["In"]
        if len(cells) > 3 and cells[2].startswith("# Parameters\n"):
            shell.user_ns.update(checked(assignments(cells[2]), assignments(cells[1])))


def progress(label: str, total: int) -> Any:
    """A bar with the time left, drawn in Jupyter and under the command but never in a test."""
    from IPython import get_ipython
    from tqdm import tqdm

    request = getattr(get_ipython(), "parent_header", {}).get("content", {})
    watched = request.get("allow_stdin") or PROGRESS_VARIABLE in os.environ
    layout = "{desc} {percentage:3.0f}%|{bar:20}| {n_fmt}/{total_fmt}, {remaining} left"
    return tqdm(
        desc=label,
        total=total,
        disable=not watched,
        leave=False,
        file=sys.stderr,
        mininterval=1,
        miniters=1,
        bar_format=layout,
    )


def show(figure: Any, out: str = "", name: str = "") -> None:
    """Display a figure and, if a folder is given, save it there as figures/NAME.png."""
    import matplotlib.pyplot as plt

    if out:
        folder = Path(out) / "figures"
        folder.mkdir(parents=True, exist_ok=True)
        figure.savefig(folder / f"{name}.png", metadata={"Software": None})
    plt.show()


def save(table: Any, out: str, name: str) -> None:
    """If a folder is given, write a table there as tables/NAME.csv."""
    if out:
        folder = Path(out) / "tables"
        folder.mkdir(parents=True, exist_ok=True)
        table.to_csv(folder / f"{name}.csv", index=False)
