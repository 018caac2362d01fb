"""Controllers for hand-written bots: compiled where that can be done, and as plain Python otherwise."""

import functools
import sys
import warnings
from array import array
from types import FrameType
from typing import Any

import numba
import numpy as np

from evo.engine.layout import CONTROLS, HOLDING, MEMORY, SEAT, SEED, SKIPPED, STEP, Layout, layout_of
from evo.jit.addresses import floats, ints
from evo.jit.compiling import Callback, MachineRewriter, Routine, Templates, rows_at
from evo.jit.lanes import LANES, any_nan, each_lane, read_record, write_record
from evo.jit.records import Enums, control_numbers, from_numbers
from evo.players.bots import MEMORY_SIZE, Bot
from sims import draws
from sims.controls import Controls
from sims.errors import UserError, notice, raised_in
from sims.float32 import records
from sims.float32.rewrite import NotCompilable, definition, described
from sims.float32.variants import Variant
from sims.game import RealTimeGame
from sims.global_random import Generators
from sims.observations import Observation
from sims.user_code import FAILURES, Caller, Hung, guard

Snapshot = dict[int, tuple[list[float], Generators]]  # by lane

_EXTRAS = ("noise", "memory", "seat")

# Injected: the bot, the functions between its records and numbers, and the positions in _EXTRAS of its parameters.
act: Any = None
noise: Any = None
observation: Any = None
as_numbers: Any = None
ask: Any = None
first_lane: Any = None
second_lane: Any = None
OBSERVED = PRESSED = ()
SEEN, A, B, C, SKIPPED_SEAT, REMEMBERS = 0, 0, 0, 0, -1, False


def compiled_bot(bot: Bot, game: RealTimeGame) -> Routine | list[str]:
    """Return the bot's routine, or else a list with the notice, if any, that the user is still owed."""
    if not all(map(records.is_record, (game.state, *(seen.root.type for seen in game.observations)))):
        return []  # The game runs in Python, so the bot loses little by doing so too.
    seats = tuple(zip(game.observations, game.controls, strict=True))[: 1 + game.seats_differ]
    return _compile(bot, seats, layout_of(game))


@functools.lru_cache(maxsize=1024)
def _compile(bot: Bot, seats: tuple[tuple[Observation, Controls], ...], layout: Layout) -> Routine | list[str]:
    try:
        kinds = [field.type for seen, _ in seats for field in seen.fields]
        kinds += [type(control.members[0]) for _, controls in seats for control in controls.fields if control.members]
        enums = frozenset(kind for kind in kinds if records.is_enum(kind) and not issubclass(kind, int))
        lanes = [
            _lane_templates(bot, *seat, at if len(seats) > 1 else None, enums, layout) for at, seat in enumerate(seats)
        ]
        first, second = (own.helper(_bot_lane) for own in (lanes[0], lanes[-1]))
        templates = Templates(__name__, str([own.key for own in lanes]), first_lane=first, second_lane=second)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return templates.routine(_bot if len(seats) == 1 else _bot_by_seat)
    except Exception as error:  # Whatever the compiler trips over, the bot can still play.
        reason = str(error) if isinstance(error, NotCompilable) else "it does not compile"
        if bot.place[0] not in reason:
            reason = f"{bot.place[0]}, line {bot.place[1]}: {reason}"
        return [f"{reason.splitlines()[0]}; so this bot plays as plain Python, which is much slower."]


