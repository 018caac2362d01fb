"""A script's matches. A match is its seed and its keys, so it can be copied, stored, and played again with drawing."""

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any, TypeVar

import pygame

from sims.errors import UserError, raised_in
from sims.game import PLAYING
from sims.outside.scripts import surfaces
from sims.outside.scripts.clock import SECOND
from sims.outside.scripts.events import Keys, Tap
from sims.outside.scripts.modules import active
from sims.outside.scripts.project import Project
from sims.outside.scripts.run import ScriptRun
from sims.outside.scripts.surfaces import NeedsPixels
from sims.outside.scripts.variables import Variables
from sims.user_code import guard

Result = TypeVar("Result")
Buttons = tuple[bool, ...]

_KEPT_BYTES = 128 * 2**20  # of the latest frames, for stepping back
_MOST_KNOWN = 2**14
_TIMED_FRAMES = 60
_PAUSE = SECOND // 2  # A longer frame is a countdown, or the end of a round.

# By thread. Unwinding a script is no job for a finalizer, which may run in the middle of another.
_abandoned: defaultdict[int, list[ScriptRun]] = defaultdict(list)


class Match:
    """The state of a match. Its run is no part of that, and is made again wherever it is missing."""

    __slots__ = ("__run__", "_keys", "seed", "steps")

    def __init__(self, seed: int, keys: list[Keys], steps: int):
        self.seed, self._keys, self.steps = seed, keys, steps  # A copy shares the list, which may grow past `steps`.
        self.__run__: ScriptRun | None = None

    @property
    def keys(self) -> list[Keys]:
        """The keys that were down in each step."""
        return self._keys[: self.steps]

    def __deepcopy__(self, _: object) -> "Match":
        return Match(self.seed, self._keys, self.steps)

    def __reduce__(self) -> tuple[object, ...]:
        return Match, (self.seed, self.keys, self.steps)

    def __del__(self) -> None:
        self.drop_run()

    def drop_run(self) -> None:
        if self.__run__:
            _abandoned[self.__run__.thread].append(self.__run__)
        self.__run__ = None


