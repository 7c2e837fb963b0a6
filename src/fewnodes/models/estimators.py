"""scikit-learn estimators that scale, encode and size their networks for themselves."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import threadpool_limits

from fewnodes.data import splits
from fewnodes.data.encoding import Encoding, identifies, listed
from fewnodes.errors import InputError, unknown
from fewnodes.models.design import FOLDS, METHODS, Problem
from fewnodes.models.predictor import Predictor, error_band

MAX_CLASSES = 100


class _NetworkEstimator(BaseEstimator):
    def __init__(
        self,
        method: str = "auto",
        random_state: Any = 0,
        n_jobs: int | None = -1,
        drop_ids: bool = True,
    ) -> None:
        self.method = method
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.drop_ids = drop_ids

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _frame(self, X: Any, reset: bool = False) -> pd.DataFrame:
        """`X` with text for column names. Named columns go by name, and others by position."""
        if not reset:
            check_is_fitted(self)
        named = reset or hasattr(self, "feature_names_in_")
        if isinstance(X, pd.DataFrame) and named:
            X = X.rename(columns=str)
            if X.columns.has_duplicates:
                twice = listed(X.columns[X.columns.duplicated()])
                raise InputError(f"More than one column is named {twice}. Rename them.")
            return validate_data(self, X, skip_check_array=True) if reset else X
        X = validate_data(self, X, reset=reset, ensure_all_finite="allow-nan")
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(X.shape[1])])
        return pd.DataFrame(X, columns=names)

    def fit(self, X: Any, y: Any, groups: ArrayLike | None = None) -> Self:
        """Design and train. Rows that share a label in `groups` stay together in every fold."""
        if self.method not in METHODS:
            raise unknown("method", self.method, METHODS)
        frame, name = self._frame(X, reset=True), getattr(y, "name", None)
        y = column_or_1d(y, warn=True)
        check_consistent_length(frame, y)
        if len(y) < 2:
            raise InputError(f"{len(y)} sample(s) cannot be fitted. Add more rows.")
        targets, centre, scale = self._targets(y)
        ids = [c for c in frame if self.drop_ids and identifies(frame[c])]
        if ids:
            warnings.warn(
                f"Left out {listed(ids)} as ids; drop_ids=False keeps them.", stacklevel=2
            )
        encoding = Encoding.learn(frame.drop(columns=ids), ramps=self.method == "auto")
        used = [column.name for column in encoding.columns]
        self.left_out_ = {
            c: "it only names the rows" if c in ids else "it does not vary"
            for c in frame
            if c not in used
        }
        seed = int(check_random_state(self.random_state).randint(2**31))
        values = encoding.read(frame)
        folds = splits.folds(splits.units(pd.DataFrame(values), y, groups), FOLDS, seed)
        x, plain = encoding.encode(values), len(encoding.terms())
        # The matrices are small: a thread for each network beats threads inside BLAS.
        with threadpool_limits(1), ThreadPoolExecutor(effective_n_jobs(self.n_jobs)) as pool:
            design = METHODS[self.method](problem := Problem(x, targets, plain, folds, seed, pool))
        self.trainers_, self.n_rows_ = sorted(problem.trainers), len(y)
        classes, band = getattr(self, "classes_", np.array([])).tolist(), []
        if not classes:
            self.held_out_ = centre + scale * design.held_out[:, 0]
            band = error_band(self.held_out_, y.astype(float))
        self.candidates_ = design.table.assign(error=design.table["error"] * scale)
        shares, target = (scale * design.shares).tolist(), "y" if name is None else str(name)
        self.predictor_ = Predictor(
            target, encoding, design.networks, shares, centre, classes, band
        )
        return self

    def _targets(self, y: np.ndarray) -> tuple[np.ndarray, float, float]:
        """What the networks learn, with the centre and scale that lead back to `y`."""
        raise NotImplementedError

    def _outputs(self, X: Any) -> np.ndarray:
        frame, encoding = self._frame(X), self.predictor_.encoding
        values = encoding.read(frame)
        for column, own in zip(encoding.columns, values.T, strict=True):
            if column.levels and column.outside(own).any():
                warnings.warn(" ".join(column.remarks(frame[column.name], own)), stacklevel=3)
        return self.predictor_.outputs(values)

    def predict_table(self, X: Any) -> pd.DataFrame:
        """Predictions with 90% intervals or probabilities, and marks: see `Predictor.predict`."""
        frame = self._frame(X)
        return self.predictor_.predict(frame)

    def save(self, path: str | Path) -> None:
        """Write the model file that `load_model` and `fewnodes predict` read."""
        check_is_fitted(self)
        self.predictor_.save(path)


class NetworkRegressor(RegressorMixin, _NetworkEstimator):
    """Networks with a linear output, for arrays or for DataFrames with text and empty cells.

    `method` is "auto" (a blend, the most accurate), "bic" (the smallest network that the data
    justify), "doe" or "ga" (a searched network) or "linear". `n_jobs` counts threads and changes
    no result. `drop_ids` leaves out columns that only name the rows.

    After `fit`: `predictor_` (the model), `candidates_` (what was tried), `left_out_` (columns,
    with reasons) and `held_out_` (for each row, a prediction made without it).
    """

    def _targets(self, y: np.ndarray) -> tuple[np.ndarray, float, float]:
        y = check_array(y, ensure_2d=False, dtype=float, input_name="y")
        centre, scale = float(y.mean()), float(y.std()) if np.ptp(y) else 0.0
        return (y[:, None] - centre) / (scale or 1), centre, scale

    def predict(self, X: Any) -> np.ndarray:
        return self._outputs(X)[:, 0]


class NetworkClassifier(ClassifierMixin, _NetworkEstimator):
    """Networks with a softmax output. The settings are those of `NetworkRegressor`."""

    def _targets(self, y: np.ndarray) -> tuple[np.ndarray, float, float]:
        if pd.isna(y).any():
            raise InputError("y contains NaN or empty labels. Drop those rows.")
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if not 2 <= (count := len(self.classes_)) <= MAX_CLASSES:
            raise InputError(
                f"The target has {count:,} class{'es' * (count > 1)}; a classifier needs 2 to "
                f"{MAX_CLASSES}. Choose another target, or regression if it is a quantity."
            )
        return np.eye(count)[codes], 0.0, 1.0

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._outputs(X)

    def predict(self, X: Any) -> np.ndarray:
        best = self._outputs(X).argmax(axis=1)
        return self.classes_[best]
