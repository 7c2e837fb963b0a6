"""What a cell's text means: a number however it is spelt, a date, a unit or a missing value."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

LONGEST = 60  # characters of a cell that the patterns see, which bounds their backtracking
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_UNIT = (
    r"%|°\w?|[\w°]{1,5}/[\w^/]{1,6}|[kmcµ]?[mgl][23²³]?|[kmgh]?(?:pa|n|w|wh|j|hz|v)|m?s|min|h|hr"
    r"|hours?|days?|years?|in|ft|cfs|cumecs?|psi|bar|ppm|rpm|lbs?|deg ?\w"
)
DATE = re.compile(
    rf"(?:[a-z]{{3,9}},? |\d\d?:[\d:]+ )?(?:\d{{1,4}}([-/.])\d\d?\1\d{{1,4}}(?![\d.,])"
    r"|\d{8}[/T_:]\d{4}|\d{4}[年년] ?\d\d?[月월]"
    rf"|\d{{1,4}}\w{{0,2}}\W{{0,2}}{_MONTH}\W{{0,2}}\d|{_MONTH}\W{{1,2}}\d\d?\w{{0,2}}\W{{1,2}}\d\d)",
    re.I,
)
NUMBER = re.compile(r"[-+−(]?[\d.,]*\d\.?(?:e[-+]?\d+|d[-+]\d\d)?[-)%]?", re.I)
_SPELT = r"(milli|centi|kilo)?(met(re|er)|gram|lit(re|er)|second)s?|minutes|degrees|percent"
UNIT = re.compile(rf"{_UNIT}|{_SPELT}|[(\[].*[)\]]|\d+[sdn]|[-=:]+", re.I)  # 14n is a field's width
BLANK = {"", "?", "na", "n/a", "#n/a", "n.a", "n.a.", "nan", "null", "<na>"}  # but Na is sodium
NO_NUMBER = re.compile(r"[-–—.*]+|none|missing|n\.?d\.?|#[a-z/0]+[!?]", re.I)
CLOCK = re.compile(r"(?<!\d)\d\d?:\d\d(?::\d\d(?:\.\d+)?)?")
_WHEN = "dat(e|um|a$)|day|time|when|yyyy|tag|zeit|jour|fecha|วัน|日"
DATE_NAME = re.compile(rf"^(?!.*(zone|step|interval)).*({_WHEN})", re.I)

_DIGITS = r"[-+−]?(?:\d{1,3}(?:[\s'’]\d{3})+(?:[.,]\d+)?|[\d.,]*\d)"
_WITH_UNIT = re.compile(rf"([$€£¥]?)\s?({_DIGITS})\s?({_UNIT}|[$€£¥]|)", re.I)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?:[, '’]\d{3})+(?:\.\d*)?")
_SWAP = str.maketrans(",.", ".,")
UNSURE = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")  # a thousand and more, or one and a bit
_POINTED = r"(?![-+]?[1-9]\d?\d?\.\d{3}$)[-+]?\d*(?:[, ]\d{3})*\.\d+(?:[eE].*)?"  # but not 1.234
_SURE = re.compile(rf"^(?:{_POINTED}|[-+]?\d\d?\d?(?:,\d\d\d){{2,}})$", re.M)  # of a decimal point


def tidy(text: object) -> str:
    """Text with single spaces and composed accents."""
    return unicodedata.normalize("NFC", " ".join(str(text).split()))


@lru_cache(maxsize=4096)
def kind(cell: str) -> str:
    """A quick look at a cell: date, number, missing or word."""
    cell = unicodedata.normalize("NFKC", cell[:LONGEST])
    if NUMBER.fullmatch(cell) and cell.count(".") < 2:
        return "number"
    if DATE.match(cell):
        return "date"
    if NUMBER.fullmatch(cell) or (_WITH_UNIT.fullmatch(cell) and not UNIT.fullmatch(cell)):
        return "number"
    blank = cell.casefold() in BLANK and cell != "Na"
    return "missing" if blank or NO_NUMBER.fullmatch(cell) else "word"


def name_key(name: object) -> str:
    """A column's name without its letter case, spaces and underscores."""
    return re.sub(r"[ _]", "", tidy(name).casefold())


def decimal_marks(cells: Sequence[str]) -> set[str]:
    """The decimal marks that some cell proves: 12,5 and 1.234,5 do, and 1,234 does not."""
    text = unicodedata.normalize("NFKC", "\n".join(cells))
    pointed = {".": text, ",": text.translate(_SWAP) if "," in text else ""}
    return {mark for mark, spelt in pointed.items() if "." in spelt and _SURE.search(spelt)}


def without_unit(cells: Sequence[str]) -> tuple[Sequence[str], str]:
    """The cells without the unit that most of them carry, and that unit."""
    sample = [_WITH_UNIT.fullmatch(c[:LONGEST]) for c in cells[:: len(cells) // 200 + 1] if c]
    units = Counter(found[1] + found[3] if found else "" for found in sample)
    unit = max(units, key=units.__getitem__, default="")
    if not unit and "%" in units:  # only some cells were formatted as percentages
        unit = "%"
    return without(unit, cells) if unit else cells, unit


def without(unit: str, cells: Sequence[str]) -> list[str]:
    return [cell.removeprefix(unit).removesuffix(unit).strip() or cell for cell in cells]


def parse_numbers(cells: Sequence[str], decimal: str) -> np.ndarray:
    """The cells as floats, with NaN for whatever is not a finite number."""
    if decimal == ",":
        cells = [c.translate(_SWAP) if "." in c else c.replace(",", ".") for c in cells]
    values = np.array([_number(cell) for cell in cells])
    return np.where(np.isfinite(values), values, np.nan)


def _number(cell: str) -> float:
    try:
        return math.nan if "_" in cell else float(cell)
    except ValueError:
        if not cell or cell[0].isalpha() or len(cell) > LONGEST:
            return math.nan
    cell = unicodedata.normalize("NFKC", cell).replace("−", "-").replace("–", "-")
    cell = re.sub(r"[dD](?=[-+]\d\d$)", "e", cell)  # as Fortran writes
    if negative := re.fullmatch(r"\((.+)\)|(.+)-", cell):  # as accountants write
        cell = "-" + (negative[1] or negative[2])
    cell = re.sub("[, '’]", "", cell) if _GROUPED.fullmatch(cell) else cell.replace(",", ".")
    return float(cell) if re.fullmatch(r"[-+]?\d*\.?\d+(?:[eE][-+]?\d+)?", cell) else math.nan
