"""Tables as people save them: CSV, TSV, space-separated text and workbooks."""

import re
from collections.abc import Iterable

import pandas as pd

from fewnodes.data.cells import name_key
from fewnodes.data.columns import number_column, text_column
from fewnodes.data.files import opened
from fewnodes.data.layout import File, find_grid
from fewnodes.data.reading import DEFAULTS, FOR_FILES, Names, Options, Reading, as_list
from fewnodes.errors import InputError

IDENTIFIER = re.compile(r"(^|[\W_])(id|no|nu|cd|code|serial)\W*$", re.I)  # 15A is no mistake there


def read_table(
    path: File,
    text: Iterable[str] = (),
    only: Iterable[str] = (),
    *,
    sheet: str = "",
    header_line: int | None = None,
    missing: Names = (),
    encoding: str = "",
) -> pd.DataFrame:
    """A file's table, as floats and text. `attrs["notes"]` lists what was skipped or missing.

    Args:
        path: A text file or a workbook.
        text: Columns to keep as text.
        only: The columns that you need. A stray word in any other is then no error.
        sheet: A workbook's sheet, if it is not the first visible one with numbers.
        header_line: The line that names the columns, from 1; 0 if none does.
        missing: More numbers or words that mean "missing". "none" takes no other number so.
        encoding: That of a text file which is neither Unicode nor Windows-1252, such as "cp874".

    >>> from fewnodes.data import shipped
    >>> read_table(shipped.path("concrete")).shape
    (1030, 9)
    """
    return parse_table(path, text, only, Options(sheet, header_line, missing, encoding)).annotated()


def parse_table(
    path: File, text: Iterable[str] = (), only: Iterable[str] = (), options: Options = DEFAULTS
) -> Reading:
    """The whole result behind `read_table`."""
    words, needed = ({name_key(name) for name in as_list(names)} for names in (text, only))
    columns, rules, written = {}, {}, pd.DataFrame()
    with opened(path, options) as sheet:
        grid = find_grid(sheet, options)
        for name in grid.places:
            column, key = None, name_key(name)
            try:
                if key not in words:
                    column = number_column(grid, name, options, options.rule(name))
            except InputError:
                if key in needed or not (needed or IDENTIFIER.search(name)):
                    raise
            values, rules[name] = column or text_column(grid, name, options)
            # The dtype "string" tells the estimators that a column is no quantity.
            columns[name] = pd.Series(values, dtype="string") if key in words else values
        lines = pd.Series(grid.body.numbers)
        if options.rules is not None:
            written = grid.written.map(str.strip).set_axis(lines)
            written = written.reindex(sorted([*lines, *grid.empty_lines]))
    later = {name: getattr(options, name) for name in FOR_FILES}
    return Reading(pd.DataFrame(columns, copy=False), rules, sheet.notes, lines, later, written)
