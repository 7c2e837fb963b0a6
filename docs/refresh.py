"""Copy a run of notebook 00 into the docs: python docs/refresh.py FOLDER.

Between <!-- NAME --> and <!-- end -->, a page holds the prose of the cells tagged quoted:NAME.
"""

import re
import shutil
import sys
from collections import defaultdict
from pathlib import Path

import nbformat

DOCS = Path(__file__).parent
PAGES = [DOCS.parent / "README.md", DOCS / "replication.md"]
QUOTE = re.compile(r"(<!-- (\w+) -->).*?(<!-- end -->)", re.DOTALL)
CAPTION = re.compile(r"\*[^*]")


def quoted(page: str, findings: Path) -> str:
    """The page, with each quotation as the executed notebook has it. Captions are left out."""
    quotes = defaultdict(list)
    for cell in nbformat.read(findings, 4).cells:
        shown = [output.get("data", {}).get("text/markdown") for output in cell.get("outputs", [])]
        prose = [cell.source] if cell.cell_type == "markdown" else filter(None, shown)
        prose = [text for text in prose if not CAPTION.match(text)]
        for tag in cell.metadata.get("tags", []):
            quotes[tag.removeprefix("quoted:")] += prose
    return QUOTE.sub(lambda found: "\n\n".join([found[1], *quotes[found[2]], found[3]]), page)


def main(run: Path) -> None:
    shutil.copy(run / "verdicts.csv", DOCS / "results")
    shutil.copy(run / "tables" / "specifications.csv", DOCS / "results")
    for path in PAGES:
        page = quoted(path.read_text("utf-8"), run / "00_findings.ipynb")
        path.write_text(page, "utf-8", newline="")
        for figure in re.findall(r"results/(\w+\.png)", page):
            shutil.copy(run / "figures" / figure, DOCS / "results")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
