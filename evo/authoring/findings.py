"""What `check` reports, and how it finds the user's line for it."""

import ast
import contextlib
import linecache
import random
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

from evo.jit.failures import is_users
from sims import generators
from sims.board import WrongAnswer
from sims.errors import UserError, code_of
from sims.float32 import records
from sims.float32.parsing import parse
from sims.game import Game
from sims.user_code import FAILURES

# What an engine's message says -> the kind of finding.
_KINDS = (
    ("did not end within|has no legal move", "endless"),
    ("is not deterministic", "determinism"),
    ("not finite|a finite number", "nan"),
    ("got .*from `|It must return", "contract"),
)


class SourceLine(NamedTuple):
    file: str
    line: int


@dataclass(frozen=True)
class Finding:
    kind: str  # such as "nan"; docs/game-reference.md lists them
    severity: str  # an "error" makes training fail or mislead; a "warning" makes it slow
    file: str
    line: int
    message: str


@dataclass(frozen=True)
class Difference:
    """Where an engine's log and the Python rules first differ."""

    step: int
    seat: int | None  # None for the outcome
    field: str
    logged: float
    computed: float


@dataclass
class Checkup:
    game: str
    findings: list[Finding] = field(default_factory=list)
    steps_per_second: float | None = None  # on one core; None if an error ended the check before it was measured
    simd: bool | None = None  # for a game that asks for float32: whether its step runs in SIMD lanes
    engine: str | None = None  # "lanes", "compiled" (ordinary Python as machine code) or "python"
    traced_steps: int | None = None  # with a trace: how many of its steps the rules reproduce
    difference: Difference | None = None  # and what comes after those

    @property
    def ok(self) -> bool:
        return not any(finding.severity == "error" for finding in self.findings)


class Broken(Exception):
    """An error after which the game cannot be played any further."""

    def __init__(self, kind: str, place: SourceLine, message: str):
        self.finding = Finding(kind, "error", *place, message)


def place_of(function: object) -> SourceLine:
    """Return where a function begins."""
    code = code_of(function)
    return SourceLine(code.co_filename, code.co_firstlineno) if code else SourceLine("", 0)


def place_of_role(game: Game, role: str) -> SourceLine:
    """Return where one of a game's functions begins, or where the game is defined if evoduel wrote that function."""
    place = place_of(getattr(game, role, None))
    return place if place.file and is_users(place.file) else place_of_setting(game, role)


def place_of_error(error: BaseException | None) -> SourceLine | None:
    """Return the deepest line of the user's in a traceback."""
    frames = [
        frame for frame in traceback.extract_tb(getattr(error, "__traceback__", None)) if is_users(frame.filename)
    ]
    return SourceLine(frames[-1].filename, frames[-1].lineno or 1) if frames else None


def place_of_setting(game: Game, keyword: str) -> SourceLine:
    """Return the line that has `keyword=` in the game's definition, or else the definition's first."""
    start = place_of(getattr(game, "start", None))
    for file in filter(is_users, (*map(str, game.files), start.file)):
        for node in ast.walk(parse("".join(linecache.getlines(file)))):
            if isinstance(node, ast.Call) and "outcome" in (lines := {k.arg: k.lineno for k in node.keywords}):
                return SourceLine(file, lines.get(keyword, node.lineno))
    return SourceLine(str(game.files[0]), 1) if game.files else start


def finding_from_error(error: UserError, game: Game) -> Finding:
    """Return what an engine has raised as a finding, with its place apart from its text."""
    text = str(error).partition(" `evoduel check`")[0]
    kind = next((kind for pattern, kind in _KINDS if re.search(pattern, text.partition("\n")[0])), "raises")
    role = "outcome" if kind == "endless" else next(iter(re.findall(r"(?:from|in) `(\w+)`", text)), "name")
    place = (place_of_error(error.__cause__) if kind == "raises" else None) or place_of_role(game, role)
    for file in dict.fromkeys((place.file, *map(str, game.files))):
        spelled = rf"{re.escape(file)}, line (\d+)"
        if placed := re.search(spelled, text):
            place, text = SourceLine(file, int(placed[1])), re.sub(rf" \({spelled}\)|{spelled}: ", "", text)
    return Finding(kind, "error", *place, text)


@contextlib.contextmanager
def as_finding(function: object, when: str) -> Iterator[None]:
    """Turn an exception inside this into Broken, at its deepest line in the user's code."""
    try:
        yield
    except (Broken, WrongAnswer):
        raise
    except FAILURES as error:
        place = place_of_error(error) or place_of(function)
        raise Broken("raises", place, f"{type(error).__name__}: {error} ({when}).") from error


def last_line(call: Callable[[], object]) -> SourceLine | None:
    """Return the last line of the user's that a call runs."""
    return next(reversed(_lines_run(call, lambda frame, returned: True)), None)


def first_line_making(number: str, call: Callable[[], object]) -> SourceLine | None:
    """Return the user's line after which a call first holds this number, "nan" or "inf"."""

    def holds(frame: FrameType, returned: object) -> bool:
        values = records.flatten((*frame.f_locals.values(), returned)).values()
        return any(isinstance(value, float | np.floating) and repr(abs(float(value))) == number for value in values)

    return next(iter(_lines_run(call, holds)), None)


def first_line_drawing(game: Game, call: Callable[[], object]) -> SourceLine | None:
    """Return the user's first line that draws a random number in a call, if there is one."""

    def states() -> object:
        numpy = np.random.get_state(legacy=False)["state"]
        own = [repr(generators.state_of(each)) for each in game.generators()]
        return random.getstate(), numpy["key"].tobytes(), numpy["pos"], own

    before = states()
    call()
    if (after := states()) == before:
        return None
    return next(iter(_lines_run(call, lambda frame, returned: states() != after)), None)


def _lines_run(call: Callable[[], object], is_wanted: Callable[[FrameType, object], bool]) -> list[SourceLine]:
    """Return the user's lines that a call runs, and after which `is_wanted(frame, returned value)` holds."""
    places: list[SourceLine] = []
    lines: dict[FrameType | None, int] = {}

    def trace(frame: FrameType, event: str, returned: object) -> Any:
        if not is_users(frame.f_code.co_filename):
            return None
        # A line's effect shows at the event after it. An argument was made by the caller's line.
        maker = frame.f_back if event == "call" else frame
        if maker and maker in lines and is_wanted(frame, returned):
            places.append(SourceLine(maker.f_code.co_filename, lines[maker]))
        lines[frame] = frame.f_lineno
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        with contextlib.suppress(UserError):
            call()
    finally:
        sys.settrace(before)
    return places
