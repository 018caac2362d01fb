"""Reading the CSV file in which another engine has logged a game's observations and controls."""

import csv
import io
import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from sims.controls import Control, Kind
from sims.errors import UserError, notice, suggestion
from sims.game import RealTimeGame
from sims.observations import Field
from sims.userfiles import read_text

_SEPARATORS, _HEADER_WITHIN = ",;\t|", 50  # rows
_SEATS = (("first", "a", "p1", "player1", "seat0", "0"), ("second", "b", "p2", "player2", "seat1", "1"))
_COUNTERS = {"step": "step", "frame": "step", "tick": "step", "match": "match", "episode": "match", "seed": "seed"}
_TRUTHS = {"true": 1.0, "yes": 1.0, "on": 1.0, "y": 1.0, "false": 0.0, "no": 0.0, "off": 0.0, "n": 0.0}
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,]\d{3})+")  # Its marks may stand between thousands.

Key = tuple[int, int]  # a seat, and a position among its observations or its controls


class Number(NamedTuple):
    value: float
    decimals: int  # as written
    line: int


class Row(NamedTuple):
    """One step: what the seats saw before it, and what they then did."""

    line: int
    counters: dict[str, str]
    seen: dict[Key, Number]
    pressed: dict[Key, Number]


class _Column(NamedTuple):
    seat: int
    position: int
    field: Field | Control


def read_log(path: Path, game: RealTimeGame) -> list[list[Row]]:
    """Return the steps of each match."""
    text = read_text(path, "trace")
    by_seat = [_columns(game, seat) for seat in (0, 1)]
    prefixed = {
        key: column
        for seat, columns in enumerate(by_seat)
        for name, column in columns.items()
        for word in _SEATS[seat]
        for key in (f"{word}.{name}", *[f"{name}.{word}"] * (not word.isdigit()))
    }
    known = prefixed | by_seat[1] | by_seat[0]
    titles, rows = _table(text, known)
    if not titles:
        raise UserError(f"'{path}' names no observation or control of {game.name}. {_expected(game)}")
    header = [_key(title) for title in titles]
    if twice := next((title for title, key in zip(titles, header, strict=True) if key and header.count(key) > 1), None):
        raise UserError(f"'{path}' has two columns named '{twice}'. Begin each with its seat, as first.{twice}.")
    if ignored := [t for t, key in zip(titles, header, strict=True) if key and key not in (*known, *_COUNTERS, "seat")]:
        notice(f"These columns of '{path}' are no observation or control, and are left out: {', '.join(ignored[:20])}.")
    mark = _decimal_mark(cell for _, cells in rows for key, cell in zip(header, cells, strict=False) if key in known)
    steps: list[Row] = []
    seats_read: set[int] = set()
    for line, cells in rows:
        if len(cells) > len(header) and any(cells[len(header) :]):
            raise UserError(f"{path}, line {line} has more cells than the header. Is a comma also its decimal mark?")
        named = {key: cell for key, cell in zip(header, cells, strict=False) if cell}
        counters = {_COUNTERS[key]: cell for key, cell in named.items() if key in _COUNTERS and key not in known}
        seat = _seat(named.get("seat", ""), path, line) if "seat" in header and "seat" not in known else None
        if seat is None or seat in seats_read or not steps or counters != steps[-1].counters:
            steps.append(Row(line, counters, {}, {}))
            seats_read = set()
        seats_read.add(seat or 0)
        for key, cell in named.items():
            if column := (known if seat is None else by_seat[seat]).get(key):
                try:
                    number = _number(cell, column.field, mark, line)
                except ValueError:
                    wanted = _wanted(column.field)
                    raise UserError(f"{path}, line {line}: '{cell:.40}' in column {key} is not {wanted}.") from None
                (steps[-1].pressed if isinstance(column.field, Control) else steps[-1].seen)[column[:2]] = number
    if not any(row.seen for row in steps):
        raise UserError(f"'{path}' has no observation to compare. {_expected(game)}")
    return _matches(steps, path)


def _expected(game: RealTimeGame) -> str:
    names = f"first.{game.observations[0].names[0]}, second.{game.controls[1].names[0]}"
    return f"It needs a header with columns such as {names}, and then a row for each step."


def _wanted(field: Field | Control) -> str:
    if field.members:
        return f"one of {', '.join(member.name for member in field.members[:12])}"
    return "true, false, 0 or 1" if isinstance(field, Control) and field.kind is Kind.BUTTON else "a finite number"


