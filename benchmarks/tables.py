"""fewnodes against CatBoost, Gaussian processes, a tuned MLP and boosting, on the same splits.

    python benchmarks/tables.py [TABLE...] [--models fewnodes catboost ...] [--again]

Each result is added to tables.csv as it arrives and is not computed twice. Its seconds mean
something only on an idle machine with two cores.
"""

import argparse
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor
from joblib import Parallel, delayed
from sklearn.compose import TransformedTargetRegressor, make_column_selector
from sklearn.compose import make_column_transformer as by_column
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.impute import SimpleImputer
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.model_selection import KFold
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from tables_data import CLASSIFICATION, SETS, TABLES, load
from threadpoolctl import threadpool_limits

import fewnodes

RESULTS = Path(__file__).with_suffix(".csv")
CORES = 2
SMALL = 100  # rows, up to which all four splits are run and the Gaussian processes are peers
# The MLP is slow to tune, so it and scikit-learn's boosting are peers on these tables alone.
WITH_MLP = {"concrete", "heating", "airfoil", "fuel", "houses", "cancer", "jobs", *SETS["unseen"]}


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


def catboost(X, y, classify):
    """Its defaults, with text columns given as categories."""
    text = list(X.select_dtypes(exclude="number"))
    kind = CatBoostClassifier if classify else CatBoostRegressor
    model = kind(cat_features=text, thread_count=CORES, verbose=0, allow_writing_files=False)
    as_text = FunctionTransformer(lambda X: X.assign(**{c: X[c].map(str) for c in text}))
    return make_pipeline(as_text, model).fit(X, y)


def gaussian_process(X, y, classify, one_length=False):
    """Matérn 5/2 plus noise, with a length for each input or one for all, from three starts."""
    warnings.simplefilter("ignore")  # an idle input's length ends at its bound
    lengths = 1.0 if one_length else np.ones(standardiser().fit_transform(X).shape[1])
    kernel = 1.0 * kernels.Matern(lengths, (1e-2, 1e3), nu=2.5) + kernels.WhiteKernel(0.1)
    model = GaussianProcessRegressor(
        kernel, normalize_y=True, n_restarts_optimizer=2, random_state=0
    )
    return make_pipeline(standardiser(), model).fit(X, y)


def network(X, y, classify):
    kind = fewnodes.NetworkClassifier if classify else fewnodes.NetworkRegressor
    return kind(n_jobs=CORES).fit(X, y)


PEERS = {
    "catboost": catboost,
    "gp": gaussian_process,
    "gp_one_length": partial(gaussian_process, one_length=True),
    "mlp": mlp,
    "boosting": boosting,
}
MODELS = {"fewnodes": network} | PEERS


def planned(name, rows):
    """The splits and models for one table."""
    models = ["fewnodes", *(["catboost"] if name not in CLASSIFICATION else [])]
    models += ["gp", "gp_one_length"] if rows <= SMALL else []
    models += ["mlp", "boosting"] if name in WITH_MLP else []
    return [(split, model) for split in range(4 if rows <= SMALL else 2) for model in models]


def split_of(X, split):
    """75% to train on and 25% to test; the test rows of two splits never overlap."""
    return list(KFold(4, shuffle=True, random_state=0).split(X))[split]


def run(tables, models, again):
    columns = ["table", "split", "model", "loss", "seconds"]
    done = pd.read_csv(RESULTS) if RESULTS.exists() else pd.DataFrame(columns=columns)
    done = {tuple(row[:3]): row[3:] for row in done.itertuples(index=False, name=None)}
    for name in tables:
        X, y = load(name)
        for split, model in planned(name, len(y)):
            if model not in models or ((name, split, model) in done and not again):
                continue
            train, test = split_of(X, split)
            if model == "mlp":  # starting the workers is not charged to the peer
                Parallel(CORES)(delayed(fit_mlp)(X[:9], np.arange(9), False, 4, 1) for _ in "1234")
            start = time.perf_counter()
            fitted = MODELS[model](X.iloc[train], y[train], name in CLASSIFICATION)
            seconds = round(time.perf_counter() - start, 2)
            error = float(f"{loss(fitted, X.iloc[test], y[test]):.5g}")
            done[name, split, model] = (error, seconds)
            rows = [key + value for key, value in sorted(done.items())]
            pd.DataFrame(rows, columns=columns).to_csv(RESULTS, index=False)


def report():
    """Our mean loss, and its ratio to each peer's, with geometric means."""
    results = pd.read_csv(RESULTS)
    losses = results.pivot_table("loss", "table", "model").reindex(columns=list(MODELS))
    seconds = results[results.split == 0].pivot(index="table", columns="model").seconds
    ratios = losses[list(PEERS)].rdiv(losses.fewnodes, axis=0).add_prefix("/ ")
    ratios["time / mlp"] = seconds.fewnodes / seconds.mlp
    for (label, members), classify in ((s, c) for c in (False, True) for s in SETS.items()):
        if names := [name for name in members if (name in CLASSIFICATION) == classify]:
            part = ratios.reindex(names).dropna(axis=1, how="all")
            rows = pd.Series({name: len(load(name)[1]) for name in names})
            sizes = {"all": rows > 0, "small": rows <= SMALL, "larger": rows > SMALL}
            means = {f"mean, {size}": np.log(part[own]).mean() for size, own in sizes.items()}
            part = pd.concat([part, np.exp(pd.DataFrame(means).T.dropna(how="all"))])
            part = part.assign(rows=rows, loss=losses.fewnodes)
            print(f"\n{'Log loss' if classify else 'RMSE'} on the {label} tables")
            print(part.to_string(float_format="{:.4g}".format, na_rep=""))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(TABLES))
    parser.add_argument("--models", nargs="*", default=list(MODELS), choices=list(MODELS))
    parser.add_argument("--again", action="store_true", help="replace stored results")
    run(**vars(parser.parse_args()))
    report()
