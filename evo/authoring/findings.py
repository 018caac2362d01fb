"""What `check` reports, and how it finds the user's line for it."""

import ast
import contextlib
import inspect
import linecache
import math
import sys
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import PIL

from sims.compiler import records
from sims.game import DRAW, FIRST_WINS, PLAYING, SECOND_WINS, Game

_SIMS, _AUTHORING = Path(records.__file__).parents[1], Path(__file__).parent
_VIEWER = _AUTHORING.with_name("viewer")
_LIBRARIES = Path(np.__file__).parent, Path(PIL.__file__).parent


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


@dataclass
class Checkup:
    game: str
    findings: list[Finding] = field(default_factory=list)
    steps_per_second: float | None = None  # on one core; None if an error ended the check before it was measured
    engine: str | None = None  # "lanes", "compiled" or "python"
    simd: bool | None = None  # likewise, and None on a board

    @property
    def ok(self) -> bool:
        return not any(finding.severity == "error" for finding in self.findings)


class Broken(Exception):
    """An error after which the game cannot be played any further."""

    def __init__(self, kind: str, place: Place, message: str):
        self.finding = Finding(kind, "error", *place, message)


def place_of(function: Any) -> Place:
    code = inspect.unwrap(getattr(function, "py_func", function)).__code__
    return Place(code.co_filename, code.co_firstlineno)


def is_users(filename: str) -> bool:
    """Whether this is a file of a game, and not of the machinery or of a library."""
    folder = Path(filename).parent
    machinery = folder in (_SIMS, _SIMS / "compiler", _AUTHORING, _VIEWER) or any(
        map(folder.is_relative_to, _LIBRARIES)
    )
    return not (machinery or filename.startswith("<") or filename == contextlib.__file__)


def place_of_setting(game: Any, keyword: str) -> Place:
    """The line that has `keyword=` in the game's definition, or else the definition's first."""
    for file in (*map(str, game.files), place_of(game.start).file):
        for node in ast.walk(ast.parse("".join(linecache.getlines(file)))):
            if isinstance(node, ast.Call) and "outcome" in (lines := {k.arg: k.lineno for k in node.keywords}):
                return Place(file, lines.get(keyword, node.lineno))
    return place_of(game.start)


@contextlib.contextmanager
def blamed(function: Any, when: str) -> Iterator[None]:
    """An exception inside this is the game's, at its deepest line."""
    try:
        yield
    except Broken:
        raise
    except Exception as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if is_users(frame.filename)]
        place = Place(frames[-1].filename, frames[-1].lineno or 1) if frames else place_of(function)
        raise Broken("raises", place, f"{type(error).__name__}: {error} ({when}).") from error


class Referee:
    """Calls a game's functions in plain Python, and stops at the first answer that breaks the contract."""

    def __init__(self, game: Game, rules: Any, prepare: Callable[[Any], Any] = lambda function: function):
        self.game, self.rules, self._prepare = game, rules, prepare
        self.when = ""  # how to get to this moment again

    def ask(self, role: str, wanted: Any, *arguments: Any) -> Any:
        """`wanted` is a record type, `float` for any finite number, or `int` for an outcome."""
        original = getattr(self.game, role)

        def call() -> Any:
            return self._prepare(original)(self.rules, *arguments)

        with blamed(original, self.when):
            answer = call()
        if wrong := _mismatch(answer, wanted):
            place = _last_line(call) or place_of(original)
            shown = f"a {type(answer).__name__} of {len(answer)}" if isinstance(answer, tuple) else f"{answer!s:.60}"
            raise Broken("contract", place, f"`{role}` returned {shown}, but must return {wrong} ({self.when}).")
        for name, value in records.flatten(answer).items():
            if not -math.inf < value < math.inf:
                what = "NaN" if value != value else "infinite"
                place = _last_line(call, until=repr(abs(float(value)))) or place_of(original)
                message = f"A number turns {what} here, and `{role}` returns it{f' as {name}' * bool(name)}"
                raise Broken("nan", place, f"{message} ({self.when}). Guard the division, root or growth behind it.")
        return answer


def _mismatch(answer: Any, wanted: Any) -> str:
    numbers = (int, float, np.number, np.bool_)
    if wanted is int:
        known = isinstance(answer, int | np.integer) and answer in (PLAYING, FIRST_WINS, SECOND_WINS, DRAW)
        return "" if known and not isinstance(answer, bool) else "PLAYING, FIRST_WINS, SECOND_WINS or DRAW"
    if wanted is float:
        return "" if isinstance(answer, numbers) else "a number"
    leaves = records.flatten(answer)
    alike = leaves.keys() == records.flatten(records.blank(wanted)).keys()
    return "" if alike and all(isinstance(leaf, numbers) for leaf in leaves.values()) else f"its {wanted.__name__}"


def _last_line(call: Callable[[], Any], until: str = "") -> Place | None:
    """The last line of the user's that a call runs; or the first that makes `until`, 'nan' or 'inf'."""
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
        call()
    finally:
        sys.settrace(before)
    return places[-1] if places else None
