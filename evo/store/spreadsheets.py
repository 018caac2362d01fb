"""CSV files that are safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Mapping, Sequence

_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d*)?")


def encode_csv(rows: Sequence[Mapping[str, object]], first_columns: Sequence[str] = ()) -> bytes:
    """Return a column for each key of any row. Text that a spreadsheet would run gets an apostrophe in front."""
    columns = dict.fromkeys([*first_columns, *(column for row in rows for column in row)])
    lines: list[Sequence[object]] = [list(columns), *([row.get(column) for column in columns] for row in rows)]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, line) for line in lines)
    return text.getvalue().encode(errors="replace")


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = value.replace("\r", "\n")  # Not every Python quotes a lone carriage return, which would start a row.
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
