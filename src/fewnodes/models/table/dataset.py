"""From a file to the rows and columns that are used, and the ways in which they are tested."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from fewnodes.data.codes import MANY
from fewnodes.data.columns import find_column
from fewnodes.data.reading import DEFAULTS, Note, Options, counted, listed
from fewnodes.data.tables import parse_table
from fewnodes.errors import InputError, one_of
from fewnodes.models.inputs import (
    NAMES_ROWS,
    as_floats,
    as_labels,
    holds_dates,
    is_tick,
    why_useless,
    with_ticks,
)
from fewnodes.models.table import faults, splits
from fewnodes.models.table.splits import Trial, plan
from fewnodes.models.times import as_date, as_days

TASKS = ("auto", "regression", "classification")
MIN_ROWS = 10
ELAPSED = re.compile(r"(?i)(^|[\W_])(age|cycle|time|hour|day|week|month|year)s?($|[\W_])")
REMEDY = " --inputs can bring it back."
UNTICKED = "(empty)"  # the class of a tick column's empty cells


@dataclass(frozen=True, repr=False)
class Dataset:
    X: pd.DataFrame
    y: pd.Series
    classify: bool
    groups: pd.Series | None
    units: np.ndarray  # rows with one label are never split
    trials: list[Trial]  # the first gives the headline score
    seed: int
    notes: list[Note]
    cautions: list[Note]  # those among the notes that belong in the verdict


def prepare(
    table: str | Path,
    target: str,
    inputs: Sequence[str] = (),
    group: str = "",
    task: str = "auto",
    seed: int = 0,
    options: Options = DEFAULTS,
    drop_slips: bool = True,
) -> Dataset:
    """Read the file `table`, with the options of `fewnodes fit`, and plan how to score a model."""
    one_of("task", task, TASKS)
    splits.check_seed("seed", seed)
    needed = [target, *inputs] if inputs else []
    reading = parse_table(table, [group] if group else [], needed, options)
    frame = with_ticks(reading.annotated())
    if not target:
        raise InputError(f"Give the target, which is one of {listed(list(frame))}.")
    target, group = find_column(frame, target), group and find_column(frame, group)
    ticks = [name for name, values in frame.items() if is_tick(values)]
    if target in ticks:
        frame[target] = frame[target].fillna(UNTICKED)
    if (known := frame[target].count()) < MIN_ROWS:
        raise InputError(f"Only {known} row(s) have a {target!r}; at least {MIN_ROWS} must.")
    said = f"Read {len(frame):,} rows and {frame.shape[1]} columns from {Path(table).name}."
    no_gaps = tuple(f"Column {name!r}:" for name in ticks)
    read = [n for n in reading.notes if n.kind != "missing" or not n.text.startswith(no_gaps)]
    notes = [Note("read", said), *read]
    if empty := len(frame) - known:
        said = f"Dropped {counted(empty, 'row')} with no value of {target!r}."
        notes.append(Note("dropped", said))
    names, left_out = _inputs(frame, target, group, inputs)
    frame = frame.dropna(subset=[target])
    y, classify = _target(frame[target], task)
    names, cautions = _without_copies(frame[names], y, classify, named=bool(inputs))
    slips = faults.slips(frame[names], y, classify) if drop_slips else []
    lines = reading.lines[frame.index].to_numpy()
    cautions += [Note("dropped", slip.sentence(f"line {lines[slip.row]}")) for slip in slips]
    frame = frame.drop(frame.index[[slip.row for slip in slips]])
    X, y, groups = frame[names], y[frame.index], frame[group] if group else None
    units = splits.units(X, y, groups)
    if units.max() < 2:
        raise InputError(f"{group!r} has under three groups, too few to split. Choose another.")
    trials = plan(X, y, classify, units, splits.clock(frame.drop(columns=target)), group, seed)
    notes += [*left_out, *cautions, *_remarks(X, y, classify, task)]
    notes += _split_remarks(X, y, classify, trials[0])
    return Dataset(X, y, classify, groups, units, trials, seed, notes, cautions)


def _without_copies(
    X: pd.DataFrame, y: pd.Series, classify: bool, named: bool
) -> tuple[list[str], list[Note]]:
    """The inputs less the target's sure copies, unless the user `named` them."""
    names, notes = list(X), []
    for name, sure in faults.copies(X, y, classify).items():
        if sure and not named:
            names.remove(name)
            notes.append(Note("left out", f"Left out {name!r}: it repeats the target.{REMEDY}"))
        else:
            said = f"{name!r} repeats the target, or nearly. If it is not known before {y.name!r} "
            said += "is, the scores mean nothing: name the other columns with --inputs."
            notes.append(Note("assumed", said))
    return names, notes


