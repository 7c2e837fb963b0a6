"""A workbook's sheet as the text that it shows."""

import io
import re
import zlib
from string import ascii_uppercase
from zipfile import BadZipFile, ZipFile

import numpy as np
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from fewnodes.data.cells import kind
from fewnodes.data.reading import Options, listed
from fewnodes.data.sheet import Row, Sheet, joined, within_limits
from fewnodes.errors import InputError, one_of

UNZIPPED = 4  # a workbook's XML may be this many times the limit on megabytes
FAR_ROWS, FAR_COLUMNS, MOST_STRAYS = 1000, 50, 20  # so few cells past such a void are strays
PERCENT_FORMATS = [b"9", b"10"]  # Excel's own
ADDRESS = re.compile(rb'<c r="([A-Z]{1,3}\d{1,7})"[^<>/]*>')  # of a cell that holds something
CELL = re.compile(rb'<c r="(\w+)"([^<>/]*)>((?:[^<]++|<(?!/?c\b))*+)</c>')
DAMAGE = (CalamineError, BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError)


def read_workbook(raw: bytes, options: Options) -> Sheet:
    """The named sheet, or else the first visible one with two rows of numbers, or the fullest."""
    sheets = {}
    try:
        raw, strays = _as_shown(raw, options) if raw.startswith(b"PK") else (raw, [])
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        if options.sheet and (options.sheet in book.sheet_names or options.rules is None):
            names = [one_of("sheet", options.sheet, book.sheet_names)]
        for name in names:
            merges = b"mimetype" not in raw[:50]  # calamine has none for OpenDocument
            sheets[name] = _rows(book.get_sheet_by_name(name, load_merged_cells=merges), merges)
            if sum("number" in map(kind, row) for row in sheets[name][:200]) > 1:
                break
        else:
            name = max(sheets, key=lambda name: len(sheets[name]), default="")
    except InputError:
        raise
    except DAMAGE:
        said = "The workbook is damaged, locked or too large. Save the table alone as CSV or .xlsx."
        raise InputError(said) from None
    sheet = Sheet("\n".join(joined(row, ",") for row in sheets.get(name, [])), workbook=True)
    if len(names) > 1:
        sheet.note("assumed", f"Read the sheet {name!r}. --sheet chooses among {listed(names)}.")
    if strays:
        sheet.note("skipped", f"Skipped stray cells far from the rest: {listed(strays)}.")
    return sheet


def _rows(sheet: CalamineSheet, merges: bool) -> list[Row]:
    """A merged cell holds for each of its rows, and a merged number for each column too."""
    height, width = (n + 1 for n in sheet.end or (0, 0))
    within_limits(rows=height, columns=width, cells=height * width)
    rows = [[_text(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if merges else []:
        if top < len(rows) and left < width:
            shown = rows[top][left]
            across = min(right + 1, width) - left if kind(shown) == "number" else 1
            for row in rows[top : bottom + 1]:
                row[left : left + across] = [shown] * across
    return rows


def _text(cell: object) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()


def _as_shown(raw: bytes, options: Options) -> tuple[bytes, list[str]]:
    """The workbook with percentages as text, and no strays: calamine would allot the void."""
    source, copy, strays = ZipFile(io.BytesIO(raw)), io.BytesIO(), list[str]()
    within_limits(megabytes=sum(part.file_size for part in source.infolist()) / 1e6 / UNZIPPED)
    if not {"[Content_Types].xml", "mimetype"} & set(source.namelist()):
        raise InputError(f"It is a zip of {listed(source.namelist(), 3)}. Unzip it first.")
    if "xl/styles.xml" not in source.namelist():
        return raw, []
    percent = set() if options.version_1 else _percent_styles(source.read("xl/styles.xml"))

    def shown(cell: re.Match[bytes]) -> bytes:
        if cell[1] in far:
            return b""
        number = re.search(rb"<v>(-?\d+\.?\d*(?:[eE][-+]?\d+)?)</v>", cell[3])
        if not number or not percent & set(cell[2].split()) or re.search(rb't="[^n]', cell[2]):
            return cell[0]
        return b'<c r="%s" t="str"><v>%.15g%%</v></c>' % (cell[1], 100 * float(number[1]))

    with ZipFile(copy, "w") as target:
        for name in dict.fromkeys(source.namelist()):
            part = source.read(name)
            far = _strays(part) if name.startswith("xl/worksheets/") else set()
            target.writestr(name, CELL.sub(shown, part) if far or percent else part)
            strays += sorted(map(bytes.decode, far))
    return copy.getvalue(), strays


def _percent_styles(styles: bytes) -> set[bytes]:
    """The attributes, such as s="3", of the cells that are shown as percentages."""
    unquoted = re.sub(rb"&quot;.{0,50}?&quot;|\\.", b"", styles)
    own = re.findall(rb'<numFmt (?=[^<>]*%)[^<>]*numFmtId="(\d+)"', unquoted)
    formats = re.findall(rb'<xf [^<>]*numFmtId="(\d+)"', styles.partition(b"<cellXfs")[2])
    return {b's="%d"' % i for i, form in enumerate(formats) if form in own + PERCENT_FORMATS}


def _strays(sheet: bytes) -> set[bytes]:
    """The addresses of the few cells that lie far below, or far to the right of, all the others."""
    addresses = np.array(ADDRESS.findall(sheet), dtype="S10")
    letters, inverse = np.unique(np.char.rstrip(addresses, b"0123456789"), return_inverse=True)
    columns = np.array([np.polyval([c - ord("@") for c in name], 26) for name in letters])[inverse]
    rows = np.char.lstrip(addresses, ascii_uppercase.encode()).astype(int)
    strays: set[bytes] = set()
    for places, void in ((rows, FAR_ROWS), (columns, FAR_COLUMNS)):
        last = np.sort(places)[-MOST_STRAYS - 1 :]
        edge = last[:-1][np.diff(last) > void].min(initial=places.max(initial=0))
        strays.update(addresses[places > edge].tolist())
    return strays
