"""Delimited text: the series and matrices of ABIDE, DPABI, XCP-D, HALFpipe, C-PAC and others.

Unlike a table, such a file may have no header, or one that is a comment or is made of numbers.
"""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from neuroshoal.atlas.atlas import Atlas
from neuroshoal.connectome.grid import LABEL_COLUMNS, MAX_SIDE, Grid, lift_labels, require_size
from neuroshoal.connectome.placement import region_numbers
from neuroshoal.delimited import (
    TOP_ROWS,
    find_separator,
    mostly_numbers,
    plain_numbers,
    read_text,
    split,
    to_floats,
)
from neuroshoal.errors import ScanError

_COMMENT = re.compile(r"\s*#(?!N/A|[A-Z/0]+[!?])")  # not a spreadsheet's error cell


def read_grid(path: Path, atlas: Atlas) -> Grid:
    return lift_labels(parse_grid(path), set(region_numbers(atlas)))


def parse_grid(path: Path) -> Grid:
    """The file's numbers, with the labels that are text."""
    try:
        pieces = read_text(path).split("\n", MAX_SIDE)
    except UnicodeError as error:
        raise ScanError("unreadable series", f"{path.name} is in no known format") from error
    require_size(len(pieces), 1)
    lines = {n: line for n, line in enumerate(pieces, 1) if line.strip(' \t,;"')}
    uncommented = {n: line for n, line in lines.items() if not _COMMENT.match(line)}
    separator = find_separator(list(uncommented.values())[-TOP_ROWS:])
    longest = max(lines.values(), key=len, default="")
    require_size(len(lines), len(longest.split(separator.strip(" ") or None, MAX_SIDE)))

    def is_data(n: int) -> bool:
        return mostly_numbers(split(lines[n], separator))

    if (first := next(filter(is_data, uncommented), None)) is None:
        raise ScanError("unreadable series", "it holds no numbers, or no line is a row of numbers")
    last = next(filter(is_data, reversed(uncommented)))  # a remark may follow it
    grid = _numbers({n: line for n, line in uncommented.items() if first <= n <= last}, separator)
    above = [line for n, line in lines.items() if n < first][-TOP_ROWS:]
    headers = [cells for line in above if (cells := _header(line, separator, grid))]
    row = split(lines[last], separator)[len(grid.row_labels) :]
    return _with_headers(grid, headers, row)


def _numbers(body: dict[int, str], separator: str) -> Grid:
    """The values of the numbered lines, with any columns of text before them as labels."""
    numbers, lines = list(body), list(body.values())
    has_margin = all(line.endswith(separator) for line in lines[1:])
    if has_margin and lines[0].count(separator) < lines[-1].count(separator):
        lines[0] += separator  # a header of codes may lack it
    with suppress(ValueError):
        return Grid(plain_numbers(lines, separator))

    rows = [split(line, separator) for line in lines]
    width = len(rows[len(rows) // 2])
    for n, row in zip(numbers, rows, strict=True):
        if len(row) != width:
            uneven = f"line {n} has {len(row)} values, and others have {width}"
            raise ScanError("corrupt or truncated series", uneven)
    cells = np.array(rows, object)
    if all(map(_is_label, filter(None, cells[:, -1]))):  # a column of notes
        cells[:, -1] = ""
    is_text = [all(map(_is_label, pair)) for pair in cells[[len(rows) // 2, -1], :LABEL_COLUMNS].T]
    labels, cells = np.hsplit(cells, [np.flatnonzero(is_text).max(initial=-1) + 1])
    values, unread = to_floats(cells)
    if not np.nansum(np.abs(np.modf(values[0])[0])):  # a header of codes may start with a title
        unread[0, :LABEL_COLUMNS] = False
    for row, column in np.argwhere(unread)[:1]:
        text = cells[row, column][:20]
        raise ScanError("unreadable series", f"line {numbers[row]} has the text `{text}`")
    return Grid(values, (), tuple(labels.T.tolist()))


def _is_label(cell: str) -> bool:
    """Text, but not a number with its unit."""
    return bool(cell) and not mostly_numbers([cell]) and not re.match(r"-?\d+[.,]\d+\s", cell)


def _header(line: str, separator: str, grid: Grid) -> list[str]:
    """A label for each column of the grid, or nothing if the line is a title or a comment."""
    line, n_values = line.strip(" ").removeprefix("#"), grid.values.shape[1]
    width = len(grid.row_labels) + n_values
    for mark in dict.fromkeys([separator, find_separator([line])]):
        cells = split(line, mark)
        while len(cells) > width and not cells[-1]:
            cells.pop()
        if 2 * sum(map(bool, cells)) > n_values and 0 <= width - len(cells) <= 2:
            return cells
    return []


def _with_headers(grid: Grid, headers: list[list[str]], row: list[str]) -> Grid:
    """Line the headers up, and drop the columns that leading or trailing separators make.

    A column that `row` spells out as `nan` is a region without values.
    """
    width, blank = grid.values.shape[1], np.isnan(grid.values).all(axis=0)
    if blank.all():
        raise ScanError("unreadable series", "every value is missing")
    filled = sorted({*np.flatnonzero(~blank).tolist(), *(i for i, cell in enumerate(row) if cell)})
    for cells in headers:
        short = width + len(grid.row_labels) - len(cells)
        # A short header lacks the trailing separator or else, as from R, the corner.
        cells[:] = ([""] * width + cells + [""] * min(short, width - 1 - filled[-1]))[-width:]
    used = [*filled, *(i for cells in headers for i, cell in enumerate(cells) if cell)]
    keep = slice(min(used), max(used) + 1)
    if not headers and width - (keep.stop - keep.start) > 2:
        keep = slice(0, width)  # regions without values, not margins
    return Grid(grid.values[:, keep], tuple(cells[keep] for cells in headers), grid.row_labels)
