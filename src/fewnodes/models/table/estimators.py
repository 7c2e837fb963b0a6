"""scikit-learn estimators that scale, encode and size their networks for themselves."""

import warnings
from dataclasses import replace
from numbers import Integral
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

from fewnodes.data.reading import listed
from fewnodes.errors import InputError
from fewnodes.models.inputs import NAMES_ROWS, why_useless, with_ticks
from fewnodes.models.modelfile import save_model
from fewnodes.models.recipe import Recipe
from fewnodes.models.table import splits
from fewnodes.models.table.design import design
from fewnodes.models.table.faults import slips
from fewnodes.models.table.methods import chosen_method
from fewnodes.models.trainers.blas import one_thread

FOLDS = 8
NO_HELP = "it does not lower the BIC"
MAX_CLASSES = 100


class NetworkEstimator(BaseEstimator):
    """What the regressor and the classifier share."""

    def __init__(
        self,
        method: str = "auto",
        random_state: Any = 0,
        n_jobs: int | None = -1,
        drop_ids: bool = True,
        nodes: int | None = None,
        drop_slips: bool = True,
    ) -> None:
        self.method = method
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.drop_ids = drop_ids
        self.nodes = nodes
        self.drop_slips = drop_slips

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _frame(self, X: Any, reset: bool = False) -> pd.DataFrame:
        """`X` with text for column names. Named columns go by name, and others by position."""
        if not reset:
            check_is_fitted(self, "predictor_")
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
        """Design and train on `X` and `y`. Rows with one label in `groups` are never split."""
        self._check_settings()
        method = chosen_method(self.method, self.nodes)
        given, name = with_ticks(self._frame(X, reset=True)), getattr(y, "name", None)
        y = column_or_1d(y, warn=True)
        check_consistent_length(given, y)
        if len(y) < 2:
            raise InputError(f"{len(y)} sample(s) cannot be fitted. Add more rows.")
        y, labels = self._checked(y), splits.labels(groups, len(y))
        frame, classes = self._useful(given), getattr(self, "classes_", np.array([])).tolist()
        target = "y" if name is None else str(name)
        kept = self._sound(frame, pd.Series(y, name=target), bool(classes))
        seed = int(check_random_state(self.random_state).randint(2**31))
        workers = effective_n_jobs(self.n_jobs)
        with one_thread():
            folds = splits.inner(frame[kept], y[kept], labels[kept], bool(classes), FOLDS, seed)
            found = design(frame[kept], y[kept], target, classes, folds, method, seed, workers)
        names = [column.name for column in found.model.encoding.columns]
        unused = [c for c in frame if c not in names]
        self.left_out_ |= {c: why_useless(frame.loc[kept, c], ids=False) or NO_HELP for c in unused}
        reading = Recipe.of(frame.loc[kept, names], given.attrs)
        self.predictor_ = replace(found.model, reading=reading)
        self.candidates_, self.sizes_, self.trainers_ = found.table, found.sizes, found.trainers
        self.n_rows_ = int(kept.sum())
        if not classes:
            self.held_out_ = np.empty(len(y))
            self.held_out_[kept] = found.held_out[:, 0]
            self.held_out_[~kept] = self.predictor_.predict(frame[~kept]).prediction
        return self

    def _check_settings(self) -> None:
        for name in ("drop_ids", "drop_slips"):
            if not isinstance(given := getattr(self, name), bool | np.bool_):
                raise InputError(f"{name} must be True or False, not {given!r}.")
        jobs = 1 if self.n_jobs is None else self.n_jobs
        if isinstance(jobs, bool) or not isinstance(jobs, Integral) or jobs == 0:
            raise InputError(f"n_jobs must be a number of threads, or -1 for all, not {jobs!r}.")
        if not isinstance(self.random_state, np.random.RandomState | None):
            splits.check_seed("random_state", self.random_state)

    def _checked(self, y: np.ndarray) -> np.ndarray:
        """`y` as floats, or as positions in `classes_`."""
        raise NotImplementedError

    def _useful(self, frame: pd.DataFrame) -> pd.DataFrame:
        """`frame` less its constants and ids, which go into `left_out_`."""
        self.left_out_ = {c: why for c in frame if (why := why_useless(frame[c], self.drop_ids))}
        if ids := [c for c, why in self.left_out_.items() if why == NAMES_ROWS]:
            said = f"Left out {listed(ids)} as ids; drop_ids=False keeps them."
            warnings.warn(said, stacklevel=3)
        return frame.drop(columns=list(self.left_out_))

    def _sound(self, frame: pd.DataFrame, target: pd.Series, classify: bool) -> np.ndarray:
        """Whether each row is free of slipped cells."""
        kept = np.ones(len(frame), bool)
        for slip in slips(frame, target, classify) if self.drop_slips else []:
            kept[slip.row] = False
            said = slip.sentence(f"data row {slip.row + 1}")
            warnings.warn(f"{said} drop_slips=False keeps it.", stacklevel=3)
        return kept

    def _outputs(self, X: Any) -> np.ndarray:
        frame, encoding = self._frame(X), self.predictor_.encoding
        values = encoding.read(frame)
        for column, own in zip(encoding.columns, values.T, strict=True):
            if column.levels and column.outside(own).any():
                warnings.warn(" ".join(column.remarks(frame[column.name], own)), stacklevel=3)
        return self.predictor_.outputs(values)

    def predict_table(self, X: Any) -> pd.DataFrame:
        """Predictions for `X`, with 90% intervals or probabilities, and `outside` and `filled`."""
        frame = self._frame(X)
        return self.predictor_.predict(frame)

    def save(self, path: str | Path) -> None:
        """Write to `path` the model file that `load_model` and `fewnodes predict` read."""
        check_is_fitted(self, "predictor_")
        save_model(self.predictor_, path)


