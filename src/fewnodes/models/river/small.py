"""Paper 1 on a user's river: one small network on plain lagged values, chosen by BIC."""

from functools import partial

import numpy as np
import pandas as pd

from fewnodes.criteria import bic, rmse
from fewnodes.data.scaling import Scale
from fewnodes.models.encoding import Encoding
from fewnodes.models.model import Model
from fewnodes.models.river.blend import mean_of, regression
from fewnodes.models.river.calibration import spread
from fewnodes.models.river.features import LAGS, term
from fewnodes.models.river.outlook import Outlook, output
from fewnodes.models.river.patterns import Patterns
from fewnodes.models.trainers.marquardt import marquardt
from fewnodes.network import Network

# Days of flow, and of each other column.
TRIED_LAGS = (1, 1), (2, 1), (2, 2), (2, 3), (3, 3), (3, 5)
TRIAL_NODES, MOST_NODES = 2, 10  # to judge the lags with, and to grow to
STARTS, STEPS = 3, 40  # the best of several trainings is kept, since one may stall
MARGIN = 0.05  # the paper's 1% rule depends on the flow's scale, here MARGIN to 1 - MARGIN


def small_network(
    plain: pd.DataFrame, flow: np.ndarray, name: str, names: list[str], nodes: int, seed: int
) -> Model:
    """The network that gives the flow called `name` from the columns `names`."""
    encoding, scale = Encoding.learn(plain[names]), Scale.standard(flow)
    x = encoding.encode(encoding.read(plain))
    y, sizes = scale(flow)[:, None], [x.shape[1], nodes, 1]
    starts = [Network.random(sizes, "tanh", (seed, i), 0.1, "linear") for i in range(STARTS)]
    trained = [marquardt(start, x, y, STEPS) for start in starts]
    return mean_of(name, encoding, [min(trained, key=lambda n: rmse(n.predict(x) - y))], scale)


def by_bic(patterns: Patterns, nodes: int | None, seed: int) -> tuple[Outlook, pd.DataFrame]:
    """The lags of lowest BIC, with `nodes` or as many as the paper's rule grows; and each BIC."""
    from fewnodes.selection.growth import by_criterion  # slow to import, and only needed here

    features, (target, *others) = patterns.features, patterns.features.columns
    plain, flow = patterns.known["plain"][patterns.real], patterns.observed[patterns.real]
    scale = Scale.by_range(flow, MARGIN, 1 - MARGIN)
    scored: dict[tuple[int, ...], tuple[int, float]] = {}  # each design's parameters and BIC

    def fitter(days: int, other_days: int, nodes: int) -> partial[Model]:
        unused = {term(target, -lag) for lag in range(days, LAGS)}
        unused |= {term(name, -lag) for name in others for lag in range(other_days, LAGS)}
        names, name = [n for n in plain if n not in unused], term(target, patterns.lead)
        return partial(small_network, name=name, names=names, nodes=nodes, seed=seed)

    def criterion(*design: int) -> float:
        if design not in scored:
            model = fitter(*design)(plain, flow)
            squares = np.sum((scale(output(model, plain)) - scale(flow)) ** 2)
            parameters = model.networks[0].parameters
            scored[design] = parameters, bic(squares, len(flow), parameters)
        return scored[design][1]

    tried = dict.fromkeys((days, other if others else 0) for days, other in TRIED_LAGS)
    lags = min(tried, key=lambda lags: criterion(*lags, nodes or TRIAL_NODES))
    grown: list[float] = []
    while not nodes and len(grown) < MOST_NODES:
        grown.append(criterion(*lags, len(grown) + 1))
        nodes = by_criterion(grown)
    design = *lags, nodes or MOST_NODES
    rows = [(*own, *score, own == design) for own, score in scored.items()]
    headings = ["days", "other_days", "nodes", "parameters", "bic", "chosen"]
    predictor, held_out = patterns.cross_fit(fitter(*design))
    errors = spread(patterns, held_out.clip(features.floor), seed)
    return Outlook(predictor, regression(plain, flow), errors), pd.DataFrame(rows, columns=headings)
