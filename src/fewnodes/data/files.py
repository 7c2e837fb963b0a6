"""From a file's bytes to a sheet: its text, its separator and its lines."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
from bs4.dammit import UnicodeDammit

from fewnodes.data.edges import long_run
from fewnodes.data.reading import Options
from fewnodes.data.sheet import LIMITS, Sheet, within_limits
from fewnodes.data.workbooks import read_workbook
from fewnodes.errors import InputError

START = 5000  # characters that show whether a file is text
FIXED_DATE = re.compile(r"^ *\d{4}[ 01]\d[ 0-3]\d(?=\s)", re.M)  # "2003 110" is 10 January


@contextmanager
def opened(path: str | PathLike[str], options: Options) -> Iterator[Sheet]:
    """The file's sheet. An InputError raised while it is in use gains the file's name."""
    try:
        with np.errstate(all="ignore"):
            yield _read_sheet(Path(path).expanduser(), options)
    except InputError as error:
        raise InputError(f"{Path(path).name}: {error}") from None
    except (csv.Error, pd.errors.ParserError):
        raise InputError(f'{Path(path).name}: A cell is too long. Look for a stray ".') from None


def _read_sheet(path: Path, options: Options) -> Sheet:
    try:
        within_limits(megabytes=(size := path.stat().st_size) / 1e6)
        with path.open("rb") as file:
            raw = file.read(size or LIMITS["megabytes"] * 10**6)  # a pipe has no size
        "".encode(options.encoding or "utf-8")  # is it known? The decoder would pass over it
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
    if "\r" in text or "\0" in text:
        text = text.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")
    sheet = _text_sheet(text.rstrip("\x1a"), options.header_line or 1)
    if not options.encoding and not str(decoded.original_encoding).startswith("utf"):
        said = "Took the text as Windows-1252. If names look wrong, give --encoding, such as cp874."
        sheet.note("assumed", said)
    return sheet


def _text_sheet(text: str, top: int) -> Sheet:
    sheet = Sheet(text)
    table = sheet.take(sheet.numbers >= top) if 1 < top < len(sheet) else sheet
    sheet.separator, _ = long_run(table, "\t;|, ")
    if sheet.separator == " ":
        lines = [line for line in map(table.line, table.sample()) if line.lstrip()[:1].isdigit()]
        if all(map(FIXED_DATE.match, lines)) and len({len(line.split()) for line in lines}) > 1:
            text = FIXED_DATE.sub(lambda date: date[0].lstrip().replace(" ", "0"), text)
        sheet = Sheet("\n".join(" ".join(line.split()) for line in text.split("\n")), " ")
    if '"' not in text or not (sheet.count('"') % 2).any():
        return sheet
    # A quoted cell may span lines, unless it is in a comment.
    quoted = rf'(?m)^# .*|(?:^|(?<=[{sheet.separator}])) *+"(?:[^"]|"")*+("?)'
    first_lines = np.ones(len(sheet), bool)
    for cell in re.finditer(quoted.encode(), sheet.text):
        line, after = sheet.starts.searchsorted([cell.start() + 1, cell.end()])
        if cell[1] == b"":
            raise InputError(f'A cell in line {line} never closes. Look for a stray ".')
        first_lines[line:after] = False
    sheet = sheet.take(first_lines)
    sheet.ends = np.r_[sheet.starts[1:], len(sheet.text)]
    return sheet
