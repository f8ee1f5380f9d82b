"""The one set of rules for text tables: encoding, separator, missing values, decimal commas."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import simdjson
from charset_normalizer import from_bytes

MISSING = frozenset({"", "n/a", "na", "n.a.", "nan", "#n/a", "<na>", "null", "-", "--", ".", "?"})
TOP_ROWS = 30  # enough to find the header and the separator in

# The likeliest first. The library's own ranking goes by how the text looks, and takes a lone accent
# or minus sign in a short file for another encoding's.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252", "utf_16_le"]
_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+([eE][+-]?\d+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def read_text(path: Path) -> str:
    """A file's text, with plain line ends. Raises `UnicodeError` if it is not text."""
    matches = from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=np.inf)
    ranked = sorted(matches, key=lambda match: _ENCODINGS.index(match.encoding))
    if (text := next((str(m) for m in ranked if "\0" not in str(m)), None)) is None:
        raise UnicodeError(f"{path} is not text")
    return io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)


def split(line: str, separator: str) -> list[str]:
    """A line's cells, stripped. A separator that is a space stands for any white space."""
    if '"' not in line:
        return line.split() if separator == " " else list(map(str.strip, line.split(separator)))
    reader = csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True)
    try:
        return list(map(str.strip, next(reader)))
    except csv.Error:  # a quote that is left open makes one enormous cell
        return [line]


def find_separator(lines: list[str], is_header: Callable[[list[str]], bool] | None = None) -> str:
    """The mark that splits most lines: best into a header, else numbers, else rows of one width."""

    def fit(mark: str) -> tuple[bool, bool, bool, int]:
        rows = [cells for line in lines if len(cells := split(line[: 2**16], mark)) > 1]
        has_header = bool(is_header and any(map(is_header, rows)))
        evenness = max(Counter(map(len, rows)).values(), default=0)
        # Spaces split any text, so they come last.
        return has_header, any(map(mostly_numbers, rows[-2:])), mark != " ", evenness

    marks = [mark for mark in "\t;,| " if 2 * sum(mark in line for line in lines) >= len(lines)]
    return max(marks, key=fit) if len(marks) > 1 else (marks or ["\t"])[0]


def mostly_numbers(cells: list[str]) -> bool:
    """Judged by the first few cells that are filled. A missing value counts as a number."""
    sample = list(islice(filter(None, cells), 16))
    return 2 * sum(_number(cell.replace(",", ".")) is not None for cell in sample) > len(sample)


def plain_numbers(lines: list[str], separator: str) -> np.ndarray:
    """Even rows of nothing but numbers, as programs write them. Any others raise `ValueError`."""
    if separator == " " or not all(line.endswith(separator) for line in lines):
        return _parsed(lines, separator)
    values = _parsed([line[:-1] for line in lines], separator)
    return np.pad(values, [(0, 0), (0, 1)], constant_values=np.nan)


def _parsed(lines: list[str], separator: str) -> np.ndarray:
    # Most such rows are all but JSON, whose parser is as exact as NumPy's and twice as fast.
    text = "".join(lines)
    if not any(mark in text for mark in {",", "[", "]"} - {separator}):
        to_commas = bytes.maketrans(separator.encode(), b",")
        as_json = f"[[{'],['.join(lines)}]]".encode().translate(to_commas)
        with suppress(ValueError, TypeError, RuntimeError):
            rows: Any = simdjson.Parser().parse(as_json)
            [width] = set(map(len, rows))
            return np.frombuffer(rows.as_buffer(of_type="d")).reshape(len(lines), width)
    return np.loadtxt(lines, comments=None, delimiter=separator.strip(" ") or None, ndmin=2)


def to_floats(cells: np.ndarray, thousands: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Read text as floats, with NaN where it is missing, and mark the cells that are neither.

    Commas are decimal marks if no cell has a decimal point. Where the numbers may have
    `thousands` marks, commas that could all be such marks are left unread.
    """
    try:
        return cells.astype(float), np.zeros(cells.shape, bool)
    except ValueError:
        codes, texts = pd.factorize(cells.ravel())
    commas = filter(_DECIMAL_COMMA.fullmatch, texts)
    decimal_comma = not (thousands and all(map(_THOUSANDS.fullmatch, commas))) and not any(
        "." in text and text not in MISSING and _number(text) is not None for text in texts
    )
    numbers = [_number(text.replace(",", ".") if decimal_comma else text) for text in texts]
    unread = np.array([number is None for number in numbers])
    return np.array(numbers, float)[codes].reshape(cells.shape), unread[codes].reshape(cells.shape)


def _number(text: str) -> float | None:
    try:
        return float(text.replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-"))
    except ValueError:
        return np.nan if text.casefold() in MISSING else None
