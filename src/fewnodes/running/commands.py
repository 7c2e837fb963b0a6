"""The commands that run notebooks and publish a folder: `replicate`, `fit` and `forecast`."""

import re
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.metadata import version
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import pandas as pd

from fewnodes.data.writing import write_text
from fewnodes.errors import InputError, one_of, writing_to
from fewnodes.jobs.journal import digest
from fewnodes.jobs.pool import connect
from fewnodes.running.execution import defaults, execute, printed_summary, rehearse
from fewnodes.running.notebook import announce, save
from fewnodes.running.page import index, new_exporter, page, rendered, this_run
from fewnodes.running.parameters import checked
from fewnodes.running.publishing import file_digest, publishing

Runs = dict[str, dict[str, Any]]  # each notebook's parameters
FINDINGS = "00_findings"
# Each replication notebook, with the parameters that --full gives it.
FULL: Runs = {
    FINDINGS: {"compute": True},
    "01_backpropagation": {},
    "02_bic_structure": {"window": 0},
    "03_doe_vs_ga": {"searches": 20},
    "04_fewer_trainings": {"searches": 10, "rival_budget": 1620},
}
NEUTRAL = {"workers", "scheduler", "store"}  # parameters that change no result
OWNER = ".target"  # the file that says whose a default folder is
MOST_COMBINATIONS = 10_000


def replicate(
    notebooks: list[str], full: bool, p: list, vary: Any = (), out: str = "", **options: Any
) -> None:
    folder = Path(out or ("out/full" if full else "out")).expanduser()
    given = dict(p) | options
    if twice := [n for n, *_ in vary if n in given or [v[0] for v in vary].count(n) > 1]:
        raise InputError(f"{twice[0]} is set twice. Give all its values after one --vary.")
    varied = {name: values for name, *values in vary}
    names = _notebooks(notebooks, changed={*given, *varied} - NEUTRAL - {"rows"})
    known = {key: value for name in names for key, value in defaults(name).items() if key != "out"}
    given = {"store": str(folder.resolve() / "trials")} | checked(given, known)
    if full:
        given.setdefault("rows", str(folder.resolve() / "trials"))
    if FINDINGS in names:
        given["judge"] = False  # no claim gets two verdicts
    combinations = _combinations(varied, known)
    plans = [_runs(names, full, given | combination) for combination in combinations]
    announce(sum(rehearse(name, runs[name]) for runs in plans for name in runs))
    if given.get("scheduler"):
        connect(given["scheduler"]).close()
    if varied:
        _sweep(combinations, plans, folder)
    else:
        _report(plans[0], folder, "two papers replicated")


def _notebooks(wanted: list[str], changed: set[str]) -> list[str]:
    """Full names for numbers or files. The shipped study speaks only for its own parameters."""
    if "data" in changed and not wanted:
        raise InputError("Name the notebook for your data: 02 for a daily record, 03 for a table.")
    by_number = {name[:2]: name for name in FULL}
    names = [by_number.get(Path(name).stem.zfill(2), Path(name).stem) for name in wanted]
    names = names or [name for name in FULL if name != FINDINGS or not changed]
    return sorted({one_of("replication notebook", name, FULL) for name in names})


def _combinations(varied: dict[str, list[str]], known: dict) -> list[dict]:
    if empty := [name for name, values in varied.items() if not values]:
        raise InputError(f"--vary {empty[0]} needs values, as in --vary seed 0 1 2.")
    if (count := prod(map(len, varied.values()))) > MOST_COMBINATIONS:
        raise InputError(f"{count:,} combinations are past the limit of {MOST_COMBINATIONS:,}.")
    rows = [
        checked(dict(zip(varied, row, strict=True)), known) for row in product(*varied.values())
    ]
    return list({repr(row): row for row in rows}.values())


def _runs(names: list[str], full: bool, given: dict) -> Runs:
    own = {name: {key: given[key] for key in defaults(name) if key in given} for name in names}
    return {name: (FULL[name] if full else {}) | own[name] for name in names}


