"""What a sheet's rows of data look like, and where their long run begins and ends."""

import re
from collections import Counter, defaultdict
from itertools import product

import numpy as np
import pandas as pd

from fewnodes.data.cells import UNIT, decimal_marks, kind, parse_numbers, without_unit
from fewnodes.data.sheet import SAMPLE, Row, Sheet, split
from fewnodes.errors import InputError

PREAMBLE, FOOTER = 10_000, 200  # the most lines above the data, and below them
LONG_RUN = 50  # so many rows of data are the table, whatever follows
UNSPLIT = re.compile(r"[;|\t]|,\S|^[-+.\d]+(?: +[-+.\d?]+)+$")  # a cell that is really several
WHOLE_VALUE = re.compile(r"[-+−]?(\d*,\d+(e.*)?|\d{1,3}([., ]\d{3})+([.,]\d+)?)", re.I)
SENTENCE = re.compile(r"[^\W\d]\S* \S+ \S")  # a line's start, in a table of one column
MOST = 0.8  # of the columns of values have a word in a header
SUMMARIES = {  # each statistic, with the labels that may stand for it
    "sum": r"(grand |sub)?total[se]?|sum(me|ma)?|gesamt|soma|somme|รวม|合計|",
    "mean": r"mean|average|avg|totals?|mittel(wert)?|m[ée]dia|moyenne|เฉลี่ย|平均",
    "std": r"sd|st\.? ?dev|std(\.? ?dev)?|standard deviation",
} | {"min": "min(imum)?", "max": "max(imum)?", "median": "median", "count": "n|count"}


def filled(row: Row) -> int:
    return sum(map(bool, row))


def is_silent(row: Row) -> bool:
    """Whether a row is empty or a comment. "#1" and "#name" before other cells are neither."""
    marked = bool(row) and row[0][:2] in ("#", "# ", "##", "``")
    return marked or not any(row[1:]) and "".join(row)[:1] in ("", "#")


def is_units(row: Row) -> bool:
    return sum(bool(UNIT.fullmatch(cell)) for cell in row) >= filled(row) / 2


def long_run(sheet: Sheet, separators: str) -> tuple[str, list[Row]]:
    """The separator under which most lines split alike into whole values, and a sample of them."""
    runs, weights = defaultdict(list), defaultdict[tuple[str, int], float](float)
    named, sample = set(), sheet.sample()
    for separator, i in product(separators, sorted({*range(min(SAMPLE, len(sheet))), *sample})):
        line = sheet.line(i)[:20_000]
        row = split(" ".join(line.split()) if separator == " " else line, separator)
        if all(kind(cell) in ("word", "missing") and not UNSPLIT.search(cell) for cell in row):
            named.add((separator, len(row)))  # a line that could be their header counts for much
        if i in sample and not is_silent(row):
            runs[separator, len(row)].append(row)
            weights[separator, len(row)] += _weight(row[:30], line if separator == " " else "")
    merits = {run: (len(runs[run]) > 1, weights[run] * (1 + (run in named))) for run in runs}
    best = max(merits, key=merits.__getitem__, default=("\t", 0))
    return best[0], runs[best]


def _weight(row: Row, spaced: str) -> float:
    """A line counts by its share of values, and less if it splits badly or is prose at spaces."""
    whole = [cell for cell in row if not UNSPLIT.search(cell) or WHOLE_VALUE.fullmatch(cell)]
    share = sum(kind(cell) in ("number", "date") for cell in whole) / len(row)
    if len(row) == 1 and re.search(r"\d.* | .*\d", row[0][:80]) and kind(row[0]) != "number":
        return 0.5
    weight = 4 + 16 * share if share > (0.3 if spaced else 0) else 1
    weight *= 2 if whole == row and kind(row[0]) == "date" else 1  # a key comes before its date
    return weight * (0.5 if whole != row else 0.6 if "\t" in spaced else 0.9 if not row[1:] else 1)


