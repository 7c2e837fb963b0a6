"""The examples in the manual run, and its links lead somewhere."""

import doctest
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
@pytest.mark.slow
def test_python_examples_print_what_their_comments_say(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    program, printed = "\n".join(blocks(page, "python")), []
    exec(program, {"print": lambda value: printed.append(str(value))})
    promised = re.findall(r"^print\(.*  # (.*)", program, re.MULTILINE)
    assert promised
    for promise, text in zip(promised, printed, strict=True):
        assert doctest.OutputChecker().check_output(promise, text, doctest.ELLIPSIS), text


@PAGES
def test_commands_parse_and_links_resolve(page):
    for line in "".join(blocks(page, "sh")).splitlines():
        if line.startswith("fewnodes "):
            parser().parse_args(shlex.split(line.split(">")[0], comments=True)[1:])  # or exits
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / link).exists(), link
