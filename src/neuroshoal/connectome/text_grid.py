"""A grid of numbers from text, with the labels along its top and side.

Series are read here and not by `neuroshoal.tables`, because they may have no header, a header
that is a comment or is made of numbers, and labels down the side.
"""

import csv
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from neuroshoal.atlas.volumes import MAX_VOLUMES
from neuroshoal.errors import ScanError

MAX_SIDE = MAX_VOLUMES + 100
MAX_CELLS = 10_000_000
_LABEL_COLUMNS = 2  # 3dROIstats writes File and Sub-brick
_HEADER_LINES = 10
_SAMPLE = 16  # cells that show what kind of line it is
_MISSING = {"", "n/a", "na", "nan", "#n/a", "null", "none"}
_COMMENT = re.compile(r"\s*#(?!N/A|[A-Z/0]+[!?])")  # not a spreadsheet's error cell
_DECIMAL_COMMAS = re.compile(r"\d,\d+(?:[eE][+-]?\d+)? +-?\d")


@dataclass(frozen=True)
class Grid:
    """Numbers, and for each side its lines of labels: none, one or more."""

    values: np.ndarray
    column_labels: tuple[list[str], ...] = ()
    row_labels: tuple[list[str], ...] = ()

    def transposed(self) -> "Grid":
        return Grid(self.values.T, self.row_labels, self.column_labels)


def require_size(rows: int, columns: int) -> None:
    if max(rows, columns) > MAX_SIDE or rows * columns > MAX_CELLS:
        raise ScanError(
            f"series too large: about {rows:,} x {columns:,} values, and the limits are "
            f"{MAX_VOLUMES:,} a side and {MAX_CELLS:,} in all"
        )


def parse_grid(text: str, codes: set[int]) -> Grid:
    """Read delimited text. `codes` are the numbers that can name a region."""
    text = text.replace("\N{MINUS SIGN}", "-").replace("\N{NO-BREAK SPACE}", " ")
    pieces = text.split("\n", MAX_SIDE)
    require_size(len(pieces), 1)
    lines = [(n, line) for n, line in enumerate(pieces, 1) if line.strip(' \t,;"')]
    while lines and not _has_numbers(lines[-1][1]):
        lines.pop()
    if not lines:
        raise ScanError("unreadable series: it holds no numbers")
    separator = separator_of(lines[-1][1] if len(lines) < 5 else lines[-2][1])
    longest = max((line for _, line in lines), key=len)
    require_size(len(lines), len(longest.split(separator, MAX_SIDE)))

    top = list(takewhile(lambda item: not _is_data(item[1], separator), lines))
    body = [(n, line) for n, line in lines[len(top) :] if not _COMMENT.match(line)]
    if not body:
        raise ScanError("unreadable series: no line is a row of numbers")
    grid = _numbers(body, separator)
    width = len(grid.row_labels) + grid.values.shape[1]
    headers = [
        _header(line, separator, width, len(grid.row_labels)) for _, line in top[-_HEADER_LINES:]
    ]
    grid = Grid(grid.values, tuple(filter(None, headers)), grid.row_labels)
    last = _cells(body[-1][1], separator)[len(grid.row_labels) :]
    return lift_labels(_without_empty_margins(grid, last), codes)


def lift_labels(grid: Grid, codes: set[int]) -> Grid:
    """Take a first row or column that counts up, or holds `codes`, as labels."""
    grid = _lift_numeric_header(grid, codes)
    for _ in range(_LABEL_COLUMNS):
        grid = _lift_numeric_header(grid.transposed(), codes).transposed()
    return grid


def separator_of(line: str) -> str | None:
    """The separator in a line of numbers; None stands for any white space."""
    line = re.sub(r'"[^"]*"', "0", line).strip()
    for separator in "\t;|":
        if separator in line:
            return separator
    return "," if "," in line and not _DECIMAL_COMMAS.search(line) else None


def _cells(line: str, separator: str | None) -> list[str]:
    if '"' not in line:
        return line.split(separator)
    line = line if separator else line.strip()
    try:
        return next(csv.reader([line], delimiter=separator or " ", skipinitialspace=True))
    except csv.Error as error:
        raise ScanError("unreadable series: a quote is left open") from error


