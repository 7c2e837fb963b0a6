"""lean against other searches, with ten seeds of each. Only the missing rows are computed.

`fresh` gives every method the same budgets, on problems that played no part in lean's development.
`lean` gives lean a quarter and a tenth of its rivals' budget, on the problems of problems.py.
After changing a method, delete its rows from both files in docs/results.
"""

from concurrent.futures import ProcessPoolExecutor
from itertools import product

import pandas as pd
from fresh_problems import FRESH
from problems import PROBLEMS
from threadpoolctl import threadpool_limits

from fewnodes import search
from fewnodes.jobs.ledger import Ledger
from fewnodes.jobs.pool import Pool
from fewnodes.replication.paper2 import Setup
from fewnodes.running.notebook import SHIPPED

SEEDS, LARGEST = range(10), 1620
SAMPLERS = {"TPE": "TPESampler", "CMA-ES": "CmaEsSampler", "GP": "GPSampler"}
OURS = {"lean": {}} | Setup().methods
SMALL = (27, 54, 108)
# Each method's budgets. Optuna's GP takes too long to be run to 405.
CONTESTS = {
    "fresh": (
        FRESH,
        dict.fromkeys(["lean", "random", "TPE", "CMA-ES"], (*SMALL, 405)) | {"GP": SMALL},
    ),
    "lean": (
        PROBLEMS,
        {"lean": (405, 162)}
        | dict.fromkeys(["DOE", "GA 27", "GA 162", "TPE", "CMA-ES"], (LARGEST,)),
    ),
}


def suggested(trial, name, factor):
    if isinstance(factor, list):
        return trial.suggest_categorical(name, factor)
    suggest = trial.suggest_int if isinstance(factor[0], int) else trial.suggest_float
    return suggest(name, *factor[:2], log="log" in factor)


def by_optuna(problem, method, seed):
    """A function from rising budgets to Optuna's best trial, under its default settings."""
    import optuna

    def score(trial):
        design = {name: suggested(trial, name, own) for name, own in problem.factors.items()}
        return problem.objective(design, seed * LARGEST + trial.number)

    def best(budget):
        study.optimize(score, n_trials=budget - len(study.trials))
        return {name: study.best_params[name] for name in problem.factors}

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=getattr(optuna.samplers, SAMPLERS[method])(seed=seed))
    return best


def contest(name, method, seed, budgets):
    problem = (PROBLEMS | FRESH)[name]()

    def ours(budget):
        settings = {"budget": budget, "seed": seed, "workers": 1} | OURS[method]
        return search(problem.objective, problem.factors, **settings).best

    best = ours if method in OURS else by_optuna(problem, method, seed)
    run = {"problem": name, "method": method, "seed": seed}
    with threadpool_limits(1):
        return [run | {"budget": n, "quality": problem.quality(best(n))} for n in budgets]


def ledger(name):
    problems, budgets = CONTESTS[name]
    runs = [(p, m, n, s) for p, m in product(problems, budgets) for n in budgets[m] for s in SEEDS]
    plan = pd.DataFrame(runs, columns=["problem", "method", "budget", "seed"])
    return Ledger(plan, SHIPPED / f"{name}_benchmark.csv")


def main():
    for results in map(ledger, CONTESTS):
        missing = pd.DataFrame(results.missing(), columns=results.plan.columns)
        runs = missing.groupby(["problem", "method", "seed"], sort=False)["budget"]
        tasks = [(name, method, int(seed), own.tolist()) for (name, method, seed), own in runs]
        with ProcessPoolExecutor() as processes:
            for _, rows in Pool(contest, None, processes).completed(tasks):
                results.add(rows)
        means = results.rows().pivot_table("quality", ["problem", "budget"], "method", sort=False)
        print(means.round(3).to_string())


if __name__ == "__main__":
    main()