def _sweep(combinations: list[dict], plans: list[Runs], out: Path) -> None:
    """Each combination has a folder of its own. Run again, it finds its trainings in the store."""
    with publishing(out, [_request(runs) for runs in plans]) as draft:
        tables = []
        for number, (values, runs) in enumerate(zip(combinations, plans, strict=True), start=1):
            label = ",".join(f"{name}={value}" for name, value in values.items())
            print(f"[{number}/{len(plans)}] {label}", file=sys.stderr)
            folder = f"sweep/{_file_name(label)}-{digest(_request(runs))[:8]}"
            verdicts = _report(runs, out / folder, label).to_dict("records") or [{}]
            tables += [values | row | {"folder": folder} for row in verdicts]
        save(table := pd.DataFrame(tables), str(draft), "sweep")
        shown = table.filter(
            [*combinations[0], "claim", "ours", "low", "high", "verdict", "folder"]
        )
        write_text(draft / "report.html", page("a sweep", index("A sweep", shown)))
    _say(f"Sweep:  {out / 'sweep.csv'}")


def fit(kernel: Any, **given: Any) -> None:
    _model(kernel, "05_your_table", [given["table"]], **given)


def forecast(kernel: Any, **given: Any) -> None:
    _model(kernel, "06_your_river", given["records"], **given)


def _model(
    kernel: Any, notebook: str, files: list[str], target: str, out: str = "", **given: Any
) -> None:
    for file in files:
        if not Path(file).expanduser().is_file():
            raise InputError(f"There is no file {file!r}. Check its name and folder.")
    folder = Path(out).expanduser() if out else _default_folder(Path(files[0]).stem, target)
    _report({notebook: given | {"target": target}}, folder, target, kernel)
    _say(f"Model:  {folder / 'model.json'}")


def _default_folder(stem: str, target: str) -> Path:
    """out/FILE-TARGET. The first target to use a folder owns it, and another gets a suffix."""
    name, mark = re.sub(r"\W+", "-", f"{stem} {target}")[:80], digest([stem, target])[:8]
    folder, own = Path("out", name), Path("out", f"{name.rstrip('-')}-{mark}")
    if own.exists():
        return own
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError), (folder / OWNER).open("x") as file:
            file.write(mark)
        return folder if (folder / OWNER).read_text() == mark else own
    except OSError:
        with suppress(OSError):
            if not (folder / OWNER).read_text():  # the disk is full: leave the folder unowned
                (folder / OWNER).unlink()
        return folder  # publishing explains what is wrong with it


def _say(text: str) -> None:
    with writing_to("the summary to standard output"):
        print(text, flush=True)


def _file_name(label: str) -> str:
    return re.sub(r"[^\w=,.]+", "-", label)[:60]


def _request(runs: Runs) -> dict:
    """All that a run's results depend on: the version, the parameters and the files they name."""
    asked = {name: {k: v for k, v in own.items() if k not in NEUTRAL} for name, own in runs.items()}
    files = [own.get(key) for own in runs.values() for key in ("data", "table")]
    files += [file for own in runs.values() for file in own.get("records", [])]
    digests = [file_digest(Path(file).expanduser()) for file in files if file]
    return {"version": version("fewnodes"), "notebooks": asked, "data": digests}


def _report(runs: Runs, out: Path, title: str, kernel: Any = None) -> pd.DataFrame:
    """Run the notebooks and publish what they make. Returns their verdicts."""
    with publishing(out, _request(runs)) as draft:
        notebooks, ready = [], ThreadPoolExecutor(1).submit(new_exporter)
        for name, parameters in runs.items():
            if name in FULL:
                print(f"Running {name}", file=sys.stderr)
            notebooks.append(execute(name, parameters, draft, kernel))
        tables = [pd.read_csv(path) for path in sorted(draft.glob("tables/*verdicts.csv"))]
        verdicts = pd.concat(tables) if tables else pd.DataFrame()
        if tables:
            save(verdicts, str(draft), "verdicts")
        sections = [rendered(notebook, ready.result()) for notebook in notebooks]
        summaries = [printed_summary(notebook) for notebook in notebooks]
        if FINDINGS in runs and len(runs) > 1:
            sections.insert(1, this_run("".join(summaries[1:])))
        write_text(draft / "report.html", page(title, *sections))
    for row in verdicts.itertuples():
        _say(f"Paper {row.paper}  {row.verdict:22}  {row.claim}")
    if "too few runs" in verdicts.get("verdict", pd.Series()).tolist():
        _say("A verdict needs five windows (-p window 0) or five searches (-p searches 5).")
    _say(f"{''.join(summaries)}Report: {out / 'report.html'}")
    return verdicts
