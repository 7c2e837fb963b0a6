"""The report as one HTML page, which needs no other file and no network."""

import logging
import re
from copy import deepcopy
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import quote

import nbformat
import pandas as pd
from latex2mathml.converter import convert

from fewnodes.running.execution import tagged

MATH = re.compile(r"\$\$(.+?)\$\$|\$(.+?)\$", re.DOTALL)


def page(title: str, *sections: str) -> str:
    style = Path(__file__).with_name("report.css").read_text(encoding="utf-8")
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    head += f"<title>fewnodes: {escape(title)}</title><style>{style}</style>"
    body = "".join(f"<section>{html}</section>" for html in sections)
    return f'<!doctype html><html lang="en">{head}<main>{body}</main></html>'


def new_exporter() -> Any:
    """nbconvert's exporter with its templates compiled, which can be done while a notebook runs."""
    from nbconvert import HTMLExporter
    from nbconvert.preprocessors import CoalesceStreamsPreprocessor

    exporter = HTMLExporter(
        template_name="basic",
        exclude_input_prompt=True,
        exclude_output_prompt=True,
        anchor_link_text="",  # excluding the links would also drop the headings' ids
    )
    exporter.register_preprocessor(CoalesceStreamsPreprocessor, enabled=True)
    exporter.log.setLevel(logging.ERROR)
    exporter.from_notebook_node(nbformat.v4.new_notebook())
    return exporter


def rendered(notebook: Any, exporter: Any) -> str:
    """A notebook's prose, outputs and embedded figures. Cells tagged `lesson` show their code."""
    hidden = tagged(notebook, "notebook-only") + tagged(notebook, "injected-parameters")
    shown = nbformat.v4.new_notebook(metadata=notebook.metadata)
    shown.cells = [deepcopy(cell) for cell in notebook.cells if cell not in hidden]
    for cell in shown.cells:
        if "outputs" in cell:  # a warning names this machine's files, and the terminal has shown it
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
        if cell.cell_type == "markdown":
            cell.source = MATH.sub(_typeset, cell.source)
        elif "lesson" not in cell.metadata.get("tags", []):
            cell.metadata["transient"] = {"remove_source": True}
    return exporter.from_notebook_node(shown)[0]


def _typeset(formula: re.Match) -> str:
    """As MathML, which browsers draw by themselves."""
    return convert(formula[1] or formula[2], display="block" if formula[1] else "inline")


def index(title: str, table: pd.DataFrame) -> str:
    """A sweep's table, in which each `folder` links to its report."""
    cells = table.map(lambda value: escape(str(value)), na_action="ignore")
    cells["folder"] = [
        f'<a href="{quote(path)}/report.html">report</a>' for path in table["folder"]
    ]
    html = cells.rename(columns=escape).to_html(index=False, escape=False, na_rep="")
    return f'<h1>{escape(title)}</h1><div class="output_subarea">{html}</div>'


def this_run(summary: str) -> str:
    """What divides the study from the notebooks that ran on this machine."""
    lines = "".join(f"<p>{escape(line)}</p>" for line in summary.splitlines())
    return (
        '<div class="this-run"><h1>This run</h1><p>The verdicts above come from the whole study. '
        "All that follows was computed on this machine, to teach the methods and to check a "
        f"part of that study.</p>{lines}</div>"
    )
