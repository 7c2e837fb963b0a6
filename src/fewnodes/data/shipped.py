"""The data sets in the package. Their sources and caveats are in sets/README.md."""

from pathlib import Path

import pandas as pd

from fewnodes.errors import unknown

RIVERS = ("susquehanna", "juniata", "chemung")


def path(name: str) -> Path:
    """The CSV file of `concrete` or of one of the RIVERS."""
    if name not in ("concrete", *RIVERS):
        raise unknown("data set", name, ("concrete", *RIVERS))
    return Path(__file__).with_name("sets") / f"{name}.csv"


def load(name: str) -> pd.DataFrame:
    """A shipped set. Rivers are indexed by date."""
    # By way of text, since some versions of pandas round a long number's last bit wrongly.
    table = pd.read_csv(path(name), dtype=object)
    if name in RIVERS:
        table.index = pd.to_datetime(table.pop("date"))
    return table.astype(float)
