"""What `check` reports, and how it finds the user's line for it."""

import ast
import contextlib
import enum
import inspect
import linecache
import math
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from evo.jit.failures import is_users
from sims.errors import UserError
from sims.float32 import records
from sims.float32.parsing import parse
from sims.float32.refusals import Obstacle
from sims.game import DRAW, FIRST_WINS, PLAYING, SECOND_WINS, Game


class Place(NamedTuple):
    file: str
    line: int


@dataclass(frozen=True)
class Finding:
    kind: str  # such as "nan"; docs/own-game.md lists them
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
    simd: bool | None = None  # likewise, and None on a board
    engine: str | None = None  # "lanes", "compiled" (one match at a time) or "python"
    traced_steps: int | None = None  # with a trace: how many of its steps the rules reproduce
    difference: Difference | None = None  # and what comes after those

    @property
    def ok(self) -> bool:
        return not any(finding.severity == "error" for finding in self.findings)


class Broken(Exception):
    """An error after which the game cannot be played any further."""

    def __init__(self, kind: str, place: Place, message: str):
        self.finding = Finding(kind, "error", *place, message)


def place_of(function: Any) -> Place:
    """Return where a function begins. It may be a partial, a bound method or a callable object."""
    function = inspect.unwrap(getattr(function, "py_func", getattr(function, "func", function)))
    code = getattr(function, "__code__", None) or getattr(type(function).__call__, "__code__", None)
    return Place(code.co_filename, code.co_firstlineno) if code else Place("", 0)


def place_of_role(game: Game, role: str) -> Place:
    """Return where one of a game's functions begins, or where the game is defined if evoduel wrote that function."""
    place = place_of(getattr(game, role, None))
    return place if place.file and is_users(place.file) else place_of_setting(game, role)


def place_of_error(error: BaseException | None) -> Place | None:
    """Return the deepest line of the user's in a traceback."""
    frames = [
        frame for frame in traceback.extract_tb(getattr(error, "__traceback__", None)) if is_users(frame.filename)
    ]
    return Place(frames[-1].filename, frames[-1].lineno or 1) if frames else None


def place_of_setting(game: Any, keyword: str) -> Place:
    """Return the line that has `keyword=` in the game's definition, or else the definition's first."""
    for file in filter(is_users, (*map(str, game.files), place_of(game.start).file)):
        for node in ast.walk(parse("".join(linecache.getlines(file)))):
            if isinstance(node, ast.Call) and "outcome" in (lines := {k.arg: k.lineno for k in node.keywords}):
                return Place(file, lines.get(keyword, node.lineno))
    return Place(str(game.files[0]), 1) if game.files else place_of(game.start)


def finding_from_obstacle(obstacle: Obstacle, game: Game) -> Finding:
    """Return a warning, as the game still runs in Python, unless the obstacle is a mistake there too."""
    place = Place(obstacle.file, obstacle.line) if obstacle.file else place_of_setting(game, "name")
    message = obstacle.message + "." * (obstacle.message[-1] not in ".?")
    return Finding("compile", "error" if obstacle.is_mistake else "warning", *place, message)


def finding_from_error(error: UserError, game: Game) -> Finding:
    """Return what an engine has raised as a finding, with its place apart from its text."""
    text = str(error).partition(" `evoduel check`")[0].partition("\n")[0]
    if limit := re.search(r"did not end within ([\d,]+)", text):
        message = f"A match never ends: it was still on after {limit[1]} steps. Give `outcome` a time limit."
        return Finding("endless", "error", *place_of_role(game, "outcome"), message)
    role = re.search(r"(?:from|in) `(\w+)`", text)
    kind = "nan" if "not finite" in text else "contract" if "got " in text and role else "raises"
    place = place_of_error(error.__cause__) if kind == "raises" else None
    place = place or (place_of_role(game, role[1]) if role else place_of_setting(game, "name"))
    spelled = rf"{re.escape(place.file)}, line (\d+)"
    if placed := re.search(spelled, text):
        place, text = place._replace(line=int(placed[1])), re.sub(rf" \({spelled}\)|{spelled}: ", "", text)
    return Finding(kind, "error", *place, text)


