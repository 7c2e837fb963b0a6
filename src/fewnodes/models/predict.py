"""`fewnodes predict`: a model file and a data file in, a table of predictions out."""

from contextlib import suppress
from pathlib import Path

import pandas as pd

from fewnodes.data.files import read_rows
from fewnodes.data.layout import find_grid
from fewnodes.data.tables import find_column, read_table
from fewnodes.errors import InputError
from fewnodes.models import modelfile
from fewnodes.models.predictor import Predictor


def predict_file(model_path: str | Path, data_path: str | Path, *more: str | Path) -> pd.DataFrame:
    """The predictions, followed by the file's own columns. Remarks are in `attrs["notes"]`."""
    kind, body = modelfile.read(model_path)
    if kind == "forecast":
        from fewnodes.models.forecast_model import predict_record

        return predict_record(body, [data_path, *more])
    if more:
        raise InputError("A table's model predicts from one file at a time. Give only one.")
    with modelfile.intact(model_path):
        predictor = Predictor.from_dict(body)
    columns = predictor.encoding.columns
    frame = read_table(data_path, [c.name for c in columns if c.levels], [c.name for c in columns])
    names = {}
    for column in columns:
        with suppress(InputError):  # the predictor names all that are missing at once
            names[column.name] = find_column(frame, column.name)
    given, lines = _as_written(Path(data_path).expanduser())
    inputs = pd.DataFrame({ours: frame[own] for ours, own in names.items()}, index=frame.index)
    found = predictor.predict(inputs.set_axis(lines).reindex(given.index))
    given = given.rename(columns=lambda name: f"{name} (given)" if name in found else name)
    result = pd.concat([found, given], axis=1).reset_index(drop=True)
    result.attrs["notes"] = frame.attrs["notes"] + found.attrs["notes"]
    return result


def _as_written(path: Path) -> tuple[pd.DataFrame, list[int]]:
    """The table's text by line number, and the lines of the rows that `read_table` keeps.

    Here 007 stays 007, and a row of empty cells keeps its place, so that the output lines up with
    the file. A line with no cells at all is a row only in a table of one column.
    """
    rows, separator = read_rows(path, [])
    grid = find_grid(rows, separator, [])
    above = max((n for n in range(1, grid.lines[0]) if any(rows[n - 1])), default=0)
    among = enumerate(rows[above : grid.lines[-1]], above + 1)
    empty = [n for n, row in among if not any(row) and (row or len(grid.columns) == 1)]
    return pd.DataFrame(grid.columns, grid.lines).reindex(sorted(grid.lines + empty)), grid.lines
