"""A real-time game's scalar functions as machine code over a group."""

import weakref
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from evo.engine.backends.base import RAISED, Backend
from evo.engine.layout import CONTROLS, MEMORY, SEAT, SEED, SKIPPED, STEP, Layout, layout_of
from evo.jit.addresses import ints
from evo.jit.compiling import MachineRewriter, Routine, Templates
from evo.jit.injection import injected
from evo.jit.internals import CompactCompiler, LanesCompiler
from evo.jit.lanes import LANES, ROW, any_nan, attempt, each_lane, observation_writer, read_record, total, write_record
from evo.jit.records import Enums, constructor, from_numbers, machine_value
from evo.jit.rows import lanes_set
from evo.players.bots import MEMORY_SIZE
from sims.contract import State, in_float32
from sims.errors import UserError, raised_in
from sims.float32 import records
from sims.float32.refusals import NotCompilable
from sims.float32.rewrite import described
from sims.float32.scalars import number
from sims.float32.subset import ROLES, obstacles
from sims.float32.variants import Variant
from sims.game import DRAW, PLAYING, RealTimeGame

# Injected: the game's functions, those between its records and numbers, an example of each type, and its layout.
start = practice = observe_first = observe_second = step = outcome = margin = injected
reward = as_state = write_seen = first_controls = second_controls = injected
RULES = STATE = PRESSED = ()
ROWS = Layout(0, 0, 0, 0, 0, 0, 0)

WORD = np.int32(0)
_NOT_FINITE = -1  # in place of an outcome: it ends the match, and `settle` then fails
_MOST_REMEMBERED = 64


class _Machine(NamedTuple):
    """What a game compiles to, whatever the values of its rules."""

    state: Any  # an example, which has the lengths that the annotations leave open
    layout: Layout
    routines: list[Routine]


_machines: dict[object, _Machine | NotCompilable] = {}
_rule_words: weakref.WeakKeyDictionary[RealTimeGame, np.ndarray] = weakref.WeakKeyDictionary()


class LanesBackend(Backend):
    """Raises NotCompilable for a game that is outside the compiled subset. Either answer is remembered."""

    name = "lanes"
    game: RealTimeGame
    advance: Routine

    def __init__(self, game: RealTimeGame):
        self._state, self.layout, (self.begin, self.advance, self.settle) = _machine_of(game)
        if game not in _rule_words:
            _rule_words[game] = records.to_words(game.rules)
        self.game, self.rules = game, _rule_words[game].ctypes.data

    def state(self, rows: np.ndarray, lane: int) -> State:
        return records.from_words(self._state, self.state_words(rows, lane))

    def keep(self, rows: np.ndarray, lane: int, state: State) -> None:
        """Write a state into a lane, as the routines would have left it."""
        rows.view(np.int32)[self.layout.state : self.layout.rows, lane] = records.to_words(
            records.cast(self.game.state, state)
        )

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
            return in_float32(getattr(game, role), not game.wraps)(records.narrowed(game.rules), *arguments)

        def flaw(role: str, value: Any) -> str | None:
            numbers = (item for item in records.flatten(value).items() if isinstance(item[1], float | np.floating))
            wrong = (f"{name} is {n}" if name else str(n) for name, n in numbers if not np.isfinite(n))
            return next((f"got from `{role}` a value that is not finite: {text}" for text in wrong), None)

        def flaw_seen(state: Any, seat: int) -> str | None:
            seen = ask("observe", state, seat)
            for field, value in zip(game.observations[seat].fields, records.flatten(seen).values(), strict=False):
                if field.members and value not in field.members:
                    return f"got {value} from `observe` as {field.name}, which is no member of {field.type.__name__}"
            return flaw("observe", seen)

        def flaw_of(role: str, state: Any) -> str | None:
            seen = flaw_seen(state, 0) or flaw_seen(state, 1)
            ending = number(ask("outcome", state)) if role == "step" else PLAYING
            if isinstance(ending, bool | np.bool_) or not PLAYING <= ending <= DRAW:
                shown = f"the bool {ending}" if isinstance(ending, bool | np.bool_) else ending
                return f"got {shown} from `outcome`, which must return PLAYING, FIRST_WINS, SECOND_WINS or DRAW"
            if ending == PLAYING:
                return seen and (flaw(role, state) or seen)
            points = [("margin", ())] * bool(game.margin) + [("reward", (0,)), ("reward", (1,))] * bool(game.reward)
            flaws = (flaw(role, state), seen, *(flaw(name, ask(name, state, *seat)) for name, seat in points))
            return next(filter(None, flaws), None)

        if words[STEP] == 0:
            role, seed = game.contract.opening(int(words[SEED]))
            if found := flaw_of(role, ask(role, seed)):
                return found
        state = self.state(rows, lane)
        if not words[layout.outcome]:  # The step itself raised, and stored nothing.
            sides = [rows[side + CONTROLS :, lane] for side in (0, layout.side)][:: -1 if words[SEAT] else 1]
            pressed = (own.build(side.tolist()) for own, side in zip(game.controls, sides, strict=True))
            state = ask("step", state, *(records.cast(type(each), each) for each in pressed))
        return flaw_of("step", state)


def positional_enums(game: RealTimeGame) -> Enums:
    """Return the Enums in a game's types that are not ints."""
    kinds = type(game.rules), game.state, *(own.type for own in game.controls)
    parts = [part for kind in kinds for part in records.parts(kind)]
    parts += [field.type for seen in game.observations for field in seen.fields]
    return frozenset(part for part in parts if records.is_enum(part) and not issubclass(part, int))


