"""`check --trace`: plays the controls that another engine logged, and compares the observations."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from evo.authoring.findings import Checkup, Difference, Finding, finding_from_error
from evo.progress import Progress
from evo.store.logs import Key, Row, read_log, whole_number
from sims.contract import SEAT_NAMES
from sims.errors import UserError, notice
from sims.game import Game, RealTimeGame
from sims.outside.game import OutsideGame
from sims.python_match import PythonMatch
from sims.user_code import guard

TOLERANCE = 1e-3
_FEWEST_DECIMALS = 2  # A column such as 0, 0.5, 1 is taken to be exact, and not coarsely rounded.

Pressed = list[list[float]]  # each seat's controls
Play = Iterator[Sequence[Sequence[float]]]  # each seat's observation, at the start and after each step


class _Mismatch(NamedTuple):
    agreed: int  # steps
    line: int
    difference: Difference
    message: str


def check_trace(game: Game, path: Path, checkup: Checkup, seed: int, tolerance: float) -> None:
    """Fill in the checkup. Raises UserError for a file that cannot be read."""
    if not isinstance(game, RealTimeGame) or isinstance(game, OutsideGame):
        raise UserError(f"--trace is for a real-time game whose rules are in Python, and {game.name} is none.")
    if not 0 <= tolerance < math.inf:
        raise UserError(f"The tolerance must be a number from 0 up, not {tolerance}.")
    matches = read_log(path, game)
    plays = [(_seed(rows[0], path, seed), _controls(game, rows, path), rows) for rows in matches]
    decimals: dict[Key, int] = {}
    for key, number in (item for rows in matches for row in rows for item in row.seen.items()):
        decimals[key] = max(decimals.get(key, _FEWEST_DECIMALS), number.decimals)
    seats = {seat for seat, _ in decimals}
    names = [(key, name) for seat in seats for key, name in _names(game.observations[seat].names, seat)]
    if missing := [name for key, name in names if key not in decimals]:
        notice(f"'{path}' has no column for these, so they are not compared: {', '.join(missing[:20])}.")
    slack = {key: tolerance + 0.5 * 10.0**-count for key, count in decimals.items()}
    checkup.traced_steps, total, in_doubles = 0, sum(map(len, matches)), replace(game, float32=False)
    try:
        with Progress("Comparing") as progress:
            for start, controls, rows in plays:
                progress.update(checkup.traced_steps / total)
                found = _compare(game, rows, _played(game, start, controls), slack, tolerance)
                # An engine that computes in doubles drifts away from float32, so rounding alone is not held against it.
                if found and game.float32:
                    with contextlib.suppress(UserError):
                        other = _compare(game, rows, _played(in_doubles, start, controls), slack, tolerance)
                        found = other and max(found, other, key=lambda each: each.agreed)
                checkup.traced_steps += found.agreed if found else len(rows)
                if found:
                    hint = f" The match began with `start` and seed {start}." * (found.agreed == 0)
                    checkup.difference = found.difference
                    checkup.findings.append(Finding("trace", "error", str(path), found.line, found.message + hint))
                    return
    except UserError as error:
        checkup.findings.append(finding_from_error(error, game))


def _names(names: Sequence[str], seat: int) -> list[tuple[Key, str]]:
    return [((seat, at), f"{SEAT_NAMES[seat]}.{name}") for at, name in enumerate(names)]


def _seed(row: Row, path: Path, default: int) -> int:
    seed = whole_number(row, "seed", path)
    if not 0 <= (seed := default if seed is None else seed) < 2**31:
        raise UserError(f"{path}, line {row.line}: a match's seed must be from 0 to {2**31 - 1}, not {seed}.")
    return seed


def _controls(game: Game, rows: list[Row], path: Path) -> list[Pressed]:
    """Nothing follows from the last row's controls, so it may have none."""
    names = [_names(own.names, seat) for seat, own in enumerate(game.controls)]
    for row in rows[:-1]:
        if missing := [name for own in names for key, name in own if key not in row.pressed]:
            raise UserError(f"{path}, line {row.line} has no value for {', '.join(missing)}. Log both seats' controls.")
    return [[[row.pressed[key].value for key, _ in own] for own in names] for row in rows[:-1]]


def _played(game: Game, seed: int, controls: list[Pressed]) -> Play:
    match = PythonMatch(game)
    with guard():
        match.begin(seed)
    yield match.numbers
    for pressed in controls:
        if match.outcome:
            return
        with guard():
            match.step(*(game.allowed(pressed[seat], match.numbers[seat], seat) for seat in (0, 1)))
        yield match.numbers


def _compare(game: Game, rows: list[Row], play: Play, slack: dict[Key, float], share: float) -> _Mismatch | None:
    for index, row in enumerate(rows):
        step = int(row.counters["step"]) if row.counters.get("step", "").isdecimal() else index
        if (seen := next(play, None)) is None:
            message = f"The log goes on to step {step}, but in Python the match was over one step earlier."
            return _Mismatch(index, row.line, Difference(step, None, "outcome", 0, 1), message)
        wrong = [
            (seat, game.observations[seat].fields[at], number, float(seen[seat][at]))
            for (seat, at), number in sorted(row.seen.items())
            if not abs(number.value - seen[seat][at]) <= slack[seat, at] + share * abs(seen[seat][at])
        ]
        if wrong:
            seat, field, logged, computed = wrong[0]
            others = ", ".join(f"{SEAT_NAMES[seat]}.{field.name}" for seat, field, *_ in wrong[1:9])
            message = (
                f"At step {step}, {SEAT_NAMES[seat]}.{field.name} is {logged.value:.7g} in the log, and "
                f"{computed:.7g} in Python.{f' These differ too: {others}.' * bool(others)}"
            )
            return _Mismatch(index, logged.line, Difference(step, seat, field.name, logged.value, computed), message)
    return None
