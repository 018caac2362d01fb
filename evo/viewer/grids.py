"""An observed array as text, in rows and columns."""

import itertools
from collections.abc import Sequence

import numpy as np

_MARKS = "XOABCDEFGH"
_MOST_LEADING_PLANES = 4
_GAP = "   "  # between two grids


def grid_text(name: str, now: np.ndarray, before: np.ndarray, width: int) -> str:
    """Return an array of two or three axes as a grid. Brackets show the cells that differ from `before`.

    Planes of 0 and 1 share a grid, with a mark for each, unless two of them meet in a cell.
    """
    planes, changed = _planes(now), _planes(now != before)
    is_binary = bool(np.isin(planes, (0, 1)).all())
    if is_binary and len(planes) <= len(_MARKS) and planes.sum(axis=0).max() <= 1:
        cells = np.where(planes.any(axis=0), np.array(list(_MARKS))[planes.argmax(axis=0)], ".")
        legend = ", ".join(f"{mark} is plane {at}" for at, mark in enumerate(_MARKS[: len(planes)]))
        return "\n".join(
            [f"{name}: {legend}" if len(planes) > 1 else f"{name}:", *_lines(cells, np.asarray(changed.any(axis=0)))]
        )
    texts = np.where(planes, _MARKS[0], ".") if is_binary else np.char.mod("%.3g", planes)
    if len(planes) == 1:
        return "\n".join([f"{name}:", *_lines(texts[0], changed[0])])
    shown = np.flatnonzero((changed | (planes != 0)).any(axis=(1, 2))).tolist()
    grids = [[f"plane {at}", *_lines(texts[at], changed[at])] for at in shown]
    return "\n".join([f"{name}:" + " the other planes are 0" * (len(shown) < len(planes)), *_tiled(grids, width)])


def _planes(array: np.ndarray) -> np.ndarray:
    """Return it as (planes, rows, columns). A space does not say which axis is which, and planes mostly come last."""
    if array.ndim == 2:
        return array[None]
    are_first = len(array) <= _MOST_LEADING_PLANES and len(array) < min(array.shape[1:])
    return array if are_first else np.moveaxis(array, 2, 0)


def _lines(cells: np.ndarray, changed: np.ndarray) -> list[str]:
    """Return the rows, under the numbers of the columns."""
    columns = [str(column) for column in range(cells.shape[1])]
    size = max(map(len, [*columns, *cells.flat]))
    return ["".join(f" {column:>{size}} " for column in columns)] + [
        "".join(f"[{cell:>{size}}]" if is_new else f" {cell:>{size}} " for cell, is_new in zip(*row, strict=True))
        for row in zip(cells.tolist(), changed.tolist(), strict=True)
    ]


def _tiled(grids: Sequence[Sequence[str]], width: int) -> list[str]:
    """Return the lines of the grids, with as many side by side as fit."""
    each = max(map(len, itertools.chain(*grids)), default=0)
    across = max(1, (width + len(_GAP)) // (each + len(_GAP)))
    return [
        _GAP.join(line.ljust(each) for line in lines)
        for first in range(0, len(grids), across)
        for lines in zip(*grids[first : first + across], strict=True)
    ]
