"""What a search has found, and its explanation by ANOVA."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fewnodes.errors import InputError
from fewnodes.selection.anova import level_means, variance_table
from fewnodes.selection.space import Design, Space
from fewnodes.selection.trials import Cycle


@dataclass(eq=False, repr=False)
class Found:
    """The design that a search recommends, and a row for each call of the objective."""

    method: str
    best: Design
    trials: pd.DataFrame
    space: Space
    arrays: list[Cycle]

    @property
    def failures(self) -> int:
        return int(self.trials["score"].isna().sum())

    @property
    def anova(self) -> pd.DataFrame | None:
        """The first cycle's ANOVA, which spans the whole space. None if no array was used."""
        return self.explain()[0] if self.arrays else None

    @property
    def effects(self) -> pd.DataFrame | None:
        """The first cycle's mean score at each level of each factor."""
        return self.explain()[1] if self.arrays else None

    def explain(self, cycle: int = 1) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The ANOVA table and the main effects of one `cycle`, counted from 1."""
        if not 1 <= cycle <= (count := len(self.arrays)):
            raise InputError(f"This search has {count} arrays, so none in cycle {cycle}.")
        done, space = self.arrays[cycle - 1], self.space
        points = space.snapped(done.points)  # levels that round to one value are one level
        effects = []
        for i, (name, factor) in enumerate(zip(space.names, space.factors, strict=True)):
            rows = np.unique(points[:, i], return_index=True)[1]
            for level, mean in enumerate(level_means(points[:, i], done.scores)):
                effects.append((name, level, factor.value(done.points[rows[level], i]), mean))
        table = variance_table(points, done.scores, space.names)
        return table, pd.DataFrame(effects, columns=["factor", "level", "value", "mean"])

    def __repr__(self) -> str:
        trials = f"{len(self.trials)} trials, {self.failures} failed"
        return f"Found({self.method}, {trials}, {self.best})"
