"""The examples in the manual run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

from fewnodes.cli import parser

ROOT = Path(__file__).parents[1]
PAGES = pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page", [p for p in PAGES.args[1] if blocks(p, "python")], ids=lambda page: page.name
)
def test_python_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(page, "python")), {})
    assert capsys.readouterr().out


@PAGES
def test_commands_parse_and_links_resolve(page):
    for line in "".join(blocks(page, "sh")).splitlines():
        if line.startswith("fewnodes "):
            assert parser().parse_args(shlex.split(line.split(">")[0], comments=True)[1:]).command
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / link).exists(), link
