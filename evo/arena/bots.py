"""Controllers for hand-written bots: compiled where that can be done, and as plain Python otherwise."""

import contextlib
import ctypes
import functools
import operator
import random
import sys
import warnings
from collections.abc import Iterator
from types import FrameType
from typing import Any

import numba
import numpy as np

from evo.arena.controllers import Controller
from evo.arena.layout import BUTTONS, MEMORY, SEAT, SEED, STEP
from evo.native.addresses import floats, ints
from evo.native.compiling import ROUTINE_TYPE, Routine, Templates, rewriter
from evo.native.lanes import LANES, cast_record, each_lane, read_record, write_record
from evo.players.bots import MEMORY_SIZE, Bot
from sims import draws, records
from sims.errors import UserError, notice, raised_in
from sims.game import RealTimeGame
from sims.rewrite import NotCompilable, definition

# Injected:
act: Any = None
noise: Any = None
OBSERVATION = PRESS = SEEN_AS = ()
SEEN = 0


def bot_controller(bot: Bot, game: RealTimeGame) -> Controller:
    compiled = _compile(bot, game.observation, game.buttons)
    return Controller(compiled.address) if isinstance(compiled, Routine) else PlainBot(bot, game, compiled).controller()


@functools.lru_cache(maxsize=1024)
def _compile(bot: Bot, observation: Any, buttons: Any) -> Routine | list[str]:
    """The routine, or else a list with the notice that the user is still owed."""
    try:
        copies = rewriter(lists=False, checked=True)
        function = copies.function(bot.function)
        arguments = definition(bot.function).args
        if arguments.kwonlyargs or [a.arg for a in arguments.args[1 : 1 + len(bot.extras)]] != list(bot.extras):
            raise NotCompilable("{}, line {}: its parameters do not compile".format(*bot.place))
        injected = {"act": function, "noise": copies.function(draws.noise)}
        constants = {
            "OBSERVATION": (np.float32(0),) * len(observation._fields),
            "SEEN_AS": records.for_machine(records.blank(observation)),
            "PRESS": (False,) * len(buttons._fields),
            "SEEN": BUTTONS + len(buttons._fields),
        }
        templates = Templates(__name__, f"{copies.fingerprint}{constants}{bot.extras}", **injected, **constants)
        templates.namespace["_ask"] = templates.helper(_ASK[bot.extras])
        templates.helpers(_bot_lane)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return templates.routine(_bot)
    except Exception as error:  # Whatever the compiler trips over, the bot can still play.
        reason = str(error) if isinstance(error, NotCompilable) else "it does not compile"
        if bot.place[0] not in reason:
            reason = f"{bot.place[0]}, line {bot.place[1]}: {reason}"
        return [f"{reason.splitlines()[0]}; so this bot plays as plain Python, which is much slower."]


_ASK: dict[tuple[str, ...], Any] = {
    (): lambda obs, noise, memory: act(obs),
    ("noise",): lambda obs, noise, memory: act(obs, noise),
    ("memory",): lambda obs, noise, memory: act(obs, memory),
    ("noise", "memory"): lambda obs, noise, memory: act(obs, noise, memory),
    ("memory", "noise"): lambda obs, noise, memory: act(obs, memory, noise),
}
_ask: Any = None  # injected: one of the above


def _bot_lane(lane: int, side: int) -> None:
    words = ints(side)
    obs = cast_record(SEEN_AS, read_record(OBSERVATION, side, SEEN * LANES + lane, LANES))
    draw = noise(words[SEED * LANES + lane], words[STEP * LANES + lane], words[SEAT * LANES + lane])
    memory = numba.carray(floats(side + 4 * (MEMORY * LANES + lane * MEMORY_SIZE)), MEMORY_SIZE)
    write_record(PRESS, side, BUTTONS * LANES + lane, LANES, _ask(obs, draw, memory))


def _bot(_: int, side: int, __: int) -> int:
    return int(each_lane(_bot_lane, (side,)))


