"""How Python, C and a spreadsheet spell a model's steps. Users' words appear only as strings."""

import re
from collections.abc import Sequence
from textwrap import fill

from fewnodes.errors import InputError
from fewnodes.models.encoding import Column
from fewnodes.models.model import Model


class Code:
    """Collects functions. `forms` spell the operations, and `define` names a step's result."""

    forms: dict[str, str]
    preamble = ""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def __call__(self, form: str, *parts: object) -> str:
        return self.forms[form].format(*parts)

    def line(self, text: str) -> None:
        self.lines.append(text)

    def formula(self, start: str, formula: str, end: str) -> None:
        """A line of arithmetic, broken only between the terms of a long sum."""
        if '"' not in formula and "'" not in formula:
            formula = fill(
                formula.replace(" * ", "*"),
                80,
                subsequent_indent=" " * 8,
                break_long_words=False,
                break_on_hyphens=False,
            )
            formula = formula.replace("*", " * ")
        self.line(f"    {start}{formula}{end}")

    def source(self) -> str:
        return "\n".join([self.preamble, *self.lines])

    def string(self, text: str) -> str:
        raise NotImplementedError

    def begin(self, name: str, model: Model) -> list[str]:
        """Start a function, and return the names of its inputs."""
        raise NotImplementedError

    def define(self, name: str, formula: str) -> str:
        """Add a step, and return the name by which later steps know it."""
        raise NotImplementedError

    def end(self, model: Model, results: Sequence[str]) -> None:
        raise NotImplementedError


class Python(Code):
    preamble = '''"""A fewnodes model. It takes a dict, or a table's row, by column name."""

from datetime import datetime, timedelta
from math import exp, isnan, log, nan, tanh


def number(cell):
    return nan if text(cell) == "" else float(cell)


def text(cell):
    whole = isinstance(cell, float) and cell.is_integer()
    word = str(int(cell) if whole else cell).strip()
    return "" if not isinstance(cell, str) and word in ("None", "nan", "NaT", "<NA>") else word


def days(cell):
    """A date such as 2025-01-31, counted as spreadsheets do."""
    if text(cell) == "":
        return nan
    moment = datetime.fromisoformat(text(cell)).replace(tzinfo=None)
    return (moment - datetime(1899, 12, 30)) / timedelta(days=1)'''
    forms = {
        "if": "({1} if {0} else {2})",
        "or": "{} or {}",
        "no number": "isnan({})",
        "no text": '{} == ""',
        "is": "{} == {}",
        "is like": "{0}.casefold() == {1}.casefold()",
        "max": "max({}, {})",
        "min": "min({}, {})",
        "exp": "exp({})",
        "log": "log({})",
        "tanh": "tanh({})",
    }

    def string(self, text: str) -> str:
        return repr(text)

    def begin(self, name: str, model: Model) -> list[str]:
        self.line(f"\n\ndef {name}(row):")
        names = []
        for i, column in enumerate(model.encoding.columns, 1):
            reader = "text" if column.levels else "days" if column.dates else "number"
            names.append(self.define(f"x{i}", f"{reader}(row[{column.name!r}])"))
        return names

    def define(self, name: str, formula: str) -> str:
        brackets = ("(", ")") if len(formula) > 80 else ("", "")
        self.formula(f"{name} = {brackets[0]}", formula, brackets[1])
        return name

    def end(self, model: Model, results: Sequence[str]) -> None:
        if model.classes:
            pairs = ", ".join(map("{!r}: {}".format, model.classes, results))
            self.line(f"    return {{{pairs}}}  # each class's probability")
        else:
            self.line(f"    return {results[0]}  # {model.target!r}")


