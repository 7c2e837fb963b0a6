"""How Python, C and a spreadsheet spell a model's steps. Users' words appear only as strings."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence

from fewnodes.errors import InputError
from fewnodes.models.model import Model


class Code(ABC):
    """Collects functions. `forms` spell the operations, and `define` names a step's result."""

    forms: dict[str, str]
    preamble = ""
    between = "\n        "  # the terms of a sum

    def __init__(self, units: dict[str, str]) -> None:
        """`units` has every input, with what its cells carried in training, such as % or kg."""
        self.lines, self.units = [self.preamble], units

    def __call__(self, form: str, *parts: object) -> str:
        return self.forms[form].format(*parts)

    def define(self, name: str, formula: str) -> str:
        """Add a step, and return the name by which later steps know it."""
        self.lines.append(self("define", name, formula))
        return name

    def source(self) -> str:
        return "\n".join(self.lines)

    def string(self, text: str) -> str:
        return repr(text)

    @abstractmethod
    def begin(self, name: str, model: Model) -> list[str]:
        """Start a function, and return the names of its inputs."""

    @abstractmethod
    def end(self, model: Model, results: Sequence[str]) -> None: ...


class Python(Code):
    preamble = '''"""A fewnodes model. It takes a dict, or a table's row, by column name."""

from datetime import datetime, timedelta
from math import exp, isnan, log, nan, tanh


def number(cell):
    return nan if text(cell) == "" else float(cell)


def without(unit, cell):
    """A cell may carry the unit or not. Give 10% as 10 or as "10%", and never as 0.1."""
    return text(cell).removeprefix(unit).removesuffix(unit)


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
        "define": "    {} = {}",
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

    def begin(self, name: str, model: Model) -> list[str]:
        self.lines.append(f"\n\ndef {name}(row):")
        names = []
        for i, column in enumerate(model.encoding.columns, 1):
            reader = "text" if column.levels else "days" if column.dates else "number"
            cell, unit = f"row[{column.name!r}]", self.units[column.name]
            cell = f"without({unit!r}, {cell})" if unit else cell
            names.append(self.define(f"x{i}", f"{reader}({cell})"))
        return names

    def end(self, model: Model, results: Sequence[str]) -> None:
        if model.classes:
            pairs = ", ".join(map("{!r}: {}".format, model.classes, results))
            self.lines.append(f"    return {{{pairs}}}  # each class's probability")
        else:
            self.lines.append(f"    return {results[0]}  # {model.target!r}")


class C(Code):
    preamble = """/* A fewnodes model, in C99. The arguments are in the order of the list of inputs.
   An empty one is NAN or "", text is trimmed, and a date counts days from 1899-12-30.
   A number has no unit, even where it is given as text. */
#include <ctype.h>
#include <math.h>
#include <string.h>

static inline int like(const char *a, const char *b) {
    while (*a && tolower((unsigned char)*a) == tolower((unsigned char)*b)) a++, b++;
    return !*a && !*b;
}"""
    forms = Python.forms | {
        "define": "    const double {} = {};",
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
        safe = re.sub(rb'[^ -~]|["\\?]', lambda byte: b"\\%03o" % ord(byte[0]), text.encode())
        return f'"{safe.decode()}"'

    def begin(self, name: str, model: Model) -> list[str]:
        columns = model.encoding.columns
        names = [f"x{i}" for i in range(1, len(columns) + 1)]
        self.lines.append("")
        lists = {"inputs": [c.name for c in columns], "outputs": model.classes or [model.target]}
        for label, words in lists.items():
            strings = ", ".join(self.string(str(word)) for word in words)
            self.lines.append(f"const char *const {name}_{label}[] = {{{strings}}};")
        percent = [x for x, c in zip(names, columns, strict=True) if self.units[c.name] == "%"]
        self.lines += [f"/* {x} is in percent: give 10% as 10. */" for x in percent]
        types = ["const char *" if column.levels else "double " for column in columns]
        given = ", ".join(kind + x for kind, x in zip(types, names, strict=True))
        if model.classes:
            self.lines.append(f"\nvoid {name}({given}, double p[{len(model.classes)}]) {{")
        else:
            self.lines.append(f"\ndouble {name}({given}) {{")
        return names

    def end(self, model: Model, results: Sequence[str]) -> None:
        chances = [f"    p[{i}] = {result};" for i, result in enumerate(results)]
        self.lines += chances if model.classes else [f"    return {results[0]};"]
        self.lines.append("}")


class Spreadsheet(Code):
    """Two rows of cells parted by tabs, to paste at A1: headings, then inputs and formulas."""

    MOST_COLUMNS, LONGEST, LONGEST_STRING = 16_384, 8192, 100  # Excel's limits; 255 for a string
    between = " "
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

    def __init__(self, units: dict[str, str]) -> None:
        self.cells: list[tuple[str, str]] = []
        self.inputs = {}
        for name, unit in units.items():
            hint = "type the % sign" if unit == "%" else f"type it without {unit}"
            self.inputs[name] = self.define(f"{name} ({hint})" if unit else name, "")
        for name in [name for name in units if units[name] == "%"]:  # a cell holds 10% as 0.1
            cell = self.inputs[name]
            scaled = self("if", self("no number", cell), '""', f"100*{cell}")
            self.inputs[name] = self.define(f"{name} times 100", scaled)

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