class PlainBot:
    """Calls a bot in Python. The arena gives it one match at a time, so it may keep state of its own."""

    def __init__(self, bot: Bot, game: RealTimeGame, notices: list[str] | None = None):
        self.bot, self.game, self._notices = bot, game, notices
        self.error: BaseException | None = None
        self._memory = [0.0] * MEMORY_SIZE
        self._casts = list(records.field_types(game.observation).values())
        self._words = ctypes.c_int32 * ((BUTTONS + game.outputs + game.inputs) * LANES)
        self._sides: dict[int, np.ndarray] = {}

    def controller(self) -> Controller:
        callback = ROUTINE_TYPE(self._routine)
        return Controller(ctypes.cast(callback, ctypes.c_void_p).value or 0, owns=callback, plain=self)

    def _routine(self, _: int, side: int, __: int) -> int:
        try:
            if side not in self._sides:
                self._sides = {side: np.ctypeslib.as_array(self._words.from_address(side)).reshape(-1, LANES)}
            self._decide(self._sides[side])
        except BaseException as error:  # It cannot cross the compiled frames, so the arena raises it afterwards.
            self.error = error
            return 1
        return 0

    def _decide(self, side: np.ndarray) -> None:
        seed, step, seat = side[:MEMORY, 0].tolist()
        if step == 0:
            self._memory = [0.0] * MEMORY_SIZE
            seed_global_chance(seed, seat)
        rows, seen = side.view(np.float32), BUTTONS + self.game.outputs
        values = rows[seen:, 0].tolist()
        obs = self.game.observation(*map(operator.call, self._casts, values))
        extras: dict[str, Any] = {"memory": self._memory} if "memory" in self.bot.extras else {}
        if "noise" in self.bot.extras:
            extras["noise"] = _noise_routine()(seed, step, seat) / draws.NOISE_STEPS
        memory_before = list(self._memory)
        try:
            pressed = self.bot.function(obs, **extras)
        except (Exception, SystemExit) as error:
            raise UserError(f"A bot raised an error. {raised_in(error, self.bot.place[0])}") from error
        if not self._are_buttons(pressed):
            self._memory[:] = memory_before
            raise UserError(
                f"{self.bot.place[0]}, line {self._line_of_wrong_return(obs, extras)}: the bot returned "
                f"{pressed!r:.80}. It must return {self.game.outputs} true or false values: "
                f"{', '.join(self.game.buttons._fields)}."
            )
        rows[BUTTONS:seen] = np.array([bool(item) for item in pressed], np.float32)[:, None]
        if self._notices:  # Held back until now, so that a broken bot gets its error alone.
            notice(self._notices.pop())

    def _are_buttons(self, pressed: Any) -> bool:
        numbers = (int, float, np.number, np.bool_)
        sized = isinstance(pressed, tuple | list) or (isinstance(pressed, np.ndarray) and pressed.ndim == 1)
        return sized and len(pressed) == self.game.outputs and all(isinstance(item, numbers) for item in pressed)

    def _line_of_wrong_return(self, obs: Any, extras: dict[str, Any]) -> int:
        """Asks once more, watching the returns. If the bot now answers well, this is the line of its `def`."""
        file, line = self.bot.place
        returns = []

        def watch(frame: FrameType, event: str, _: Any) -> None:
            if event == "return" and frame.f_code.co_filename == file:
                returns.append(frame.f_lineno)

        previous = sys.getprofile()
        sys.setprofile(watch)
        try:
            return line if self._are_buttons(self.bot.function(obs, **extras)) else returns[-1]
        except Exception:
            return line
        finally:
            sys.setprofile(previous)


def seed_global_chance(seed: int, seat: int) -> None:
    """Make a bot that draws from `random` or `numpy.random` repeat itself for the same match."""
    random.seed(2 * (seed % 2**32) + seat)
    np.random.seed([seed % 2**32, seat])


@contextlib.contextmanager
def global_chance_kept() -> Iterator[None]:
    states = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


@functools.cache
def _noise_routine() -> Routine:
    copies = rewriter()
    function = copies.function(draws.noise)
    return Templates(__name__, copies.fingerprint, noise=function).routine(_whole_noise)


def _whole_noise(seed: int, step: int, seat: int) -> int:
    return int(noise(seed, step, seat) * draws.NOISE_STEPS)
