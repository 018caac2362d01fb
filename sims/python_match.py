"""A match of any game in CPython. Its results are the ones that every back end must give."""

import functools
import math
import random
import struct
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from sims.board import WrongAnswer
from sims.contract import DRAW, GAME_STREAM, PLAYING, Seen, State
from sims.errors import UserError, code_of, raised_in
from sims.game import Game
from sims.global_random import Tripwire
from sims.user_code import FAILURES, Caller, Hung, guard

MAX_PYTHON_STEPS = 100_000

_LARGEST = float(np.finfo(np.float32).max)
_TRIAL_STEPS = 2000


def endless(game: Game, seed: int, limit: int) -> UserError:
    return UserError(
        f"The match of {game.name} with seed {max(seed, ~seed)} did not end within {limit:,} steps. "
        "Its `outcome` must return DRAW after some number of steps."
    )


class _WrongValue(Exception):
    """A game's function returned something that it must not."""


class PythonMatch(Caller):
    """One match after another. Call its methods inside `sims.user_code.guard()`.

    `observe` is called once for each seat in each state, so that its draws from `random` are the same for any viewer.
    """

    state: State
    seen: tuple[Seen, ...]  # each seat's observation, as the game gave it
    numbers: tuple[tuple[float, ...], ...]  # the same, flat

    def __init__(self, game: Game):
        self.game, self.seed, self.steps, self.outcome, self._role = game, 0, 0, PLAYING, "start"
        self.mover = 0  # in a game of turns, the seat that acts
        super().__init__(game.generators)

    def __getstate__(self) -> dict[str, object]:
        """The game comes first, as loading its file makes the classes of the rest."""
        return {"game": self.game} | vars(self)

    def begin(self, seed: int) -> None:
        contract = self.game.in_cpython
        self.seed, self.steps, self.outcome = seed, 0, PLAYING
        self._role, seed = contract.opening(seed)
        self.enter_seeded(seed, GAME_STREAM)
        try:
            self.take(getattr(contract, self._role)(contract.rules, seed))
        except FAILURES as error:
            raise self.blame(error) from error
        self.leave()

    def step(self, first: Sequence[float], second: Sequence[float], *, observed: bool = True) -> None:
        """Play one step with each seat's controls, given as numbers."""
        contract = self.game.in_cpython
        if self.steps == MAX_PYTHON_STEPS:
            raise endless(self.game, self.seed, MAX_PYTHON_STEPS)
        self.enter()
        try:
            self._role = "step"
            actions = contract.builders[0](first), contract.builders[1](second)
            self.take(contract.step(contract.rules, self.state, *actions), observed)
            self._role = "outcome"
            outcome = contract.outcome(contract.rules, self.state)
            if outcome is not PLAYING:
                outcome = _checked_outcome(outcome)
        except FAILURES as error:
            raise self.blame(error) from error
        self.leave()
        self.outcome = outcome
        self.steps += 1

    def take(self, state: State, observed: bool = True) -> None:
        """Make this the state, and observe it."""
        if state is None:
            raise _WrongValue("None. It must return the state, also when it changes it in place")
        self.state, self._role = state, "observe"
        if observed:
            self.seen, self.numbers = zip(self._observe(0), self._observe(1), strict=True)
        if to_move := self.game.in_cpython.to_move:
            self.mover = to_move(self.game.in_cpython.rules, state)

    @property
    def truncated(self) -> bool:
        contract = self.game.in_cpython
        return bool(contract.truncated and contract.truncated(contract.rules, self.state))

    def points(self, role: str, *seat: int) -> float:
        """Return the game's `margin` or `reward`, or 0 if it has none. Asking does not change the match's draws."""
        if not (function := getattr(self.game.in_cpython, role)):
            return 0.0
        self._role, generators = role, self.generators
        self.enter()
        try:
            value = function(self.game.in_cpython.rules, self.state, *seat)
            if not _is_finite(value):
                raise _WrongValue(f"a value that is not finite: {value!r:.60}")
        except FAILURES as error:
            raise self.blame(error) from error
        self.generators = generators
        return float(value)

    def blame(self, error: BaseException) -> UserError:
        if isinstance(error, WrongAnswer):
            return UserError(f"{error} The match's seed is {max(self.seed, ~self.seed)}.")
        role = self._role if hasattr(self.game, self._role) else "play"  # which is a board game's `step`
        function = getattr(self.game, role) or self.game.start  # type: ignore[attr-defined]
        code = code_of(function)
        file = code.co_filename if code else self.game.files[0] if self.game.files else self.game.name
        if rules_file := getattr(self.game, "rules_file", None):
            code, file = None, rules_file
        if isinstance(error, _WrongValue):
            cause = f"got from `{self._role}` {error}" + (f" ({file}, line {code.co_firstlineno})" if code else "")
        else:
            what = "hangs" if isinstance(error, Hung) else f"raised an error in `{role}`"
            cause = f"{what}: {raised_in(error, file)}"
        return UserError(f"In the match with seed {max(self.seed, ~self.seed)}, the game {self.game.name} {cause}.")

    def _observe(self, seat: int) -> tuple[Seen, tuple[float, ...]]:
        contract, observation = self.game.in_cpython, self.game.observations[seat]
        seen = contract.observe(contract.rules, self.state, seat)
        try:
            numbers = tuple(contract.flatteners[seat](seen))
        except Exception as error:
            raise _WrongValue(observation.misfit(seen, error)) from None
        try:
            if math.hypot(*numbers) < _LARGEST:
                return seen, numbers
        except (TypeError, OverflowError):
            pass
        for name, number in zip(observation.names, numbers, strict=True):
            if not _is_finite(number):
                raise _WrongValue(f"a value that is not finite: {name} is {number!r:.60}")
        return seen, numbers


