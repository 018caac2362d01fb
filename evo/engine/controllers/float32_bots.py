"""The hand-written bots of a game that asks for `float32`, compiled for its SIMD lanes."""

import functools
import warnings

import numpy as np

from evo.engine.layout import CONTROLS, MEMORY, SEAT, SEED, STEP, WAITING, Layout, layout_of
from evo.jit.addresses import ints, records_at
from evo.jit.compiling import MachineRewriter, Routine, Templates
from evo.jit.injection import injected
from evo.jit.lanes import LANES, any_nan, each_lane, read_record, write_record
from evo.jit.records import Enums, control_numbers, from_numbers
from evo.players.bots import MEMORY_SIZE, Bot
from sims import draws
from sims.controls import Controls
from sims.float32 import records
from sims.float32.rewrite import NotCompilable, definition, described
from sims.float32.variants import Variant
from sims.game import Game
from sims.observations import Observation

_EXTRAS = ("noise", "memory", "seat")
_NUMBER = np.dtype(np.float32)

# Injected: the bot, the functions between its records and numbers, and the positions in _EXTRAS of its parameters.
act = noise = observation = as_numbers = ask = first_lane = second_lane = injected
OBSERVED = PRESSED = ()
SEEN, A, B, C, SKIPPED_SEAT, REMEMBERS = 0, 0, 0, 0, -1, False


def compiled_bot(bot: Bot, game: Game) -> Routine | list[str]:
    """Return the bot's routine, or else a list with the reason. The caller empties that once it has told the user."""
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
    given = dict(zip("ABC", map(_EXTRAS.index, bot.extras), strict=False)) | {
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
    templates = Templates(__name__, f"{key}{bot.extras}", **given)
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
    if (REMEMBERS and words[WAITING * LANES + lane]) or (SKIPPED_SEAT >= 0 and seat == SKIPPED_SEAT):
        return
    obs = observation(read_record(OBSERVED, side, SEEN * LANES + lane, LANES))
    draw = noise(words[SEED * LANES + lane], words[STEP * LANES + lane], seat)
    memory = records_at(side + 4 * (MEMORY * LANES + lane * MEMORY_SIZE), MEMORY_SIZE, _NUMBER)
    numbers = as_numbers(ask(obs, (draw, memory, seat)))
    if any_nan(numbers):
        raise ValueError
    write_record(PRESSED, side, CONTROLS * LANES + lane, LANES, numbers)


def _bot(_: int, side: int, __: int) -> int:
    return int(each_lane(first_lane, (side,)))


def _bot_by_seat(_: int, side: int, __: int) -> int:
    return int(each_lane(first_lane, (side,)) or each_lane(second_lane, (side,)))