def _machine_of(game: RealTimeGame) -> _Machine:
    rules = tuple(records.flatten(game.rules))  # Its tuples may have any length.
    functions = tuple(getattr(game, role) for role in ROLES)
    key = functions, type(game.rules), rules, game.state, game.observations, game.controls, game.wraps
    if not all(isinstance(function, Hashable) for function in functions):
        raise NotCompilable(next(obstacles(game)))
    if key not in _machines:
        if len(_machines) == _MOST_REMEMBERED:
            del _machines[next(iter(_machines))]
        try:
            _machines[key] = _compile(game)
        except NotCompilable as error:
            _machines[key] = NotCompilable(*error.obstacles)
    if isinstance(found := _machines[key], NotCompilable):
        raise NotCompilable(*found.obstacles)
    return found


def _examples(game: RealTimeGame) -> tuple[Any, Any]:
    """Return blank rules and a blank state."""
    try:
        try:
            return records.blank_like(game.rules), records.blank(game.state)
        except records.OpenLength:
            first = in_float32(game.start)(records.narrowed(game.rules), 0)
            return records.blank_like(game.rules), records.blank_like(records.cast(game.state, first))
    except Exception as error:  # If it fails as Python too, it is reported there.
        raise NotCompilable(f"The rules or the first state do not fit their annotations: {error}") from error


def _compile(game: RealTimeGame) -> _Machine:
    if found := next(obstacles(game), None):
        raise NotCompilable(found)
    rules, state = _examples(game)
    layout, enums = layout_of(game, len(records.flatten(state))), positional_enums(game)
    fields = [[field.type for field in seen.fields] for seen in game.observations]
    copies = MachineRewriter(enums=enums, checked=not game.wraps)
    functions = {
        "start": game.start, "practice": game.practice or game.start, "step": game.step,
        "outcome": Variant(game.outcome, is_outcome=True), "margin": game.margin or _nothing,
        "reward": game.reward or _no_reward,
    }  # fmt: skip
    given = {name: copies.function(function) for name, function in functions.items()}
    given |= {
        "as_state": constructor(game.state, enums, not game.wraps),
        "RULES": machine_value(records.for_machine(rules), enums),
        "STATE": machine_value(records.for_machine(state), enums),
        "write_seen": observation_writer(fields[0], fields[1], layout.side),
        "PRESSED": (np.float32(0),) * (layout.observations - CONTROLS),
    }
    key = [described((rules, state)), repr(layout)]
    for seat, name in enumerate(("first", "second")):
        pressed = records.blank(game.controls[seat].type)
        given[f"observe_{name}"] = copies.function(Variant(game.observe, ((2, seat),) * game.seats_differ))
        given[f"{name}_controls"] = from_numbers(pressed, enums)
        key.append(described((pressed, *map(records.blank, fields[seat]))))
    key += [given[name].__qualname__ for name in (*functions, "observe_first", "observe_second")]
    templates = Templates(__name__, f"{copies.fingerprint}{key}", ROWS=layout, **given)
    templates.helpers(_publish, _begin_lane, _advance_lane, _settle_lane)
    advance = templates.routine(_advance, LanesCompiler)
    begin, settle = (templates.routine(template, CompactCompiler) for template in (_begin, _settle))
    return _Machine(state, layout, [begin, advance, settle])


def _nothing(rules: Any, state: Any) -> float:
    return 0.0


def _no_reward(rules: Any, state: Any, seat: int) -> float:
    return 0.0


def _publish(lane: int, group: int, rules: Any, state: Any, swapped: bool) -> bool:
    """Store a state and what each side sees of it, and return whether all that they see is finite.

    The seats are constants, so a game may index by them.
    """
    first, second = observe_first(rules, state, np.int32(0)), observe_second(rules, state, np.int32(1))
    write_record(STATE, group, ROWS.state * LANES + lane, LANES, state)
    return bool(abs(write_seen(group, ROWS.observations * LANES + lane, swapped, first, second)) < np.float32(np.inf))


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
    state = as_state(practice(rules, np.int32(~seed))) if seed < 0 else as_state(start(rules, seed))
    if not _publish(lane, group, rules, state, seat == 1):
        raise ValueError


def _advance_lane(lane: int, group: int, rules: Any) -> None:
    """All memory is read and written as records, which LLVM knows to be apart from the game's tables."""
    swapped = read_record(WORD, group, SEAT * LANES + lane, LANES) == 1
    mine = read_record(PRESSED, group, CONTROLS * LANES + lane, LANES)
    theirs = read_record(PRESSED, group, (ROWS.side + CONTROLS) * LANES + lane, LANES)
    # Choosing between floats is quicker than choosing between the buttons that they stand for.
    first, second = first_controls(theirs if swapped else mine), second_controls(mine if swapped else theirs)
    state = read_record(STATE, group, ROWS.state * LANES + lane, LANES)
    state = as_state(step(rules, state, first, second))
    ending = np.int32(outcome(rules, state))
    finite = _publish(lane, group, rules, state, swapped)
    write_record(WORD, group, ROWS.outcome * LANES + lane, LANES, ending if finite else np.int32(_NOT_FINITE))
    steps = read_record(WORD, group, STEP * LANES + lane, LANES) + 1
    write_record(WORD, group, STEP * LANES + lane, LANES, steps)
    write_record(WORD, group, (ROWS.side + STEP) * LANES + lane, LANES, steps)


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
