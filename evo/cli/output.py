"""Printing results on standard output."""

import dataclasses
import json
import sys
from collections.abc import Iterable, Sequence
from typing import TextIO

# `dispatch` sends everything else that is printed, such as a bot's `print`, to standard error when --json is given.
results_stream: list[TextIO] = []


def print_json(document: object) -> None:
    def plain(value: object) -> object:
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return dataclasses.asdict(value)
        return value.tolist() if hasattr(value, "tolist") else str(value)

    print(json.dumps(document, default=plain, indent=2), file=results_stream[-1] if results_stream else sys.stdout)


def print_table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Print the first column flush left, and the others flush right."""
    from rich.cells import cell_len

    lines = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(cell_len(line[column]) for line in lines) for column in range(len(header))]
    for line in lines:
        pads = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = [line[0] + pads[0], *(pad + cell for pad, cell in zip(pads[1:], line[1:], strict=True))]
        print("  ".join(cells).rstrip())