class C(Code):
    preamble = """/* A fewnodes model, in C99. The arguments are in the order of the list of inputs.
   An empty one is NAN or "", text is trimmed, and a date counts days from 1899-12-30. */
#include <ctype.h>
#include <math.h>
#include <string.h>

static inline int like(const char *a, const char *b) {
    while (*a && tolower((unsigned char)*a) == tolower((unsigned char)*b)) a++, b++;
    return !*a && !*b;
}"""
    forms = Python.forms | {
        "if": "({} ? {} : {})",
        "or": "{} || {}",
        "no text": "{}[0] == 0",
        "is": "!strcmp({}, {})",
        "is like": "like({}, {})",
        "max": "fmax({}, {})",
        "min": "fmin({}, {})",
    }

    def string(self, text: str) -> str:
        """UTF-8, in which whatever a compiler might act on is an octal escape."""
        safe = [
            chr(b) if 32 <= b < 127 and b not in b'"\\?' else f"\\{b:03o}" for b in text.encode()
        ]
        return f'"{"".join(safe)}"'

    def begin(self, name: str, model: Model) -> list[str]:
        columns = model.encoding.columns
        names = [f"x{i}" for i in range(1, len(columns) + 1)]
        self.line("")
        lists = {"inputs": [c.name for c in columns], "outputs": model.classes or [model.target]}
        for label, words in lists.items():
            strings = ", ".join(self.string(str(word)) for word in words)
            self.line(f"const char *const {name}_{label}[] = {{{strings}}};")
        given = [
            f"{'const char *' if c.levels else 'double '}{x}"
            for c, x in zip(columns, names, strict=True)
        ]
        given += [f"double p[{len(model.classes)}]"] if model.classes else []
        self.line(f"\n{'void' if model.classes else 'double'} {name}({', '.join(given)}) {{")
        return names

    def define(self, name: str, formula: str) -> str:
        self.formula(f"const double {name} = ", formula, ";")
        return name

    def end(self, model: Model, results: Sequence[str]) -> None:
        for i, result in enumerate(results):
            self.line(f"    p[{i}] = {result};" if model.classes else f"    return {result};")
        self.line("}")


class Sheet(Code):
    """Two rows of cells parted by tabs, to paste at A1: headings, then inputs and formulas."""

    MOST_COLUMNS, LONGEST, LONGEST_STRING = 16_384, 8192, 100  # Excel's limits; 255 for a string
    forms = {
        "if": "IF({},{},{})",
        "or": "OR({},{})",
        "no number": '{}=""',
        "no text": 'TRIM({})=""',
        "is": "EXACT(TRIM({}),{})",
        "is like": "LOWER(TRIM({}))=LOWER({})",
        "max": "MAX({},{})",
        "min": "MIN({},{})",
        "exp": "EXP({})",
        "log": "LN({})",
        "tanh": "TANH({})",
    }

    def __init__(self, columns: Sequence[Column]) -> None:
        self.cells: list[tuple[str, str]] = []
        self.inputs = {
            name: self.define(name, "") for name in dict.fromkeys(c.name for c in columns)
        }

    def string(self, text: str) -> str:
        """As a formula's text, so that no name is taken for a formula, a number or a tab."""
        pieces = re.findall(rf"[\x00-\x1f]|[^\x00-\x1f]{{1,{self.LONGEST_STRING}}}", text) or [""]
        quoted = [
            f"CHAR({ord(p)})" if p and p < " " else '"' + p.replace('"', '""') + '"' for p in pieces
        ]
        return "&".join(quoted)

    def begin(self, name: str, model: Model) -> list[str]:
        return [self.inputs[column.name] for column in model.encoding.columns]

    def define(self, name: str, formula: str) -> str:
        if len(formula) >= self.LONGEST or len(self.cells) >= self.MOST_COLUMNS:
            raise InputError("This model is too large for a spreadsheet. Give --as python or c.")
        self.cells.append((f"={self.string(name)}", formula and f"={formula}"))
        number, letters = len(self.cells), ""
        while number:
            number, letter = divmod(number - 1, 26)
            letters = chr(ord("A") + letter) + letters
        return f"{letters}2"

    def end(self, model: Model, results: Sequence[str]) -> None:
        names = [f"p({name})" for name in model.classes] or [model.target]
        for name, result in zip(names, results, strict=True):
            self.define(name, result)

    def source(self) -> str:
        return "\n".join("\t".join(row) for row in zip(*self.cells, strict=True))
