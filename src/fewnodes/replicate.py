"""`fewnodes replicate`: run the replication notebooks and gather their verdicts."""

import sys
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd

from fewnodes import reports
from fewnodes.errors import unknown
from fewnodes.notebook import checked
from fewnodes.replication.verdicts import COLUMNS, readable
from fewnodes.training.pool import connect

# Each notebook, with the parameters that make it the full study.
FULL: dict[str, dict[str, Any]] = {
    "01_backpropagation": {},
    "02_bic_structure": {"seeds": 100, "vary_training": True, "simulated_sets": 6},
    "03_doe_vs_ga": {
        "searches": 20,
        "network_searches": 5,
        "assumption_searches": 1,
        "long_searches": 1,
    },
    "04_fewer_trainings": {"searches": 10, "rival_budget": 1620},
}
PAPERS = {
    1: "Sureerattanan and Phien: hidden nodes by BIC (on three stand-in rivers)",
    2: "Inohira and Yokoi: orthogonal arrays against a genetic algorithm",
}


def replicate(wanted: list[str], given: dict[str, Any], full: bool, out: Path) -> str:
    """Run the `wanted` notebooks, by default all. Returns the verdicts as lines of text."""
    defaults = {name: reports.defaults(name) for name in map(_notebook, wanted or FULL)}
    known = {key: value for values in defaults.values() for key, value in values.items()}
    del known["out"]
    given = {"store": str(out.resolve() / "trials")} | checked(given, known)
    if given.get("scheduler"):
        connect(given["scheduler"]).close()
    with reports.publishing(out) as draft:
        sections = []
        for number, (name, own) in enumerate(defaults.items(), start=1):
            print(f"[{number}/{len(defaults)}] {name}", file=sys.stderr)
            parameters = {key: value for key, value in given.items() if key in own}
            notebook = reports.execute(name, (FULL[name] if full else {}) | parameters, draft)
            sections.append(reports.section(notebook, code=name == "01_backpropagation"))
        tables = [pd.read_csv(path) for path in sorted(draft.glob("tables/*_verdicts.csv"))]
        verdicts = pd.concat(tables) if tables else pd.DataFrame(columns=COLUMNS)
        verdicts.to_csv(draft / "verdicts.csv", index=False)
        opening = _opening(verdicts, full) if tables else ""
        reports.write_page(draft, "fewnodes: two papers replicated", opening, *sections)
    rows = verdicts[["paper", "verdict", "claim", "runs"]].to_numpy()
    return "".join("Paper {}  {:17}  {} (runs: {})\n".format(*row) for row in rows)


def _notebook(name: str) -> str:
    """The full name for a number, a name or a file."""
    stem = Path(name).stem
    for known in FULL:
        if stem == known or stem.zfill(2) == known[:2]:
            return known
    raise unknown("replication notebook", name, FULL)


def _opening(verdicts: pd.DataFrame, full: bool) -> str:
    scale = "This is the full study." if full else "<code>--full</code> adds many more runs."
    parts = [
        "<section><h1>Verdicts</h1><p>Brackets are 95% intervals; a verdict on fewer than five "
        f"runs has none and is only a hint. "
        f"Shares are of seeds; leads and falls are in log10 SSE. {scale}</p>"
    ]
    for paper, rows in verdicts.groupby("paper"):
        table = readable(rows).map(lambda value: escape(str(value)))
        table["ours"] = table["ours"].replace(r"(?<=\))[;.] ", "<br>", regex=True)  # a test a line
        table["verdict"] = [f'<b class="{v.replace(" ", "-")}">{v}</b>' for v in table["verdict"]]
        page = table.to_html(index=False, escape=False, justify="left")
        parts.append(f"<h2>Paper {paper}. {PAPERS[paper]}</h2>")
        parts.append(f'<div class="verdicts">{page}</div>')
    return "".join(parts) + "</section>"
