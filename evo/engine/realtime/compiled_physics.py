"""A real-time game's scalar functions as machine code over a group."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from evo.engine.realtime.layout import CONTROLS, MEMORY, SEAT, SEED, SKIPPED, STEP, Layout, layout_of
from evo.engine.realtime.physics import RAISED, Physics
from evo.jit.addresses import ints
from evo.jit.compiling import Routine, Templates, rewriter
from evo.jit.lanes import LANES, ROW, any_nan, as_buttons, attempt, each_lane, read_record, total, write_record
from evo.jit.rows import lanes_set
from evo.players.bots import MEMORY_SIZE
from sims.compiler import records
from sims.compiler.scope import NotCompilable
from sims.errors import UserError, raised_in
from sims.game import DRAW, PLAYING, RealTimeGame
from sims.match import in_float32
from sims.python_match import opening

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

_NOT_FINITE = -1  # in place of an outcome: it ends the match, and `settle` then fails


class CompiledPhysics(Physics):
    """Raises NotCompilable for a game that is outside the compiled subset."""

    in_python = False
    advance: Routine

    def __init__(self, game: RealTimeGame):
        kinds = (type(game.rules), game.state, game.observation, game.buttons)
        if not all(map(records.is_record, kinds)):
            raise NotCompilable("only NamedTuples compile, as the rules, the state, the observation and the buttons")
        try:
            self.game, self.layout = game, layout_of(game, records.size(game.state))
            self._rule_words = records.to_words(game.rules)
            for kind in kinds:
                records.field_types(kind)
        except UserError as error:
            raise NotCompilable(str(error)) from None
        self.rules = self._rule_words.ctypes.data
        optional = game.practice or game.start, game.margin or _nothing, game.reward or _no_reward
        functions = game.start, game.observe, game.step, game.outcome, *optional
        self.begin, self.advance, self.settle = _compile(functions, kinds, self.layout)

    def state(self, rows: np.ndarray, lane: int) -> Any:
        return records.from_words(self.game.state, self.state_words(rows, lane))

    def state_words(self, rows: np.ndarray, lane: int) -> np.ndarray:
        return rows.view(np.int32)[self.layout.state : self.layout.rows, lane].copy()

    def failure(self, rows: np.ndarray, lane: int) -> BaseException:
        """Machine code has no traceback, so the functions are asked again in Python."""
        seed = int(rows.view(np.int32)[SEED, lane])
        try:
            cause = self._cause(rows, lane) or "failed in machine code only. `evoduel check` on its file shows where"
        except Exception as error:
            cause = f"raised an error: {raised_in(error, self.game.step.__code__.co_filename)}"
        return UserError(f"In the match with seed {max(seed, ~seed)}, the game {self.game.name} {cause}.")

    def _cause(self, rows: np.ndarray, lane: int) -> str | None:
        game, layout, words = self.game, self.layout, rows.view(np.int32)[:, lane]

        def ask(role: str, *arguments: Any) -> Any:
            return in_float32(getattr(game, role))(records.narrowed(game.rules), *arguments)

        def flaw(role: str, value: Any) -> str | None:
            wrong = (
                f"{name} is {n}" if name else str(n) for name, n in records.flatten(value).items() if not np.isfinite(n)
            )
            return next((f"got from `{role}` a value that is not finite: {text}" for text in wrong), None)

        def flaw_of(role: str, state: Any) -> str | None:
            seen = flaw("observe", ask("observe", state, 0)) or flaw("observe", ask("observe", state, 1))
            if role != "step" or (ending := ask("outcome", state)) == PLAYING:
                return seen and (flaw(role, state) or seen)
            if not PLAYING <= ending <= DRAW:
                return f"got {ending} from `outcome`, which must return PLAYING, FIRST_WINS, SECOND_WINS or DRAW"
            points = [("margin", ())] * bool(game.margin) + [("reward", (0,)), ("reward", (1,))] * bool(game.reward)
            flaws = (flaw(role, state), seen, *(flaw(name, ask(name, state, *seat)) for name, seat in points))
            return next(filter(None, flaws), None)

        if words[STEP] == 0:
            role, seed = opening(game, int(words[SEED]))
            if found := flaw_of(role, ask(role, seed)):
                return found
        state = self.state(rows, lane)
        if not words[layout.outcome]:  # The step itself raised, and stored nothing.
            sides = [rows[side + CONTROLS :, lane] for side in (0, layout.side)][:: -1 if words[SEAT] else 1]
            state = ask("step", state, *(own.build(side) for own, side in zip(game.controls, sides, strict=True)))
        return flaw_of("step", state)


@functools.lru_cache(maxsize=64)
def _compile(functions: tuple[Callable[..., Any], ...], kinds: tuple[type, ...], layout: Layout) -> list[Routine]:
    copies = rewriter()
    names = ("start", "observe", "step", "outcome", "practice", "margin", "reward")
    injected = dict(zip(names, map(copies.function, functions), strict=True))
    blanks = dict(zip(("RULES", "STATE", "OBSERVATION", "PRESS"), map(records.blank, kinds), strict=True))
    blanks = {name: records.for_machine(blank) for name, blank in blanks.items()}
    blanks["OBSERVATION"] = _all_floats(blanks["OBSERVATION"])
    blanks["OUTPUTS"] = _all_floats(blanks["PRESS"])
    templates = Templates(__name__, f"{copies.fingerprint}{blanks}", ROWS=layout, **injected, **blanks)
    templates.helpers(_publish, _begin_lane, _advance_lane, _settle_lane)
    return [templates.routine(template) for template in (_begin, _advance, _settle)]


def _all_floats(blank: Any) -> Any:
    return tuple(map(_all_floats, blank)) if isinstance(blank, tuple) else np.float32(0)


def _nothing(rules: Any, state: Any) -> float:
    return 0.0


def _no_reward(rules: Any, state: Any, seat: int) -> float:
    return 0.0


def _publish(lane: int, group: int, rules: Any, state: Any, swapped: bool) -> bool:
    """Store a state and what each side sees of it, and return whether all that they see is finite.

    The seats are constants, so a game may index by them.
    """
    first, second = observe(rules, state, np.int32(0)), observe(rules, state, np.int32(1))
    write_record(STATE, group, ROWS.state * LANES + lane, LANES, state)
    at = ROWS.observations * LANES + lane
    write_record(OBSERVATION, group, at, LANES, second if swapped else first)
    write_record(OBSERVATION, group, at + ROWS.side * LANES, LANES, first if swapped else second)
    return bool(abs(total((first, second))) < np.float32(np.inf))


def _begin_lane(lane: int, group: int, rules: Any) -> None:
    words = ints(group)
    seed, seat = words[SEED * LANES + lane], words[SEAT * LANES + lane]
    words[(ROWS.side + SEED) * LANES + lane], words[(ROWS.side + SEAT) * LANES + lane] = seed, 1 - seat
    words[(ROWS.side + SKIPPED) * LANES + lane] = words[SKIPPED * LANES + lane]
    words[ROWS.outcome * LANES + lane] = PLAYING
    for side in (0, ROWS.side):
        words[(side + STEP) * LANES + lane] = 0
        for cell in range(MEMORY_SIZE):
            words[(side + MEMORY) * LANES + lane * MEMORY_SIZE + cell] = 0
    if seed < 0:
        finite = _publish(lane, group, rules, practice(rules, np.int32(~seed)), seat == 1)
    else:
        finite = _publish(lane, group, rules, start(rules, seed), seat == 1)
    if not finite:
        raise ValueError


def _advance_lane(lane: int, group: int, rules: Any) -> None:
    words = ints(group)
    swapped = words[SEAT * LANES + lane] == 1
    mine = read_record(OUTPUTS, group, CONTROLS * LANES + lane, LANES)
    theirs = read_record(OUTPUTS, group, (ROWS.side + CONTROLS) * LANES + lane, LANES)
    # Choosing between floats is quicker than choosing between the buttons that they stand for.
    first, second = as_buttons(PRESS, theirs if swapped else mine), as_buttons(PRESS, mine if swapped else theirs)
    state = read_record(STATE, group, ROWS.state * LANES + lane, LANES)
    state = step(rules, state, first, second)
    ending = np.int32(outcome(rules, state))
    finite = _publish(lane, group, rules, state, swapped)
    words[ROWS.outcome * LANES + lane] = ending if finite else np.int32(_NOT_FINITE)
    steps = words[STEP * LANES + lane] + 1
    words[STEP * LANES + lane] = words[(ROWS.side + STEP) * LANES + lane] = steps


def _settle_lane(lane: int, group: int, rules: Any) -> None:
    seat = ints(group)[SEAT * LANES + lane]
    state = read_record(STATE, group, ROWS.state * LANES + lane, LANES)
    points = margin(rules, state) * (1 - 2 * seat), reward(rules, state, seat), reward(rules, state, np.int32(1 - seat))
    write_record((np.float32(0), np.float32(0), np.float32(0)), group, ROWS.points * LANES + lane, LANES, points)
    ending = ints(group)[ROWS.outcome * LANES + lane]
    if any_nan(state) or not (abs(total(points)) < np.inf and PLAYING <= ending <= DRAW):
        raise ValueError


def _begin(group: int, rules: int, lane: int) -> int:
    return RAISED - lane if attempt(_begin_lane, (lane, group, read_record(RULES, rules, 0, 1))) else 0


def _advance(group: int, rules: int, _: int) -> int:
    failed = each_lane(_advance_lane, (group, read_record(RULES, rules, 0, 1)))
    if failed:
        return int(-failed)
    return int(lanes_set(group + ROWS.outcome * ROW))


def _settle(group: int, rules: int, lane: int) -> int:
    return RAISED - lane if attempt(_settle_lane, (lane, group, read_record(RULES, rules, 0, 1))) else 0