def _key(title: str) -> str:
    """Return 'first.rays.3' for 'First rays[3]' or 'first_rays_3'."""
    return ".".join(re.findall(r"[^\W_]+", title.casefold()))


def _columns(game: RealTimeGame, seat: int) -> dict[str, _Column]:
    """Return a seat's fields by name. Where a control has the name of an observation, that one is `obs.name`."""
    seen = {_key(field.name): _Column(seat, at, field) for at, field in enumerate(game.observations[seat].fields)}
    pressed = {_key(field.name): _Column(seat, at, field) for at, field in enumerate(game.controls[seat].fields)}
    return {f"obs.{key}": column for key, column in seen.items()} | seen | pressed


def _table(text: str, known: dict[str, _Column]) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """Return the header, which is the row with the most known names, and the rows below it with their lines."""
    best: tuple[int, list[str], list[tuple[int, list[str]]]] = 0, [], []
    for separator in _SEPARATORS:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            rows = [
                (reader.line_num, [cell.strip() for cell in cells]) for cells in reader if any(map(str.strip, cells))
            ]
        except csv.Error:
            continue
        for at, (_, cells) in enumerate(rows[:_HEADER_WITHIN]):
            if (count := sum(_key(cell) in known for cell in cells)) > best[0]:
                best = count, cells, rows[at + 1 :]
    _, header, rows = best
    # A row with a single cell is a remark, and a log that was appended to repeats its header.
    return header, [row for row in rows if row[1] != header and any(row[1][1:]) and not row[1][0].startswith("#")]


def _decimal_mark(cells: Iterable[str]) -> str:
    marked = [(cell, found[-1]) for cell in cells if (found := re.findall(r"[.,](?=\d)", cell))]
    return next((mark for cell, mark in marked if not _GROUPED.fullmatch(cell)), marked[0][1] if marked else ".")


def _number(cell: str, field: Field | Control, mark: str, line: int) -> Number:
    names = {member.name.casefold(): at for at, member in enumerate(field.members)}
    if (name := cell.casefold().rpartition(".")[2]) in names or name in _TRUTHS:
        return Number(names[name] if name in names else _TRUTHS[name], 0, line)
    text = re.sub(r"\s", "", cell).replace("\N{MINUS SIGN}", "-")
    text = re.sub(rf"(?<=\d)(?![{mark}])[.,'\u2019_](?=\d{{3}}(?!\d))", "", text).replace(mark, ".")
    value, digits = float(text), re.search(r"\.(\d*)|$", text)
    if not math.isfinite(value):
        raise ValueError(cell)
    if isinstance(field, Control):
        if field.kind is Kind.BUTTON and value not in (0, 1):
            raise ValueError(cell)
        value = field.number(value)
    return Number(value, len(digits[1] or "") if digits and "e" not in text.lower() else 9, line)


def _seat(cell: str, path: Path, line: int) -> int:
    for seat, words in enumerate(_SEATS):
        if _key(re.sub(r"[.,]0+$", "", cell)) in words:
            return seat
    raise UserError(f"{path}, line {line}: '{cell:.40}' is no seat. {suggestion(cell, ['0', '1', 'first', 'second'])}")


def whole_number(row: Row, counter: str, path: Path) -> int | None:
    """Return a row's step or seed, if it has one."""
    if counter not in row.counters:
        return None
    if not (found := re.fullmatch(r"\+?(\d{1,3}(?:\D\d{3})+|\d+)(?:[.,]0+)?", row.counters[counter])):
        raise UserError(
            f"{path}, line {row.line}: the {counter} must be a whole number, not '{row.counters[counter]}'."
        )
    return int(re.sub(r"\D", "", found[1]))


def _matches(steps: list[Row], path: Path) -> list[list[Row]]:
    """A match begins where `match` or `seed` changes, or where `step` goes back to its first value."""
    matches = [steps[:1]]
    for row in steps[1:]:
        first, step = whole_number(matches[-1][0], "step", path), whole_number(row, "step", path)
        begun = matches[-1][0].counters
        if any(row.counters.get(key, begun.get(key)) != begun.get(key) for key in ("match", "seed")):
            matches.append([row])
        elif first is None or step is None or step == first + len(matches[-1]):
            matches[-1].append(row)
        elif step <= first:
            matches.append([row])
        else:
            raise UserError(
                f"{path}, line {row.line}: step {step} follows step {first + len(matches[-1]) - 1}. "
                "Log every step, once and in order."
            )
    return matches