def _number(cell: str) -> float | None:
    """NaN for a missing value, and None for text."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return np.nan if cell.strip().lower() in _MISSING else None


def _is_label(cell: str) -> bool:
    return _number(cell) is None and not re.match(r"\s*-?\d+[.,]\d+\s", cell)  # not "0.5 mV"


def _has_numbers(line: str) -> bool:
    """False for a closing remark. A row of missing values still counts as a volume."""
    words = re.split(r'[\s,;|"]+', line.strip(' \t,;"'), maxsplit=_SAMPLE)[:_SAMPLE]
    numeric = sum(_number(word) is not None for word in words)
    return not _COMMENT.match(line) and 2 * numeric >= len(words)


def _is_data(line: str, separator: str | None) -> bool:
    cells = _cells(line, separator)
    filled = list(filter(str.strip, cells[_LABEL_COLUMNS:]))[:_SAMPLE]
    numeric = sum(_number(cell) is not None for cell in filled)
    return _has_numbers(line) and 2 * numeric > len(filled)


def _numbers(body: list[tuple[int, str]], separator: str | None) -> Grid:
    first, middle, last = (_cells(body[row][1], separator) for row in (0, len(body) // 2, -1))
    pairs = enumerate(zip(middle[:_LABEL_COLUMNS], last, strict=False), 1)
    n_labels = max((i for i, (a, b) in pairs if _is_label(a) and _is_label(b)), default=0)
    width = len(middle)
    trailing = separator if separator and not (middle[-1].strip() or last[-1].strip()) else ""
    if len(first) == width - 1:
        body[0] = (body[0][0], body[0][1] + trailing)

    if not n_labels:
        with suppress(ValueError):  # twice as fast, for a file of nothing but numbers
            plain = [
                f"{line}nan" if trailing and line.endswith(trailing) else line for _, line in body
            ]
            return Grid(np.loadtxt(plain, delimiter=separator, comments=None, ndmin=2))

    values = np.empty((len(body), width - n_labels))
    labels = []
    for row, (n, line) in zip(values, body, strict=True):
        cells = _cells(line, separator)
        if len(cells) != width:
            raise ScanError(
                f"corrupt or truncated series: line {n} has {len(cells)} values, "
                f"and others have {width}"
            )
        labels.append(cells[:n_labels])
        try:
            row[:] = cells[n_labels:]
        except ValueError:
            row[:] = _untidy_numbers(cells[n_labels:], n, corner=n == body[0][0])
    return Grid(values, (), tuple(map(list, zip(*labels, strict=True))))


def _untidy_numbers(cells: list[str], line: int, corner: bool) -> list[float]:
    """A row with decimal commas or missing values. A header of numbers may start with a title."""
    if any("," in cell for cell in cells) and any("." in cell for cell in cells):
        raise ScanError(f"unreadable series: line {line} has both commas and points in its numbers")
    numbers = [_number(cell) for cell in cells]
    rest = [number for number in numbers[_LABEL_COLUMNS:] if number and not np.isnan(number)]
    titled = corner and bool(rest) and all(number.is_integer() for number in rest)
    for column, number in enumerate(numbers):
        if number is None and not (titled and column < _LABEL_COLUMNS):
            raise ScanError(f"unreadable series: line {line} has the text `{cells[column][:20]}`")
    return [np.nan if number is None else number for number in numbers]


def _header(line: str, separator: str | None, width: int, n_labels: int) -> list[str]:
    """A label for each column of numbers, or nothing if the line is a title or a comment."""
    line = line.strip(" ").removeprefix("#")
    for cells in (_cells(line, separator), _cells(line, separator_of(line))):
        cells = [cell.strip() for cell in cells]
        while len(cells) > width and not cells[-1]:
            cells.pop()
        if 2 * sum(map(bool, cells)) > width - n_labels and 0 <= width - len(cells) <= 2:
            return cells
    return []


def _without_empty_margins(grid: Grid, row: list[str]) -> Grid:
    """Drop the columns that leading or trailing separators make, and line the headers up.

    A column that `row` spells out as `nan` is a region without values.
    """
    width, blank = grid.values.shape[1], np.isnan(grid.values).all(axis=0)
    if blank.all():
        raise ScanError("unreadable series: every value is missing")
    filled = np.flatnonzero(~blank | [bool(cell.strip()) for cell in row])
    headers = []
    for cells in grid.column_labels:
        short = width + len(grid.row_labels) - len(cells)
        # A short header lacks the trailing separator or else, as from R, the corner.
        padded = cells + [""] * min(short, width - 1 - filled[-1])
        headers.append(([""] * width + padded)[-width:])
    used = [*filled, *(i for cells in headers for i, cell in enumerate(cells) if cell)]
    keep = slice(min(used), max(used) + 1)
    if not headers and width - (keep.stop - keep.start) > 2:
        keep = slice(0, width)  # regions without values, not margins
    return Grid(grid.values[:, keep], tuple(cells[keep] for cells in headers), grid.row_labels)


def _lift_numeric_header(grid: Grid, codes: set[int]) -> Grid:
    if len(grid.values) < 2 or not _starts_with_labels(grid.values, codes):
        return grid
    labels = ["" if np.isnan(number) else f"{number:.10g}" for number in grid.values[0]]
    return Grid(
        grid.values[1:],
        (*grid.column_labels, labels),
        tuple(cells[1:] for cells in grid.row_labels),
    )


def _starts_with_labels(values: np.ndarray, codes: set[int]) -> bool:
    corner = min(_LABEL_COLUMNS, max(values.shape[1] - 4, 0))
    top, below = values[0, corner:], values[-1, corner:]
    if corner < _LABEL_COLUMNS:
        top = top[~np.isnan(top)]
    if len(top) < 3 or not np.isfinite(top).all() or len(np.unique(top)) < len(top):
        return False
    steps = np.diff(top)
    if steps[0] > 0 and np.ptp(steps) < 1e-3 * steps[0]:
        return True  # a count of volumes, or times
    if (top % 1).any():
        return False
    return bool((below[np.isfinite(below)] % 1).any() or np.isin(top, list(codes)).mean() > 0.5)