class Script:
    """The functions of the game that a script is."""

    def __init__(
        self, project: Project, keys: tuple[Keys, Keys], taps: Sequence[Tap],
        observe: Callable[[Variables, int], object], outcome: Callable[[Variables], int],
        ready: Callable[[Variables], object] | None,
    ):  # fmt: skip
        self.project, self.keys, self.taps = project, keys, taps
        self._observe, self._outcome, self._ready = observe, outcome, ready
        self._film = Film(self)
        self._known: dict[tuple[Buttons, Buttons], Keys] = {}

    def start(self, _: object, seed: int) -> Match:
        self.ask(match := Match(seed, [], 0), id)  # Any question makes the script run.
        return match

    def step(self, _: object, match: Match, first: Buttons, second: Buttons) -> Match:
        if (keys := self._known.get((first, second))) is None:
            keys = (*compress(self.keys[0], first), *compress(self.keys[1], second))
            self._known |= {(first, second): keys} if len(self._known) < _MOST_KNOWN else {}
        if len(match._keys) != match.steps:
            match._keys = match.keys
        match._keys.append(keys)
        match.steps += 1
        run, count = match.__run__, NeedsPixels.count
        if run and run.thread == threading.get_ident():
            active.run = run
            try:
                run.advance(keys)
                if count == NeedsPixels.count:
                    return match
            except (Exception, NeedsPixels):
                pass  # Playing it again finds out whether the script or a stand-in is at fault.
            finally:
                active.run = None
        match.drop_run()
        self.ask(match, id)
        return match

    def observe(self, _: object, match: Match, seat: int) -> object:
        """This is `ask`, with its usual case written out."""
        active.run, count = match.__run__, NeedsPixels.count
        try:
            seen = self._observe(active.run.variables, seat)  # type: ignore[union-attr]
            if count == NeedsPixels.count:
                return seen
        except (Exception, NeedsPixels):
            pass
        finally:
            active.run = None
        return self.ask(match, self._observe, seat)

    def outcome(self, _: object, match: Match) -> int:
        outcome = self.ask(match, self._outcome)
        if match.__run__.ended and outcome == PLAYING:  # type: ignore[union-attr]
            raise UserError(f"{self.project.main.name} has ended, and `outcome` still returns PLAYING")
        return outcome

    def picture(self, _: object, match: Match) -> pygame.Surface:
        return self._film.frame(match)

    def ask(self, match: Match, function: Callable[..., Result], *args: object) -> Result:
        """Return `function(variables, *args)`. If that fails with stand-ins, the match is played with real surfaces."""
        count, draws = NeedsPixels.count, self.project.needs_pixels
        try:
            run = active.run = match.__run__ = match.__run__ or self.played(match, draws)
            answer = function(run.variables, *args)
            if count == NeedsPixels.count:
                return answer
        except (Exception, NeedsPixels) as error:
            is_refusal = isinstance(error, UserError) and count == NeedsPixels.count
            if is_refusal or (match.__run__.draws if match.__run__ else draws):
                raise
        finally:
            active.run = None
        match.drop_run()
        match.__run__ = self.played(match, draws=True)
        answer = self.ask(match, function, *args)
        self.project.needs_pixels = True
        return answer

    def played(self, match: Match, draws: bool, sounds: bool = False) -> ScriptRun:
        """Return a new run that has come as far as the match."""
        abandoned = _abandoned[threading.get_ident()]
        while abandoned:
            abandoned.pop().close()
        run = active.run = ScriptRun(self.project, match.seed, self.taps, draws, sounds)
        try:
            if draws:
                surfaces.ensure_display()
            run.begin(self._objection)
            for keys in match.keys:
                guard().calls += 1  # Together they may take longer than one call is allowed to.
                run.advance(keys)
        except BaseException:
            abandoned.append(run)
            raise
        finally:
            active.run = None
        return run

    def follow(self, run: ScriptRun, keys: Keys) -> None:
        """Play a step of a run that draws."""
        surfaces.ensure_display()
        active.run = run
        try:
            run.advance(keys)
        finally:
            active.run = None

    def frame_rate(self) -> float:
        """Return how many frames the script shows in a second, when no key is pressed."""
        match, lengths = self.start(None, 0), list[int]()
        while len(lengths) < _TIMED_FRAMES and self.outcome(None, match) == PLAYING:
            before = self.ask(match, now)
            lengths.append(self.ask(self.step(None, match, (), ()), now) - before)
        usual = [length for length in lengths[2:] if length < _PAUSE] or lengths
        return round(SECOND * len(usual) / sum(usual), 2) if sum(usual) else 60.0

    def _objection(self, variables: Variables) -> object:
        """The match cannot have begun while the variables that it is read from are missing."""
        function: Any = self._ready
        guard().calls += 1
        try:
            if function and not function(variables):
                return "`ready` is not true"
            function = self._observe
            function(variables, 0), function(variables, 1)
            function = self._outcome
            return "" if function(variables) == PLAYING else "`outcome` does not return PLAYING"
        except Exception as error:
            if isinstance(error, TypeError) and "Surface" in str(error) and active.run and not active.run.draws:
                surfaces.need_pixels()
            file = getattr(getattr(function, "__code__", None), "co_filename", self.project.main)
            return _Unobservable(error, file)


@dataclass
class _Unobservable:
    """Only the last of these is put into words."""

    error: Exception
    file: str | Path

    def __str__(self) -> str:
        return f"it cannot be observed ({raised_in(self.error, self.file)})"


def now(_: Variables) -> int:
    """Return the match's time in nanoseconds, for `Script.ask`."""
    assert active.run
    return active.run.time.now


class Film:
    """The frames of the match that was last looked at."""

    def __init__(self, script: Script):
        self._script, self._shown = script, Match(0, [], 0)
        self._frames: OrderedDict[int, pygame.Surface] = OrderedDict()

    def __reduce__(self) -> tuple[object, ...]:
        return Film, (self._script,)

    def frame(self, match: Match) -> pygame.Surface:
        shown, keys = self._shown, match.keys
        run, common = shown.__run__, min(shown.steps, match.steps)
        is_same = run and (shown.seed, shown.keys[:common]) == (match.seed, keys[:common])
        if is_same and match.steps in self._frames:
            return self._frames[match.steps]
        if not (run and is_same and match.steps > shown.steps and run.thread == threading.get_ident()):
            self._frames.clear()
            self._shown = shown = Match(match.seed, [], 0)
            shown.__run__ = run = self._script.played(shown, draws=True)
        if run.screen is None:
            raise UserError(f"{self._script.project.main.name} has not called pygame.display.set_mode")
        most = max(1, _KEPT_BYTES // (4 * run.screen.get_width() * run.screen.get_height()))
        while True:
            if match.steps - shown.steps < most:
                self._frames[shown.steps] = run.screen.copy()
            if len(self._frames) > most:
                self._frames.popitem(last=False)
            if shown.steps == match.steps:
                return self._frames[shown.steps]
            self._script.follow(run, keys[shown.steps])
            shown._keys, shown.steps = keys, shown.steps + 1