@contextlib.contextmanager
def blamed(function: Any, when: str) -> Iterator[None]:
    """An exception inside this is the game's, at its deepest line."""
    try:
        yield
    except Broken:
        raise
    except Exception as error:
        place = place_of_error(error) or place_of(function)
        raise Broken("raises", place, f"{type(error).__name__}: {error} ({when}).") from error


class Referee:
    """Calls a game's functions in plain Python, and stops at the first answer that breaks the contract."""

    def __init__(self, game: Game, rules: Any, prepare: Callable[[Any], Any] = lambda function: function):
        self.game, self.rules, self._prepare = game, rules, prepare
        self.when = ""  # how to get to this moment again

    def ask(self, role: str, wanted: Any, *arguments: Any) -> Any:
        """`wanted` is a record type, `float` for any finite number, `int` for an outcome, or None for any record."""
        original = getattr(self.game, role)

        def call() -> Any:
            return self._prepare(original)(self.rules, *arguments)

        with blamed(original, self.when):
            answer = call()
        if wrong := _mismatch(answer, wanted):
            place = last_line(call) or place_of(original)
            shown = f"a {type(answer).__name__} of {len(answer)}" if isinstance(answer, tuple) else f"{answer!s:.60}"
            raise Broken("contract", place, f"`{role}` returned {shown}, but must return {wrong} ({self.when}).")
        for name, value in records.flatten(answer).items():
            if isinstance(value, float | np.floating) and not -math.inf < value < math.inf:
                what = "NaN" if value != value else "infinite"
                place = last_line(call, until=repr(abs(float(value)))) or place_of(original)
                message = f"A number turns {what} here, and `{role}` returns it{f' as {name}' * bool(name)}"
                raise Broken("nan", place, f"{message} ({self.when}). Guard the division, root or growth behind it.")
        return answer


def _mismatch(answer: Any, wanted: Any) -> str:
    numbers = (int, float, np.number, np.bool_)
    if wanted is None:
        return ""
    if wanted is int:
        answer = answer.value if isinstance(answer, enum.Enum) else answer
        known = isinstance(answer, int | np.integer) and answer in (PLAYING, FIRST_WINS, SECOND_WINS, DRAW)
        return "" if known and not isinstance(answer, bool) else "PLAYING, FIRST_WINS, SECOND_WINS or DRAW"
    if wanted is float:
        return "" if isinstance(answer, numbers) else "a number"
    leaves = records.flatten(answer)
    alike = leaves.keys() == records.flatten(records.blank(wanted)).keys()
    return "" if alike and all(isinstance(leaf, numbers) for leaf in leaves.values()) else f"its {wanted.__name__}"


def last_line(call: Callable[[], Any], until: str = "") -> Place | None:
    """Return the last line of the user's that a call runs; or the first that makes `until`, 'nan' or 'inf'."""
    places: list[Place] = []
    lines: dict[Any, int] = {}

    def trace(frame: Any, event: str, returned: Any) -> Any:
        if not is_users(frame.f_code.co_filename) or (until and places):
            return None
        # A value shows at the event after the line that made it; an argument was made by the caller's line.
        maker = frame.f_back if event == "call" else frame
        values = records.flatten((*frame.f_locals.values(), returned)).values()
        made = any(isinstance(value, float | np.floating) and repr(abs(float(value))) == until for value in values)
        if maker in lines and (made or not until):
            places.append(Place(maker.f_code.co_filename, lines[maker]))
        lines[frame] = frame.f_lineno
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        with contextlib.suppress(UserError):
            call()
    finally:
        sys.settrace(before)
    return places[-1] if places else None
