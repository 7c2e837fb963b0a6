"""From a file's bytes to a sheet: its text, its separator and its lines."""

import csv
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from bs4.dammit import UnicodeDammit

from fewnodes.data.cells import is_value, kind
from fewnodes.data.reading import Note, Options
from fewnodes.data.sheet import LIMITS, SAMPLE, Sheet, split, within_limits
from fewnodes.data.workbooks import read_workbook
from fewnodes.errors import InputError

START = 5000  # characters that show whether a file is text, and how a line splits
SILENT = re.compile(r"\s*$|#(?!\d)")  # a line that is empty or a comment; #1 is a label
UNSPLIT = re.compile(r"[;|\t]|\S,\S|^[-+.\d]+(?: +[-+.\d?]+)+$")  # a cell that is really several
FIXED_DATE = re.compile(r"^ *\d{4}[ 01]\d[ 0-3]\d(?=\s)", re.M)  # "2003 110" is 10 January


def read_sheet(path: Path, options: Options) -> Sheet:
    try:
        within_limits(megabytes=(size := path.stat().st_size) / 1e6)
        with path.open("rb") as file:
            raw = file.read(size or LIMITS["megabytes"] * 10**6)  # a pipe has no size
        "".encode(options.encoding or "utf-8")
    except OSError as error:
        raise InputError(f"{error.strerror}. Check the path {str(path)!r}.") from None
    except (LookupError, UnicodeError):
        raise InputError(f"Unknown encoding {options.encoding!r}. Give one like cp874.") from None
    if raw.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(raw, options)
    decoded = UnicodeDammit(raw, user_encodings=["utf-8", options.encoding or "cp1252", "latin-1"])
    text = (decoded.unicode_markup or "") if len(raw) > 3 else ""  # else a byte-order mark at most
    if len(re.findall(r"[\x00-\x08\x0e-\x19]", text[:START])) > 1 + len(text[:START]) / 50:
        raise InputError("This is neither text nor a workbook. Unzip it, or save it as CSV.")
    if re.match(r'\s*(\{\s*"|\[\s*[\[{]|<\?xml|<!doctype|<html)', text[:START], re.I):
        raise InputError("JSON, XML and web pages are not read. Download the table as CSV.")
    guessed = not options.encoding and not str(decoded.original_encoding).startswith("utf")
    said = "Took the text as Windows-1252. If names look wrong, give --encoding, such as cp874."
    sheet = _text_sheet(text, options.header_line or 1)
    return replace(sheet, notes=[Note("assumed", said)] if guessed else [])


def _text_sheet(text: str, header_line: int) -> Sheet:
    if "\r" in text or "\0" in text:
        text = text.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")
    sheet = Sheet.of(text := text.rstrip("\x1a"))
    table = sheet.take(sheet.numbers >= header_line) if 1 < header_line < len(sheet) else sheet
    top, sample = (
        [line[:START].strip(" ") for line in map(table.line, part) if not SILENT.match(line)]
        for part in (range(min(SAMPLE, len(table))), table.sample())
    )
    separator = _separator(top, sample)
    if separator == " ":
        if all(map(FIXED_DATE.match, sample)) and len({len(line.split()) for line in sample}) > 1:
            text = FIXED_DATE.sub(lambda date: date[0].lstrip().replace(" ", "0"), text)
        sheet = Sheet.of("\n".join(" ".join(line.split()) for line in text.split("\n")))
    sheet = replace(sheet, separator=separator)
    return _whole_rows(sheet) if '"' in text and (sheet.count('"') % 2).any() else sheet


def _separator(top: list[str], sample: list[str]) -> str:
    """The one under which most lines split alike, into whole values, beneath as many names."""
    numeric = [line for line in sample if 4 * len(re.findall(r"\d", line[:80])) > len(line[:80])]
    if len(numeric) > max(2, len(sample) / 20):  # long remarks must not outvote the data
        sample = numeric

    def score(separator: str) -> float:
        blank = separator == " "
        above, rows = (
            [split(x.expandtabs() if blank else x, separator) for x in part if separator in x]
            for part in (top, sample)
        )
        if len(rows) <= len(sample) / (2 if blank else 4):
            return 0
        [(width, alike)] = Counter(map(len, rows)).most_common(1)
        unsplit = sum(any(UNSPLIT.search(c) and not is_value(c) for c in r[:20]) for r in rows)
        named = any(len(row) == width and all(map(_may_be_name, row)) for row in above)
        return (len(rows) + alike - unsplit) / 2 / len(sample) + 0.4 * named - 0.1 * blank

    one_name = len(top) > 1 and not re.search(r"[,;| \t]", top[0]) and kind(top[0]) == "word"
    if one_name and (all(map(is_value, top[1:])) or not re.search(r"[,;|\t\d]", "".join(top))):
        return "\t"
    return max("\t;|, ", key=score)


def _may_be_name(cell: str) -> bool:
    return not is_value(cell) and not re.fullmatch(r"[-+.\d? ]{5,}", cell)


def _whole_rows(sheet: Sheet) -> Sheet:
    """Joins the lines of a quoted cell. One that never closes swallows the empty line added."""
    lines = [*map(sheet.line, range(len(sheet))), ""]
    source = ("\n" if line.startswith("# ") else line + "\n" for line in lines)
    reader, starts = csv.reader(source, delimiter=sheet.separator, skipinitialspace=True), [0]
    try:
        for row in reader:
            if row and reader.line_num > len(sheet):
                raise csv.Error
            starts.append(reader.line_num)
    except csv.Error:
        line = starts[-1] + 1
        raise InputError(f'A cell in line {line} never closes. Look for a stray ".') from None
    return replace(sheet.take(np.array(starts[:-2])), ends=sheet.ends[np.array(starts[1:-1]) - 1])