def _lane_templates(
    bot: Bot, seen: Observation, controls: Controls, seat: int | None, enums: Enums, layout: Layout
) -> Templates:
    """`seat` is None where both seats are alike."""
    copies = MachineRewriter(lists=False, checked=True, enums=enums)
    function = copies.function(bot.function if seat is None else Variant(bot.function, (("seat", seat),)))
    arguments = definition(bot.function).args
    if arguments.kwonlyargs or [a.arg for a in arguments.args[1 : 1 + len(bot.extras)]] != list(bot.extras):
        raise NotCompilable("{}, line {}: its parameters do not compile".format(*bot.place))
    blank = records.blank_like(seen.build([0] * len(seen)))
    injected = dict(zip("ABC", map(_EXTRAS.index, bot.extras), strict=False)) | {
        "act": function,
        "noise": copies.function(draws.noise),
        "observation": from_numbers(blank, enums),
        "as_numbers": control_numbers(controls.fields, len(controls)),
        "OBSERVED": (np.float32(0),) * len(seen),
        "PRESSED": (np.float32(0),) * len(controls),
        "SEEN": layout.observations,
        "SKIPPED_SEAT": -1 if seat is None else 1 - seat,
        "REMEMBERS": "memory" in bot.extras,
    }
    key = copies.fingerprint, described(blank), [(int(c.kind), described(c.members)) for c in controls.fields]
    templates = Templates(__name__, f"{key}{bot.extras}", **injected)
    templates.namespace["ask"] = templates.helper(_ASK[len(bot.extras)])
    return templates


_ASK = (
    lambda obs, extras: act(obs),
    lambda obs, extras: act(obs, extras[A]),
    lambda obs, extras: act(obs, extras[A], extras[B]),
    lambda obs, extras: act(obs, extras[A], extras[B], extras[C]),
)


def _bot_lane(lane: int, side: int) -> None:
    words = ints(side)
    seat = words[SEAT * LANES + lane]
    if (REMEMBERS and words[HOLDING * LANES + lane]) or (SKIPPED_SEAT >= 0 and seat == SKIPPED_SEAT):
        return
    obs = observation(read_record(OBSERVED, side, SEEN * LANES + lane, LANES))
    draw = noise(words[SEED * LANES + lane], words[STEP * LANES + lane], seat)
    memory = numba.carray(floats(side + 4 * (MEMORY * LANES + lane * MEMORY_SIZE)), MEMORY_SIZE)
    numbers = as_numbers(ask(obs, (draw, memory, seat)))
    if any_nan(numbers):
        raise ValueError
    write_record(PRESSED, side, CONTROLS * LANES + lane, LANES, numbers)


def _bot(_: int, side: int, __: int) -> int:
    return int(each_lane(first_lane, (side,)))


def _bot_by_seat(_: int, side: int, __: int) -> int:
    return int(each_lane(first_lane, (side,)) or each_lane(second_lane, (side,)))


class _Lane(Caller):
    """What a plain bot keeps for one match, and views of that match's lane."""

    def __init__(self, bot: Bot, layout: Layout, side: int, lane: int):
        super().__init__()
        self.bot, self.memory, rows = bot, [0.0] * MEMORY_SIZE, rows_at(side, layout.side)
        self.words = rows.view(np.int32)[:MEMORY, lane].data
        self.controls, self.seen = (
            rows[CONTROLS : layout.observations, lane].data,
            rows[layout.observations :, lane].data,
        )

    def blame(self, error: BaseException) -> UserError:
        what, seed = "hangs" if isinstance(error, Hung) else "raised an error", self.words[SEED]
        return UserError(
            f"A bot {what}. {raised_in(error, self.bot.place[0])} (in the match with seed {max(seed, ~seed)})"
        )