class Lockstep:
    """Steps many matches of one game, leaving out the checks and the generators for as long as none is needed."""

    def __init__(self, game: Game):
        self.game, self._skips_checks, self._tripwire = game, True, Tripwire(game.generators())

    @functools.cached_property
    def observing_changes_nothing(self) -> bool:
        """Whether random matches go the same way when most states are not observed. `observe` may empty a queue."""
        if self.game.has_mask:  # The mask is needed in every step.
            return False
        watched, blind, draws = PythonMatch(self.game), PythonMatch(self.game), random.Random(0)
        for step in range(_TRIAL_STEPS):
            if step == 0 or watched.outcome:
                watched.begin(step)
                blind.begin(step)
            numbers = [[each.random_number(draws) for each in seat.fields] for seat in self.game.controls]
            watched.step(*numbers)
            blind.step(*numbers, observed=watched.steps % 4 == 0)
            if watched.outcome != blind.outcome or (watched.steps % 4 == 0 and watched.numbers != blind.numbers):
                return False
        return True

    def step(
        self, moves: Sequence[tuple[PythonMatch, Sequence[float], Sequence[float]]], unseen: bool = False
    ) -> np.ndarray | None:
        """Step each match with its two seats' controls, and return all their observations, as float32.

        Observing is most of the work in many games, so the answer may be empty if it will go `unseen`.
        None means that a match failed or drew a random number, so all must be played again with checks.
        """
        numbers: list[float] = []
        if not self._skips_checks:
            for match, first, second in moves:
                match.step(first, second)
                numbers += match.numbers[0]
                numbers += match.numbers[1]
            return np.array(numbers, np.float32)
        contract, watched = self.game.in_cpython, guard()
        (build_first, build_second), (flatten_first, flatten_second) = contract.builders, contract.flatteners
        rules, step, observe, outcome = contract.rules, contract.step, contract.observe, contract.outcome
        observed = not (unseen and self.observing_changes_nothing)
        self._tripwire.set()
        try:
            for match, first, second in moves:
                watched.caller = match
                match.state = state = step(rules, match.state, build_first(first), build_second(second))
                if observed:
                    numbers += flatten_first(first_seen := observe(rules, state, 0))
                    numbers += flatten_second(second_seen := observe(rules, state, 1))
                    match.seen = first_seen, second_seen
                if (ending := outcome(rules, state)) is not PLAYING:
                    match.outcome = _checked_outcome(ending)
                if state is None or match.steps == MAX_PYTHON_STEPS:
                    raise _WrongValue
                match.steps += 1
            if math.isfinite(sum(numbers)) and not self._tripwire.tripped:
                return np.frombuffer(struct.pack(f"={len(numbers)}f", *numbers), np.float32)
        except Hung as error:
            raise match.blame(error) from error
        except FAILURES:
            pass
        self._skips_checks = False
        return None


def _is_finite(value: Any) -> bool:
    """Whether it is a number that stays finite as a float32."""
    is_number = isinstance(value, Real | np.bool_)
    return is_number and bool(abs(value) <= _LARGEST)


def _checked_outcome(outcome: object) -> int:
    if isinstance(outcome, bool) or not isinstance(outcome, Integral) or not PLAYING <= int(outcome) <= DRAW:
        raise _WrongValue(f"{outcome!r:.60}. It must return PLAYING, FIRST_WINS, SECOND_WINS or DRAW")
    return int(outcome)