class Profile:
    """What a sheet's rows of data look like, judged well below the top of their run."""

    def __init__(self, sheet: Sheet) -> None:
        _, alike = long_run(sheet, sheet.separator)
        valued = [row for row in alike if {"number", "date"} & set(map(kind, row))]
        terse = [row for row in alike if row[1:] or not SENTENCE.match(row[0])]
        numeric = len(valued) > len(terse) / 4 or valued[-2:] == alike[-2:]
        self.rows = valued[len(valued) // 3 :] if numeric else alike
        self.width = max(map(len, self.rows), default=1)
        self.filled = max(map(filled, self.rows), default=1)
        self.values: dict[int, str] = {}  # the kind of each column of numbers or dates
        for place, column in enumerate(zip(*self.rows, strict=True)):
            seen = Counter(map(kind, column))
            best = max(("number", "date"), key=seen.__getitem__)
            if seen[best] >= max(seen["word"], len(column) / 2 if best == "date" else 1):
                self.values[place] = best
        self.date = next((place for place, found in self.values.items() if found == "date"), None)

    def date_cell(self, row: Row) -> str:
        return row[self.date] if self.date is not None and self.date < len(row) else ""

    def fits(self, row: Row) -> int:
        return sum(kind(cell) == self.values.get(i) for i, cell in enumerate(row))

    def words(self, row: Row) -> set[str]:
        """The distinct words that a row has where data have values."""
        return {cell for i, cell in enumerate(row) if i in self.values and kind(cell) == "word"}

    def is_wide(self, row: Row) -> bool:
        return filled(row) + (row[:1] == [""]) > self.filled / 2  # row numbers have no name

    def is_data(self, row: Row) -> bool:
        date, wide = kind(self.date_cell(row)), self.is_wide(row) and not is_silent(row)
        if date == "date":
            return wide or self.date == 0
        most = self.fits(row) > len(self.values) / 2 if self.values else filled(row) >= self.filled
        return most and wide and date != "word" and filled(row) <= self.width

    def may_be_data(self, row: Row) -> bool:
        """Whether a line beside the run belongs to it, if only as a row of gaps or mistakes."""
        if (sure := self.is_data(row)) or is_silent(row) or row[0].endswith(":"):
            return sure
        if self.fits(row):
            return len(row) >= self.width or self.is_wide(row) and not self.words(row)
        labelled_gaps = kind(row[0]) == "word" and not is_units(row[:1]) and not self.words(row)
        return len(row) >= self.width and self.date is None and (labelled_gaps or not is_units(row))


def find_start(sheet: Sheet, profile: Profile) -> int:
    """A few rows do not count if a first header follows them, or a new one that is set apart."""
    run: list[int] = []
    headers: list[Row] = []
    for i in range(min(PREAMBLE, len(sheet))):
        named = len(profile.words(row := sheet.row(i))) >= MOST * len(profile.values) > 0
        if profile.is_data(row):
            run.append(i)
        elif named and profile.is_wide(row) and not is_silent(row) and row not in headers:
            apart = not headers or not profile.may_be_data(sheet.row(i - 1))
            run = [] if apart and 2 * len(run) <= len(sheet) - i else run
            headers.append(row)
        if len(run) > LONG_RUN:
            break
    if not run and len(sheet) > PREAMBLE:
        raise InputError(f"Found no data in its first {PREAMBLE:,} lines. Delete the preamble.")
    return run[0] if run else 0


def find_end(sheet: Sheet, profile: Profile, start: int) -> int:
    """The index of the first total or remark under the last line that is plainly data."""
    tail: dict[int, Row] = {}
    last = len(sheet) - 1
    while last > start and len(tail) < FOOTER:
        if not is_silent(row := sheet.row(last)):
            alone = not tail and not any(sheet.row(last - 1)) and set(map(kind, row)) == {"number"}
            if not (_is_remark(row, profile) or _statistics(row) or alone):
                break
            tail[last] = row
        last -= 1
    totals = [i for i, row in tail.items() if not _is_remark(row, profile)]
    above = [row for row in map(sheet.row, range(start, last + 1 if totals else 0)) if any(row)]
    end = len(sheet)
    for i, row in reversed(tail.items()):
        if i not in totals:
            prose = len(row) == 1 and (profile.width > 1 or SENTENCE.match(row[0]))
            if prose or profile.date is not None or not any(sheet.row(i - 1)):
                end = min(end, i)
        elif _sums_up(row, above):
            return min(end, i)
        elif re.search(r"(?i)\b(grand |sub-?)total\b", sheet.line(i)):
            raise InputError(f"Line {sheet.numbers[i]} totals groups. Delete it and any subtotals.")
        else:  # it is data after all
            end, above = len(sheet), [*above, row]
            if "sum" in _statistics(row) and row[0]:
                said = f"Read line {sheet.numbers[i]} as data, as it is not the sum of those above."
                sheet.note("assumed", f"{said} If it is a total, delete it.")
    return end


def _is_remark(row: Row, profile: Profile) -> bool:
    """Whether a row has no values, or has its first words where data have their date."""
    label = next((cell for cell in row if kind(cell) == "word"), "")
    undated = label == profile.date_cell(row) and bool(re.fullmatch(r"\D+", label))
    return undated or not (profile.fits(row) or profile.is_data(row))


def _statistics(row: Row) -> list[str]:
    """What a row's label says that it holds. If its first cell is empty, it may be a total."""
    label = " ".join(cell for cell in row if kind(cell) in ("word", "date")) or row[0]
    return [name for name, of in SUMMARIES.items() if re.fullmatch(of, label.rstrip(" :."), re.I)]


def _sums_up(row: Row, above: list[Row]) -> bool:
    """Whether most of a row's numbers are, as far as they are written, what its label says."""
    place = next((place for place, cell in enumerate(row) if kind(cell) == "word"), 0)
    if any(other[place : place + 1] == [row[place]] for other in above):
        return False  # its label is a level
    verdicts, fewest = [], 2 if row[place] else 3
    for place in [place for place, cell in enumerate(row) if kind(cell) == "number"]:
        cells, _ = without_unit([other[place] for other in [*above, row] if place < len(other)])
        *known, written = parse_numbers(cells, "," if "," in decimal_marks(cells) else ".")
        decimals = re.search(r"[.,](\d*)$", cells[-1])
        rounding = 0.51 * 10.0 ** -len(decimals[1] if decimals else "") + 1e-9 * abs(written)
        errors = pd.Series(known, dtype=float).agg(_statistics(row) or ["sum"]) - written
        verdicts.append(np.count_nonzero(known) >= fewest and errors.abs().min() <= rounding)
    return verdicts.count(True) > len(verdicts) / 2
