"""Design small neural networks by BIC and by orthogonal arrays."""

from importlib import import_module
from typing import Any

# Names load on first use, so that the command starts without Numba, pandas or scikit-learn.
_HOMES = {
    "InputError": "errors",
    "Network": "network",
    "aic": "criteria",
    "bic": "criteria",
    "efficiency_index": "criteria",
    "parameter_count": "criteria",
    "backprop": "training.backprop",
    "grow": "selection.growth",
    "orthogonal_array": "selection.arrays",
    "anova": "selection.anova",
    "search": "selection.search",
    "read_trials": "selection.trials",
    "TrainingError": "selection.objective",
    "network_factors": "selection.objective",
    "NetworkRegressor": "models.estimators",
    "NetworkClassifier": "models.estimators",
    "load_model": "models.predictor",
    "Forecaster": "models.forecaster",
    "read_table": "data.tables",
    "read_record": "data.records",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fewnodes' has no attribute {name!r}")
    return getattr(import_module(f"fewnodes.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
