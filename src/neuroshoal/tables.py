"""Reading tables as people save them: every cell as text, then numbers where they are asked for."""

import csv
import difflib
import re
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

from neuroshoal.errors import InputError

MAX_ROWS = 100_000
MAX_COLUMNS = 200_000
MAX_CELLS = 5_000_000
BYTES_A_CELL = 12
MISSING = frozenset(
    {"", "n/a", "na", "n.a.", "nan", "#n/a", "<na>", "null", "-", "--", ".", "?", "-9999"}
)

_TOP_ROWS = 30  # the header and the separator are looked for in these
_MAX_LINES = 2**20  # blank ones too: a spreadsheet may save all that it has
_SEPARATORS = "\t;,| "
_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+([eE][+-]?\d+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")

Row = tuple[int, list[str]]  # its line in the file, and its cells


def read_user_table(
    path: Path, expected: Collection[str] = (), max_cells: int = MAX_CELLS, comments: bool = False
) -> pd.DataFrame:
    """Read a TSV, CSV or xlsx file as stripped text, with '' in empty cells.

    Title rows, blank rows and repeats of the header are dropped. A column with no name is called
    `Unnamed: 0` by its position, and a second column called `x` is called `x (2)`.

    Parameters
    ----------
    expected : collection of str
        Column names, any of which marks the header's row and a workbook's sheet.
    max_cells : int
        A larger table is refused.
    comments : bool
        Whether lines of text that start with `#` are skipped.
    """
    wanted = {name_key(name) for name in expected}
    try:
        _check_size(path, path.stat().st_size, max_cells * BYTES_A_CELL, "bytes")
        if path.suffix.lower() in (".xlsx", ".xlsm"):
            rows = list(_sheet_rows(path, wanted, max_cells))
        else:
            rows = list(_text_rows(path, wanted, max_cells, comments))
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as CSV UTF-8, or as xlsx.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    if len(rows) < 2:
        raise InputError(f"{path} is empty. It needs a header and at least one row.")
    return _frame(path, rows[_header_position(rows[:_TOP_ROWS], wanted) :], max_cells)


def name_key(name: str) -> str:
    """What is left of a column's name without case, spaces and the marks that stand for them."""
    return re.sub(r"[\s_#-]+", "", name).casefold()


def find_column(table: pd.DataFrame, *names: str) -> str | None:
    """The table's own spelling of the first of `names` that it has."""
    for name in names:
        key = name_key(name)
        found = [name] if name in table else [own for own in table if name_key(own) == key]
        if len(found) > 1 or (found and f"{found[0]} (2)" in table):
            raise InputError(f"The table has more than one column `{name}`. Rename all but one.")
        if found:
            return found[0]
    return None


def column_advice(table: pd.DataFrame, name: str) -> str:
    """What to tell someone who asked for a column that is not there."""
    keys = {name_key(own): own for own in table}
    if close := difflib.get_close_matches(name_key(name), keys, n=1, cutoff=0.75):
        return f"Did you mean `{keys[close[0]]}`?"
    return f"Its columns are {listed(table.columns, 25)}."


def listed(items: Iterable[object], most: int = 8) -> str:
    """The first few of `items`, for a message."""
    texts = [str(item)[:200] for item in items]
    more = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def to_numbers(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Read text as floats, with NaN where it is missing, and mark the cells that are neither.

    Commas are decimal marks if no cell has a decimal point and they cannot all mark thousands.
    """
    try:
        values, unread = cells.astype(float), np.zeros(cells.shape, bool)
    except ValueError:
        codes, texts = pd.factorize(cells.ravel())
        commas = [text for text in texts if _DECIMAL_COMMA.fullmatch(text)]
        decimal_comma = not all(map(_THOUSANDS.fullmatch, commas)) and not any(
            "." in text and _number(text) is not None for text in texts if text not in MISSING
        )
        numbers = [_number(text.replace(",", ".") if decimal_comma else text) for text in texts]
        values = np.array(numbers, float)[codes].reshape(cells.shape)
        unread = np.array([number is None for number in numbers])[codes].reshape(cells.shape)
    values[np.isinf(values) | (values == -9999)] = np.nan
    return values, unread


def _number(text: str) -> float | None:
    try:
        return float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return np.nan if text.casefold() in MISSING else None


def _check_size(path: Path, size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise InputError(
            f"{path} is past the limit of {limit:,} {unit}. Keep only the rows and columns needed."
        )


def _filled_rows(path: Path, rows: Iterable[Row], max_cells: int) -> Iterator[Row]:
    """The rows that hold something, stripped and without their trailing empty cells."""
    count = size = 0
    for line, cells in rows:
        size += len(cells)
        _check_size(path, size, max_cells, "cells")
        _check_size(path, line, _MAX_LINES, "lines")
        cells = [cell.strip().strip("\ufeff\u200b") for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            _check_size(path, count, MAX_ROWS, "rows")
            count += 1
            yield line, cells


def _text_rows(path: Path, wanted: set[str], max_cells: int, comments: bool) -> Iterator[Row]:
    def uncommented(lines: Iterable[str]) -> Iterable[str]:
        return ("\n" if line[0] == "#" else line for line in lines) if comments else lines

    with path.open(encoding="utf-8-sig", newline="") as file:
        lines = islice(iter(lambda: file.readline(2**16), ""), _MAX_LINES)
        top = list(islice(filter(str.strip, uncommented(lines)), _TOP_ROWS))
        if any("\0" in line for line in top):
            raise UnicodeError
        separator = max(_SEPARATORS, key=lambda mark: _fit(top, mark, wanted))
        _check_extent(path, file, separator, max_cells)
        reader = _reader(uncommented(file), separator)
        try:
            yield from _filled_rows(path, _single_lines(path, reader), max_cells)
        except csv.Error:
            raise InputError(
                f"{path}, line {reader.line_num}: a cell has no end. Check its quotes."
            ) from None


def _reader(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _single_lines(path: Path, reader: Any) -> Iterator[Row]:
    """Number the rows, and refuse one whose open quote has swallowed the rows after it."""
    line = 1
    for cells in reader:
        if reader.line_num > line:
            marks = max(len(cells) - 1, 1)
            later = (part for cell in cells for part in cell.splitlines()[1:])
            if any(part.count(reader.dialect.delimiter) >= marks for part in later):
                raise InputError(f'{path}, line {line}: a quote (") is left open. Close it.')
        yield line, cells
        line = reader.line_num + 1


def _fit(lines: list[str], separator: str, wanted: set[str]) -> tuple[bool, bool, int]:
    """How well a separator splits the lines: into a known name, and into rows of one width."""
    rows = [cells for line in lines if len(cells := next(_reader([line], separator))) > 1]
    if 2 * len(rows) < len(lines):
        return False, False, 0
    has_name = any(_names_any(cells[:200], wanted) for cells in rows)
    # Spaces split any text, so they come last.
    return has_name, separator != " ", max(Counter(map(len, rows)).values(), default=0)


def _check_extent(path: Path, file: TextIO, separator: str, max_cells: int) -> None:
    """Count the cells before they are parsed, which takes many times the file's size."""
    file.seek(0)
    cells = 0
    for number, line in enumerate(iter(lambda: file.readline(2**23), ""), 1):
        columns = line.count(separator) + 1
        cells += columns
        _check_size(path, columns, MAX_COLUMNS, "columns")
        _check_size(path, cells, max_cells, "cells")
        _check_size(path, number, _MAX_LINES, "lines")
    file.seek(0)


def _sheet_rows(path: Path, wanted: set[str], max_cells: int) -> Iterator[Row]:
    import openpyxl

    def rows(sheet: Any) -> Iterator[Row]:
        sheet.reset_dimensions()  # the size that a sheet claims is often wrong
        texts = ([_cell_text(cell) for cell in cells] for cells in sheet.iter_rows())
        return _filled_rows(path, enumerate(texts, 1), max_cells)

    def has_header(sheet: Any) -> bool:
        return any(_names_any(cells, wanted) for _, cells in islice(rows(sheet), _TOP_ROWS))

    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        _check_size(path, unpacked, max_cells * BYTES_A_CELL, "bytes, once unpacked")
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            named = [sheet for sheet in sheets if has_header(sheet)]
            if len(named) > 1:
                titles = listed(sheet.title for sheet in named)
                raise InputError(f"{path} has several sheets that fit: {titles}. Keep one.")
            yield from rows((named or sheets)[0])
    except InputError:
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged workbook
        raise InputError(f"{path} is not a whole xlsx file. Save it again.") from error


def _cell_text(cell: Any) -> str:
    value = cell.value
    if type(value) in (int, float) and float(value).is_integer():
        # The format 0000 is how a spreadsheet keeps the id 0506.
        padding = cell.number_format if re.fullmatch("0+", cell.number_format) else ""
        return str(int(value)).zfill(len(padding))
    return "" if value is None else str(value)


def _names_any(cells: list[str], wanted: set[str]) -> bool:
    return not wanted.isdisjoint(map(name_key, cells))


def _header_position(top: list[Row], wanted: set[str]) -> int:
    """The first row with the most wanted names, among those that are about as full as any."""
    filled = [sum(map(bool, cells)) for _, cells in top]
    full = [row for row, count in enumerate(filled) if 2 * count > max(filled)]
    return max(full, key=lambda row: len(wanted.intersection(map(name_key, top[row][1]))))


def _frame(path: Path, rows: list[Row], max_cells: int) -> pd.DataFrame:
    header = rows[0][1]
    body = [row for row in rows[1:] if row[1] != header and not _is_remark(row[1], header)]
    if not body:
        raise InputError(f"{path} has a header and no rows.")
    if all(len(cells) == len(header) + 1 for _, cells in body):
        header = ["", *header]  # R writes no name over its row names
    _check_size(path, len(body) * len(header), max_cells, "cells")
    grid = np.full((len(body), len(header)), "", object)
    for row, (line, cells) in enumerate(body):
        if len(cells) > len(header):
            raise InputError(
                f"{path}, line {line}: {len(cells)} cells under a header of {len(header)}. "
                "Name every column, and put quotes around cells that hold the separator."
            )
        grid[row, : len(cells)] = cells
    kept = [place for place, name in enumerate(header) if name or any(grid[:, place])]
    names = distinct(header[place] or f"Unnamed: {place}" for place in kept)
    return pd.DataFrame(grid[:, kept], columns=names, dtype=object)


def _is_remark(cells: list[str], header: list[str]) -> bool:
    return cells[0].startswith("# ") and len(cells) < len(header)


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with ` (2)`, ` (3)` and so on after those that have come before."""
    counts: Counter[str] = Counter()
    result = []
    for name in names:
        own = name
        while counts[own]:
            counts[name] += 1
            own = f"{name} ({counts[name]})"
        counts[own] = 1
        result.append(own)
    return result
