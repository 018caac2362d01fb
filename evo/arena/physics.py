"""A real-time game's scalar functions as routines over a group. Each takes `(group, rules, lane)`."""

import functools
from typing import Any, NamedTuple

import numpy as np

from evo.arena.layout import BUTTONS, MEMORY, SEAT, SEED, STEP, Layout, layout_of
from evo.native.addresses import floats, ints
from evo.native.compiling import Routine, Templates, rewriter
from evo.native.lanes import LANES, ROW, as_buttons, attempt, each_lane, read_record, write_record
from evo.native.rows import lanes_set
from evo.players.bots import MEMORY_SIZE
from sims import records
from sims.game import RealTimeGame

# Injected: the game's functions, a record of each of its types, and its layout.
start: Any = None
practice: Any = None
observe: Any = None
step: Any = None
outcome: Any = None
margin: Any = None
reward: Any = None
RULES = STATE = OBSERVATION = PRESS = OUTPUTS = ()
ROWS = Layout(0, 0, 0, 0, 0, 0)

RAISED = -1


class Physics(NamedTuple):
    """Each routine returns a negative number, `RAISED - lane`, if the game raised."""

    begin: Routine  # start the match whose seed and seat are in this lane of the first side
    advance: Routine  # step every lane; returns a bit for each lane whose match is over
    settle: Routine  # work out the points of this lane's finished match


def physics_of(game: RealTimeGame) -> Physics:
    optional = game.practice or game.start, game.margin or _nothing, game.reward or _no_reward
    functions = game.start, game.observe, game.step, game.outcome, *optional
    kinds: Any = (type(game.rules), game.state, game.observation, game.buttons)
    return _compile(functions, kinds, layout_of(game))


@functools.lru_cache(maxsize=64)
def _compile(functions: tuple[Any, ...], kinds: tuple[Any, ...], layout: Layout) -> Physics:
    copies = rewriter()
    names = ("start", "observe", "step", "outcome", "practice", "margin", "reward")
    injected = dict(zip(names, map(copies.function, functions), strict=True))
    blanks = dict(zip(("RULES", "STATE", "OBSERVATION", "PRESS"), map(records.blank, kinds), strict=True))
    blanks = {name: records.for_machine(blank) for name, blank in blanks.items()}
    blanks["OBSERVATION"] = (np.float32(0),) * len(blanks["OBSERVATION"])
    blanks["OUTPUTS"] = (np.float32(0),) * len(blanks["PRESS"])
    templates = Templates(__name__, f"{copies.fingerprint}{blanks}", ROWS=layout, **injected, **blanks)
    templates.helpers(_publish, _begin_lane, _advance_lane, _settle_lane)
    return Physics(*map(templates.routine, (_begin, _advance, _settle)))


def _nothing(rules: Any, state: Any) -> float:
    return 0.0


def _no_reward(rules: Any, state: Any, seat: int) -> float:
    return 0.0


def _publish(lane: int, group: int, rules: Any, state: Any, swapped: bool) -> None:
    """Store a state and what each side sees of it. The seats are constants, so a game may index by them."""
    first, second = observe(rules, state, np.int32(0)), observe(rules, state, np.int32(1))
    write_record(STATE, group, ROWS.state * LANES + lane, LANES, state)
    at = ROWS.observations * LANES + lane
    write_record(OBSERVATION, group, at, LANES, second if swapped else first)
    write_record(OBSERVATION, group, at + ROWS.side * LANES, LANES, first if swapped else second)


def _begin_lane(lane: int, group: int, rules: Any) -> None:
    words = ints(group)
    seed, seat = words[SEED * LANES + lane], words[SEAT * LANES + lane]
    words[(ROWS.side + SEED) * LANES + lane], words[(ROWS.side + SEAT) * LANES + lane] = seed, 1 - seat
    for side in (0, ROWS.side):
        words[(side + STEP) * LANES + lane] = 0
        for cell in range(MEMORY_SIZE):
            words[(side + MEMORY) * LANES + lane * MEMORY_SIZE + cell] = 0
    if seed < 0:
        _publish(lane, group, rules, practice(rules, np.int32(~seed)), seat == 1)
    else:
        _publish(lane, group, rules, start(rules, seed), seat == 1)


def _advance_lane(lane: int, group: int, rules: Any) -> None:
    words = ints(group)
    swapped = words[SEAT * LANES + lane] == 1
    mine = read_record(OUTPUTS, group, BUTTONS * LANES + lane, LANES)
    theirs = read_record(OUTPUTS, group, (ROWS.side + BUTTONS) * LANES + lane, LANES)
    # Choosing between floats is quicker than choosing between the buttons that they stand for.
    first, second = as_buttons(PRESS, theirs if swapped else mine), as_buttons(PRESS, mine if swapped else theirs)
    state = read_record(STATE, group, ROWS.state * LANES + lane, LANES)
    state = step(rules, state, first, second)
    words[ROWS.outcome * LANES + lane] = outcome(rules, state)
    steps = words[STEP * LANES + lane] + 1
    words[STEP * LANES + lane] = words[(ROWS.side + STEP) * LANES + lane] = steps
    _publish(lane, group, rules, state, swapped)


def _settle_lane(lane: int, group: int, rules: Any) -> None:
    seat = ints(group)[SEAT * LANES + lane]
    state = read_record(STATE, group, ROWS.state * LANES + lane, LANES)
    floats(group)[ROWS.points * LANES + lane] = margin(rules, state) * (1 - 2 * seat)
    floats(group)[(ROWS.points + 1) * LANES + lane] = reward(rules, state, seat)


def _begin(group: int, rules: int, lane: int) -> int:
    return RAISED - lane if attempt(_begin_lane, (lane, group, read_record(RULES, rules, 0, 1))) else 0


def _advance(group: int, rules: int, _: int) -> int:
    failed = each_lane(_advance_lane, (group, read_record(RULES, rules, 0, 1)))
    if failed:
        return int(-failed)
    return int(lanes_set(group + ROWS.outcome * ROW))


def _settle(group: int, rules: int, lane: int) -> int:
    return RAISED - lane if attempt(_settle_lane, (lane, group, read_record(RULES, rules, 0, 1))) else 0
