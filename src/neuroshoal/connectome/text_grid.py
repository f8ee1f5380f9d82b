"""A grid of numbers from text, with the labels along its top and side.

Series are read here and not by `neuroshoal.tables`, because they may have no header, a header
that is a comment or is made of numbers, and labels down the side.
"""

import csv
import re
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from neuroshoal.atlas.volumes import MAX_VOLUMES
from neuroshoal.errors import ScanError

MAX_SIDE = MAX_VOLUMES + 100
MAX_CELLS = 10_000_000
_LABEL_COLUMNS = 2  # 3dROIstats writes File and Sub-brick
_MISSING = {"", "n/a", "na", "nan", "#n/a", "null", "none"}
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
    """Read delimited text. A line of numbers that counts up, or holds `codes`, is one of labels."""
    require_size(max(text.count("\n"), text.count("\r")), 1)
    text = text.replace("\N{MINUS SIGN}", "-").replace("\N{NO-BREAK SPACE}", " ")
    lines = [(n, line) for n, line in enumerate(text.splitlines(), 1) if line.strip(' \t,;"')]
    while lines and not _has_numbers(lines[-1][1]):
        lines.pop()
    if not lines:
        raise ScanError("unreadable series: it holds no numbers")
    separator = separator_of(lines[-1][1] if len(lines) < 5 else lines[-2][1])
    longest = max((line for _, line in lines), key=len)
    require_size(len(lines), len(longest.split(separator, MAX_SIDE)))

    top = list(takewhile(lambda item: not _is_data(item[1], separator), lines))
    body = [(n, line) for n, line in lines[len(top) :] if not line.lstrip().startswith("#")]
    if not body:
        raise ScanError("unreadable series: no line is a row of numbers")
    grid = _numbers(body, separator)
    width = len(grid.row_labels) + grid.values.shape[1]
    headers = [_header(line, separator, width, len(grid.row_labels)) for _, line in top]
    grid = _without_empty_margins(Grid(grid.values, tuple(filter(None, headers)), grid.row_labels))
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
    return next(csv.reader([line], delimiter=separator or " ", skipinitialspace=True))


def _number(cell: str) -> float | None:
    """NaN for a missing value, and None for text."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return np.nan if cell.strip().lower() in _MISSING else None


def _has_numbers(line: str) -> bool:
    """False for a closing remark. A row of missing values still counts as a volume."""
    words = re.split(r'[\s,;|"]+', line[:1000].strip(' \t,;"'))
    numeric = sum(_number(word) is not None for word in words)
    return not line.lstrip().startswith("#") and 2 * numeric >= len(words)


def _is_data(line: str, separator: str | None) -> bool:
    cells = _cells(line, separator)
    filled = [cell for cell in cells[min(_LABEL_COLUMNS, len(cells) - 1) :] if cell.strip()]
    numeric = sum(_number(cell) is not None for cell in filled)
    return _has_numbers(line) and 2 * numeric > len(filled)


def _numbers(body: list[tuple[int, str]], separator: str | None) -> Grid:
    first, last = _cells(body[0][1], separator), _cells(body[-1][1], separator)
    labelled = [i + 1 for i, cell in enumerate(last[:_LABEL_COLUMNS]) if _number(cell) is None]
    n_labels = max(labelled, default=0)
    width = len(_cells(body[len(body) // 2][1], separator))
    if len(first) == width - 1 and separator and not last[-1].strip():
        body[0] = (body[0][0], body[0][1] + separator)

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
    rest = [number for number in numbers[_LABEL_COLUMNS:] if number is not None]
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


def _without_empty_margins(grid: Grid) -> Grid:
    """Drop the columns that leading or trailing separators make, and line the headers up."""
    width = grid.values.shape[1]
    filled = np.flatnonzero(~np.isnan(grid.values).all(axis=0))
    if not filled.size:
        raise ScanError("unreadable series: every value is missing")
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
    if len(grid.values) < 2 or not any(
        _are_labels(grid.values[0, corner:], codes) for corner in range(_LABEL_COLUMNS + 1)
    ):
        return grid
    labels = ["" if np.isnan(number) else f"{number:g}" for number in grid.values[0]]
    return Grid(
        grid.values[1:],
        (*grid.column_labels, labels),
        tuple(cells[1:] for cells in grid.row_labels),
    )


def _are_labels(numbers: np.ndarray, codes: set[int]) -> bool:
    if len(numbers) < 3 or not np.isfinite(numbers).all() or len(set(numbers)) < len(numbers):
        return False
    steps = np.diff(numbers)
    if steps[0] > 0 and np.allclose(steps, steps[0], rtol=1e-3, atol=0):
        return True  # a count of volumes, or times
    whole = (numbers == numbers.round()).all()
    return bool(whole and 2 * sum(number in codes for number in numbers) > len(numbers))
