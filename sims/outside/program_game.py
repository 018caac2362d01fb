"""A game that runs as a program of its own, such as a Godot project."""

import functools
import os
import re
import shutil
import sys
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from typing import ClassVar

import numpy as np

from sims.encoding import Encoding
from sims.errors import UserError, missing_path
from sims.game import PLAYING
from sims.observations import Observation
from sims.outside.connection import Launch
from sims.outside.game import MASK, OutsideGame, Winner, check_winner
from sims.outside.program import MAX_STEPS, Program
from sims.outside.referee import Referee

DEFAULT_PORT = 11008  # the Sync node's
MAX_COPIES = 256
_GODOT_RATE = 60  # the physics frames in a second, as the Sync node sets them
_TIMEOUT, _EDITOR_TIMEOUT = 20.0, 600.0
# A step is slow, so the learner takes few of them for an update. A program repeats actions by itself.
_DEFAULTS = {
    "ppo.dense": True, "ppo.repeat": 1, "ppo.matches": 64, "ppo.discount": 0.99, "ppo.updates": 8, "ppo.pairs": 8,
}  # fmt: skip
# A game that the user starts connects only once, though one command may load its file several times.
_started_by_user: dict[Launch, Program] = {}


@dataclass
class FirstArena:
    """A match that is stepped by hand, as a report does. The other arenas idle meanwhile."""

    seen: list[list[float]] = field(default_factory=list)
    totals: Sequence[float] = (0.0, 0.0)
    outcome: int = PLAYING
    token: str = field(default_factory=lambda: uuid.uuid4().hex)  # a copy of the state has the same


@dataclass(frozen=True, kw_only=True, eq=False)
class ProgramGame(OutsideGame):
    """The arena plays it through `program`. It asks the program for its records only once they are needed."""

    seeded: ClassVar[bool] = False

    program: Program
    observation: object = field(init=False, repr=False)
    buttons: object = field(init=False, repr=False)

    def __post_init__(self) -> None:
        self._check_members()

    def __getattr__(self, name: str) -> object:
        if name not in ("observation", "buttons"):
            raise AttributeError(name)
        return self._records[name == "buttons"]

    @property
    def stated_rate(self) -> float | None:
        return self.program.rate

    @functools.cached_property
    def encoding(self) -> Encoding:
        legal = MASK if any(seat.mask_at is not None for seat in self.program.seats) else None
        return self._encoding(legal, (MASK,) * any(seat.adds_mask for seat in self.program.seats))

    @functools.cached_property
    def _records(self) -> tuple[object, object]:
        """Seats differ if their spaces do, or the names of their policies."""
        first, second = self.program.seats
        if first == second:
            return first.observation_type(), first.buttons_type()
        return (first.observation_type(), second.observation_type()), (first.buttons_type(), second.buttons_type())


class _Rules:
    """The game's functions, for one match at a time."""

    def __init__(self, program: Program):
        self._program = program

    def start(self, _: object, seed: int) -> FirstArena:
        match = FirstArena()
        self._program.reset(match.token, seed)
        match.seen = self._program.observations[:2].tolist()
        return match

    def observe(self, _: object, match: FirstArena, seat: int) -> object:
        return self._observations[seat].build(match.seen[seat])

    def step(self, _: object, match: FirstArena, *buttons: Sequence[float]) -> FirstArena:
        program = self._program
        if program.user != match.token:
            raise UserError(
                "A program cannot go back to an earlier match, so only one at a time can be stepped by hand"
            )
        controls = np.zeros((program.agents, max(map(len, buttons))), np.float32)
        for seat, own in enumerate(buttons):
            controls[seat, : len(own)] = own
        ended = [finished for finished in program.step(controls) if finished.arena == 0]
        match.seen = program.observations[:2].tolist()
        match.totals, match.outcome = (
            (ended[0].rewards, ended[0].outcome) if ended else (program.totals[:2].tolist(), PLAYING)
        )
        return match

    @functools.cached_property
    def _observations(self) -> list[Observation]:
        return [Observation.of(seat.observation_type(), tuple) for seat in self._program.seats]