class NetworkRegressor(RegressorMixin, NetworkEstimator):
    """Networks for a quantity. `X` is an array, or a DataFrame with text and empty cells.

    After `fit`: `predictor_` (the model), `candidates_` (what was tried), `left_out_` (columns,
    with reasons, and for "bic" those that it dropped) and `held_out_` (for each row, a prediction
    made without it). A skewed positive target is modelled by its logarithm if that fits better.

    Args:
        method: "auto" (a blend, the most accurate), "bic" (the fewest nodes and inputs that the
            data justify), "doe" or "ga" (a searched network), or "linear".
        random_state: Seeds the folds and the first weights.
        n_jobs: Threads; -1 is one a core. It changes no result.
        drop_ids: Whether to leave out columns that only name the rows.
        nodes: One network with this many hidden nodes, in place of a choice among sizes.
        drop_slips: Whether to leave out a row with a cell that is far from all the others.

    >>> x = np.linspace(-2, 2, 50)
    >>> NetworkRegressor("bic").fit(x[:, None], x**2).predict([[1.5]]).round(2)
    array([2.25])
    """

    def _checked(self, y: np.ndarray) -> np.ndarray:
        return check_array(y, ensure_2d=False, dtype=float, input_name="y")

    def predict(self, X: Any) -> np.ndarray:
        """The predicted value for each row of `X`."""
        return self._outputs(X)[:, 0]


class NetworkClassifier(ClassifierMixin, NetworkEstimator):
    """Networks for classes. Apart from `held_out_`, a fit leaves what `NetworkRegressor`'s does.

    Args:
        method: "auto" (the most accurate), "bic" (the smallest), "doe", "ga" or "linear".
        random_state, n_jobs, drop_ids: The seed, the threads, and whether to leave out ids.
        nodes, drop_slips: A fixed size, and whether to leave out a row with a slipped cell.

    >>> x = np.linspace(-2, 2, 50)
    >>> NetworkClassifier().fit(x[:, None], abs(x) > 1).predict([[0], [2]])
    array([False,  True])
    """

    def _checked(self, y: np.ndarray) -> np.ndarray:
        if pd.isna(y).any():
            raise InputError("y contains NaN or empty labels. Drop those rows.")
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if not 2 <= (count := len(self.classes_)) <= MAX_CLASSES:
            raise InputError(
                f"The target has {count:,} class(es); a classifier needs 2 to "
                f"{MAX_CLASSES}. Choose another target, or regression if it is a quantity."
            )
        return codes

    def predict_proba(self, X: Any) -> np.ndarray:
        """For each row of `X`, the probability of each of `classes_`."""
        return self._outputs(X)

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class for each row of `X`."""
        best = self._outputs(X).argmax(axis=1)
        return self.classes_[best]
