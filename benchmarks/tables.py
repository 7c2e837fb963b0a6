"""fewnodes against a tuned MLP and default boosting, on the same splits and the same two cores.

    python benchmarks/tables.py [TABLE...] [--models mlp boosting fewnodes] [--splits 0 1] [--again]

Each result is added to tables.csv as it arrives and is not computed twice. Times are compared on
split 0, so run that one on an idle machine.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
from joblib import Parallel, delayed
from sklearn.compose import TransformedTargetRegressor, make_column_selector
from sklearn.compose import make_column_transformer as by_column
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.model_selection import KFold
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from tables_data import CLASSIFICATION, TUNING, UNSEEN, load
from threadpoolctl import threadpool_limits

import fewnodes

RESULTS = Path(__file__).with_suffix(".csv")
CORES = 2


def loss(model, X, y):
    if hasattr(model, "predict_proba"):
        return log_loss(y, model.predict_proba(X), labels=model.classes_)
    return root_mean_squared_error(y, model.predict(X))


def standardiser():
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return by_column((numbers, make_column_selector(dtype_include="number")), remainder=levels)


def fit_mlp(X, y, classify, width, depth, **settings):
    warnings.simplefilter("ignore")  # many trials end at max_iter
    settings |= {"hidden_layer_sizes": (width,) * depth, "max_iter": 500, "random_state": 0}
    scaled = TransformedTargetRegressor(MLPRegressor(**settings), transformer=StandardScaler())
    return make_pipeline(standardiser(), MLPClassifier(**settings) if classify else scaled).fit(
        X, y
    )


def fold_loss(X, y, classify, design, train, test):
    return loss(fit_mlp(X.iloc[train], y[train], classify, **design), X.iloc[test], y[test])


def mlp(X, y, classify):
    """30 trials of Optuna's TPE on 3 folds, two trials at a time so that both cores work."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    folds = list(KFold(3, shuffle=True, random_state=0).split(X))
    for _ in range(15):
        trials = [study.ask(), study.ask()]
        for trial in trials:
            trial.suggest_int("width", 4, 128, log=True)
            trial.suggest_int("depth", 1, 3)
            trial.suggest_categorical("activation", ["relu", "tanh"])
            trial.suggest_float("alpha", 1e-6, 10, log=True)
            trial.suggest_float("learning_rate_init", 1e-4, 1e-1, log=True)
        losses = Parallel(CORES)(
            delayed(fold_loss)(X, y, classify, t.params, *fold) for t in trials for fold in folds
        )
        for trial, score in zip(trials, np.reshape(losses, (2, 3)).mean(axis=1), strict=True):
            study.tell(trial, score)
    with threadpool_limits(1):  # as in the workers: threads only slow matrices this small
        return fit_mlp(X, y, classify, **study.best_params)


def boosting(X, y, classify):
    kind = HistGradientBoostingClassifier if classify else HistGradientBoostingRegressor
    return make_pipeline(standardiser(), kind(random_state=0)).fit(X, y)


def network(X, y, classify):
    kind = fewnodes.NetworkClassifier if classify else fewnodes.NetworkRegressor
    return kind(n_jobs=CORES).fit(X, y)


MODELS = {"mlp": mlp, "boosting": boosting, "fewnodes": network}


def split_of(X, split):
    """75% to train on and 25% to test; the test rows of two splits never overlap."""
    return list(KFold(4, shuffle=True, random_state=0).split(X))[split]


def run(tables, models, splits, again):
    columns = ["table", "split", "model", "loss", "seconds"]
    done = pd.read_csv(RESULTS) if RESULTS.exists() else pd.DataFrame(columns=columns)
    done = {tuple(row[:3]): row[3:] for row in done.itertuples(index=False, name=None)}
    for name, split, model in ((t, s, m) for t in tables for s in splits for m in models):
        if (name, split, model) in done and not again:
            continue
        X, y = load(name)
        train, test = split_of(X, split)
        if model == "mlp":  # starting the workers is not charged to the peer
            Parallel(CORES)(delayed(fit_mlp)(X[:9], np.arange(9), False, 4, 1) for _ in range(4))
        start = time.perf_counter()
        fitted = MODELS[model](X.iloc[train], y[train], name in CLASSIFICATION)
        seconds = round(time.perf_counter() - start, 2)
        done[name, split, model] = (float(f"{loss(fitted, X.iloc[test], y[test]):.5g}"), seconds)
        rows = [key + value for key, value in sorted(done.items())]
        pd.DataFrame(rows, columns=columns).to_csv(RESULTS, index=False)


def report():
    results = pd.read_csv(RESULTS)
    table = results.pivot_table("loss", "table", "model").reindex(columns=list(MODELS))
    seconds = results[results.split == 0].pivot_table("seconds", "table", "model")
    seconds = seconds.reindex(columns=list(MODELS))
    ratios = {f"/ {peer}": table.fewnodes / table[peer] for peer in ("mlp", "boosting")}
    ratios["time / mlp"] = seconds.fewnodes / seconds.mlp
    table = table.join(seconds[["mlp", "fewnodes"]].add_suffix(" s")).assign(**ratios)
    for task, classify in (("RMSE", False), ("log loss", True)):
        names = [name for name in TUNING | UNSEEN if (name in CLASSIFICATION) == classify]
        part = table.reindex(names)
        for half, members in (("tuning", TUNING), ("unseen", UNSEEN), ("all", names)):
            chosen = part.loc[part.index.isin(members), list(ratios)]
            part.loc[f"geometric mean, {half}"] = np.exp(np.log(chosen).mean())
        print(f"\n{task}\n{part.to_string(float_format='{:.4g}'.format, na_rep='')}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(TUNING | UNSEEN))
    parser.add_argument("--models", nargs="*", default=list(MODELS), choices=list(MODELS))
    parser.add_argument("--splits", nargs="+", type=int, default=[0, 1])
    parser.add_argument("--again", action="store_true", help="replace stored results")
    run(**vars(parser.parse_args()))
    report()