class PlainBot:
    """Calls a bot in Python. If it may keep state of its own, the arena gives it one match at a time."""

    def __init__(self, bot: Bot, game: RealTimeGame, notices: list[str]):
        self.bot, self.game, self._notices, self._layout = bot, game, notices, layout_of(game)
        self._builders = [seen.with_enums(bot.enums).build for seen in game.observations]
        self.error: BaseException | None = None
        self.callback = Callback(self._decide, self._failed)
        self._noise = _noise_routine() if "noise" in bot.extras else None
        self._sides: dict[int, tuple[memoryview, dict[int, _Lane]]] = {}  # by address: the SKIPPED row, and the lanes

    def snapshot(self, side: int) -> Snapshot:
        """Return what the bot keeps in Python for the matches of the side at this address."""
        return {at: (list(lane.memory), lane.generators) for at, lane in self._lanes(side)[1].items()}

    def restore(self, side: int, snapshot: Snapshot) -> None:
        for at, (memory, generators) in snapshot.items():
            lane = self._lanes(side)[1][at] = _Lane(self.bot, self._layout, side, at)
            lane.memory, lane.generators = list(memory), generators

    def _lanes(self, side: int) -> tuple[memoryview, dict[int, _Lane]]:
        if side not in self._sides:
            self._sides[side] = rows_at(side, self._layout.side).view(np.int32)[SKIPPED].data, {}
        return self._sides[side]

    def _failed(self, error: BaseException) -> int:
        self.error = error
        return 1

    def _decide(self, _: int, side: int, __: int) -> int:
        skipped, lanes = self._lanes(side)
        with guard():
            for at, is_skipped in enumerate(skipped.tolist()):
                if not is_skipped:
                    if is_new := at not in lanes:
                        lanes[at] = _Lane(self.bot, self._layout, side, at)
                    self._decide_lane(lanes[at], is_new)
        if self._notices:  # Held back until now, so that a broken bot gets its error alone.
            notice(self._notices.pop())
        return 0

    def _decide_lane(self, lane: _Lane, is_new: bool) -> None:
        seed, step, seat, _, holding = lane.words.tolist()
        if step == 0 or is_new:
            lane.memory = [0.0] * MEMORY_SIZE
            lane.enter_seeded(seed, seat)
            lane.leave()
        if holding:
            return
        extras: dict[str, Any] = {"memory": lane.memory} if "memory" in self.bot.extras else {}
        if "seat" in self.bot.extras:
            extras["seat"] = seat
        if self._noise:
            extras["noise"] = self._noise(seed, step, seat) / draws.NOISE_STEPS
        lane.enter()
        numbers = self._ask(lane, self._builders[seat](lane.seen.tolist()), extras, seat)
        lane.leave()
        lane.controls[: len(numbers)] = array("f", numbers)

    def _ask(self, lane: _Lane, obs: Any, extras: dict[str, Any], seat: int) -> tuple[float, ...]:
        controls, memory_before = self.game.controls[seat], list(extras.get("memory", ()))
        try:
            answer = self.bot.function(obs, **extras)
        except FAILURES as error:
            raise lane.blame(error) from error
        try:
            return controls.numbers(answer)
        except UserError:
            line = self._line_of_wrong_return(
                obs, extras | ({"memory": memory_before} if memory_before else {}), controls
            )
            raise UserError(
                f"{self.bot.place[0]}, line {line}: the bot returned {answer!r:.80}. It must return {controls.wanted}."
            ) from None

    def _line_of_wrong_return(self, obs: Any, extras: dict[str, Any], controls: Controls) -> int:
        """Asks once more, watching the returns. If the bot now answers well, this is the line of its `def`."""
        file, line = self.bot.place
        returns = []

        def watch(frame: FrameType, event: str, _: Any) -> None:
            if event == "return" and frame.f_code.co_filename == file:
                returns.append(frame.f_lineno)

        previous = sys.getprofile()
        sys.setprofile(watch)
        try:
            controls.numbers(self.bot.function(obs, **extras))
        except UserError:
            return returns[-1] if returns else line
        except Exception:
            pass
        finally:
            sys.setprofile(previous)
        return line


@functools.cache
def _noise_routine() -> Routine:
    copies = MachineRewriter()
    function = copies.function(draws.noise)
    return Templates(__name__, copies.fingerprint, noise=function).routine(_whole_noise)


def _whole_noise(seed: int, step: int, seat: int) -> int:
    return int(noise(seed, step, seat) * draws.NOISE_STEPS)