def from_program(
    command: Sequence[str | os.PathLike[str]] | None = None,
    *,
    name: str,
    copies: int = 1,
    folder: str | os.PathLike[str] | None = None,
    port: int | None = None,
    timeout: float | None = None,
    winner: Winner | None = None,
    steps_per_second: float | None = None,
    longest: int | None = None,
    version: int = 1,
) -> ProgramGame:
    """Return the game that `command` runs, which speaks the protocol of Godot RL Agents' `Sync` node.

    `copies` of it run in `folder`, which is taken from the calling file's, each with --port=N and --env_seed=N added.
    Without a command, evoduel waits on `port` for a game that you start. `timeout` is how many seconds it may take to
    connect, or to answer. `winner`, a function from an `Ending` to FIRST_WINS, SECOND_WINS or DRAW, is for a program
    that does not say who won. `steps_per_second` is its rate in real play, and `longest` the most steps of a match.
    """
    words = _words(command)
    port = (0 if words else DEFAULT_PORT) if port is None else port
    timeout = (_TIMEOUT if words else _EDITOR_TIMEOUT) if timeout is None else timeout
    for key, value, low, high in (
        ("copies", copies, 1, MAX_COPIES),
        ("port", port, 0, 65_535),
        ("longest", 1 if longest is None else longest, 1, 100 * MAX_STEPS),
    ):
        if not (isinstance(value, int) and low <= value <= high):
            raise UserError(f"from_program's `{key}` must be a whole number from {low} to {high}, not {value!r:.60}.")
    if not (isinstance(timeout, Real) and timeout > 0):
        raise UserError(f"from_program's `timeout` must be a number of seconds above 0, not {timeout!r:.60}.")
    if copies > 1 and (port or not words):
        raise UserError("Several `copies` need a command, and no `port`, as each gets a port of its own.")
    if not (steps_per_second is None or (isinstance(steps_per_second, Real) and 0 < steps_per_second <= 10_000)):
        raise UserError(f"steps_per_second must be above 0 and at most 10,000, not {steps_per_second!r:.60}.")
    check_winner(winner)
    place = _place(folder, words, Path(sys._getframe(1).f_globals.get("__file__", "file")).parent)
    if words and (
        found := shutil.which(place / words[0])
    ):  # Windows does not look for it in the folder that it runs in.
        words = (str(found), *words[1:])
    repeats = [int(repeat[1]) for word in words if (repeat := re.fullmatch(r"--action_repeat=([1-9]\d*)", word))]
    rate = steps_per_second or (_GODOT_RATE / repeats[-1] if repeats else None)
    launch = Launch(name, words, place if words else None, copies, port, timeout)
    program = Program(launch, Referee(name, winner), longest, rate)
    if launch in _started_by_user and _started_by_user[launch].is_connected:
        program = _started_by_user[launch]
        program.referee.winner, program.longest, program.given_rate = winner, longest, rate
    elif not words:
        _started_by_user[launch] = program
    own = _Rules(program)
    return ProgramGame(
        name=name,
        version=version,
        program=program,
        state=FirstArena,
        start=own.start,
        observe=own.observe,
        step=own.step,
        outcome=lambda rules, match: match.outcome,
        reward=lambda rules, match, seat: match.totals[seat],
        margin=lambda rules, match: match.totals[0] - match.totals[1],
        symmetric=False,
        training_defaults=_DEFAULTS,
    )


def _place(folder: str | os.PathLike[str] | None, words: tuple[str, ...], home: Path) -> Path:
    """Return the folder to run in. A path that is not found from the game file's folder may be from the current one."""
    named = [folder] if folder is not None else [word for word in words if os.path.lexists(word)]
    base = home if all(os.path.lexists(home / path) for path in named) else Path()
    if not (place := base / (folder or "")).is_dir():
        raise missing_path("folder", place)
    return place.resolve()


def _words(command: object) -> tuple[str, ...]:
    if command is None:
        return ()
    is_list = isinstance(command, list | tuple) and all(isinstance(word, str | os.PathLike | int) for word in command)
    if not (is_list and isinstance(command, Sequence) and command and "\0" not in "".join(map(str, command))):
        raise UserError(f'from_program needs a list of words, such as ["./mygame", "--headless"], not {command!r:.80}.')
    return tuple(map(str, command))
