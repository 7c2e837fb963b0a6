"""`fewnodes predict`: a model file and a data file in, a table of predictions out."""

from contextlib import suppress
from pathlib import Path

import pandas as pd

from fewnodes.data.tables import find_column, read_table
from fewnodes.errors import InputError
from fewnodes.models import modelfile
from fewnodes.models.predictor import Predictor


def predict_file(model_path: str | Path, data_path: str | Path) -> pd.DataFrame:
    """The predictions, followed by the file's own columns. Remarks are in `attrs["notes"]`."""
    kind, body = modelfile.read(model_path)
    if kind == "forecast":
        from fewnodes.models.forecast_model import predict_record

        return predict_record(body, data_path)
    with modelfile.intact(model_path):
        predictor = Predictor.from_dict(body)
    columns, inputs = predictor.encoding.columns, {}
    frame = read_table(data_path, [c.name for c in columns if c.levels], [c.name for c in columns])
    for column in columns:
        with suppress(InputError):  # the predictor names all that are missing at once
            inputs[column.name] = frame[find_column(frame, column.name)]
    found = predictor.predict(pd.DataFrame(inputs))
    result = found.join(frame, rsuffix=" (given)")
    result.attrs["notes"] = frame.attrs.get("notes", []) + found.attrs["notes"]
    return result