def _inputs(
    frame: pd.DataFrame, target: str, group: str, given: Sequence[str]
) -> tuple[list[str], list[Note]]:
    """The columns to learn from. One that the user names is left out only if it is constant."""
    names = list(dict.fromkeys(find_column(frame, name) for name in given))
    if target in (*names, group):
        raise InputError(f"{target!r} is the target, so it cannot be an input or the group too.")
    names = names or [name for name in frame if name not in (target, group)]
    kept, notes = [], []
    for name in names:
        counter = frame[name].dtype.kind in "iuf" and set(frame[name] - frame.index) in ({0}, {1})
        numbering = counter and not given and len(names) > 1 and not ELAPSED.search(name)
        if reason := NAMES_ROWS if numbering else why_useless(frame[name], ids=not given):
            remedy = REMEDY if reason == NAMES_ROWS else ""
            notes.append(Note("left out", f"Left out {name!r}: {reason}.{remedy}"))
        else:
            kept.append(name)
    if not kept:
        raise InputError(f"No column is left to predict {target!r} from. Name some with --inputs.")
    return kept, notes


def _target(values: pd.Series, task: str) -> tuple[pd.Series, bool]:
    """The target as numbers or as class names, and whether it is the latter."""
    name, distinct, text = values.name, values.nunique(), values.dtype.kind == "O"
    if distinct < 2:
        raise InputError(f"{name!r} is the same in every row. Choose a target that varies.")
    if task == "regression" or (task == "auto" and not text and distinct > 2):
        return pd.Series(as_floats(values), values.index, name=name), False
    if distinct > len(values) / 2:
        raise InputError(f"{name!r} has a different class in most rows. Choose another target.")
    if values.value_counts().iloc[1] < 2:
        raise InputError(f"{name!r} has no second class with two rows. Add rows of one.")
    return as_labels(values), True


def _remarks(X: pd.DataFrame, y: pd.Series, classify: bool, task: str) -> Iterator[Note]:
    """How the target, dates and ticks were taken, and what will be filled."""
    if classify:
        yield Note("read", f"Took {y.name!r} as {y.nunique()} classes.")
    elif task == "auto" and y.nunique() <= MANY:
        said = f"Took {y.name!r} as a quantity. For classes, give --task classification."
        yield Note("read", said)
    for name, values in X.items():
        if order := holds_dates(values):
            cell = values.dropna().iloc[-1:]
            typed, read = as_labels(cell).item(), as_date(as_days(cell, order).item())
            example = "" if typed.startswith(read) else f", and read {typed} as {read}"
            yield Note("assumed", f"Took {name!r} as time{example}.")
        elif is_tick(values):
            yield Note("assumed", f"Took {name!r} as a tick: marked and empty are two levels.")
    if filled := X[[name for name in X if not is_tick(X[name])]].isna().any(axis=1).sum():
        said = f"Filled empty inputs in {counted(filled, 'row')} with training averages."
        yield Note("filled", said)


def _split_remarks(X: pd.DataFrame, y: pd.Series, classify: bool, trial: Trial) -> Iterator[Note]:
    """What the headline score can show."""
    same = splits.codes(X)
    if twins := sum(np.isin(same[test], same[train]).sum() for train, test in trial.folds):
        said = f"Some settings are repeated many times, so {counted(twins, 'test row')} have the "
        said += "inputs of a training row. Their test says little about new settings."
        yield Note("split", said)
    elif repeats := X.duplicated().sum():
        said = f"Found {counted(repeats, 'row')} with the same inputs as an earlier row. Such rows "
        said += "are held out together, so that no test row has a twin in training."
        yield Note("split", said)
    if classify:
        unseen = {c for train, test in trial.folds for c in set(y.iloc[test]) - set(y.iloc[train])}
        if unseen:
            said = f"When class {listed(sorted(unseen))} was tested, no training row was of it."
            yield Note("split", said)
