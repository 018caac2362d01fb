"""The back end's routines, in Python that is compiled together with the game. None of it runs in CPython.

Each lane has a *record*: the match's arena, and a log of its controls from which CPython can play it again.
"""

import functools
import inspect
import operator
from collections.abc import Callable, Iterable

import numpy as np

from evo.compiler.read import generated
from evo.compiler.runtime import memory
from evo.compiler.runtime.arithmetic import real
from evo.compiler.runtime.memory import RANDOM, SPARE, STATE
from evo.compiler.runtime.primitives import (
    Address,
    Item,
    address_of,
    adds_to_state,
    bits_of,
    call_address,
    call_c,
    call_in,
    instruction,
    peek,
    peek_float32,
    peek_int32,
    poke,
    poke_float32,
    poke_int32,
    root,
    set_root,
)
from evo.engine.backends.base import RAISED, TRUNCATED, UNSEEN
from evo.engine.backends.compiled.bots import Decider, bot_seed
from evo.engine.layout import CONTROLS, MEMORY, NOT_ITS_TURN, SEAT, SEED, SKIPPED, STEP, WAITING, layout_of
from evo.jit.lanes import LANES, ROW
from evo.players.bots import MEMORY_SIZE
from sims.contract import DRAW, GAME_STREAM, PLAYING, Flattener, Seen
from sims.controls import THRESHOLD, Kind
from sims.game import Game
from sims.python_match import MAX_PYTHON_STEPS

# A record's words, after its arena. CHECKSUM covers all that the match has shown. SERIAL counts the lane's matches.
# KEEPS_SEEN says that the latest observations are still needed. ASKED has the flags of the step to come.
# The log is an int32 of flags for each step, at FLAGS, and both seats' controls for each CHANGED step, at CHANGES.
IN_CPYTHON, OWN_SEED, OWN_SEAT, STEPS, OUTCOME, MOVER, CHECKSUM, ASKED, CHANGE_COUNT, KEEPS_SEEN, HAS_BOT = range(
    16, 27
)
FLAGS, CHANGES, CAPACITY, SERIAL = range(27, 31)
RECORD_WORDS = 32
# A step's flags. For each seat, a byte above these has the number of the bot that was asked before it, from 1.
CHANGED, NOT_SEEN = 1, 2
CHECKSUM_FACTOR = 0x2545F4914F6CDD1D

# The words at `rules`. DUE points to how many more steps are played before a match is compared with CPython.
CALLBACK, SKIPS_UNSEEN, DUE = range(3)
# What the callback `(side, lane, request)` is asked to do. For a bot, the request is ASK plus its number.
REGISTER, CATCH_UP, SETTLE, COMPARE, ASK = range(5)

# A bot's routine gets only the address of its side, so one table for the process leads from there to the records.
TABLE, TABLE_SIZE, PROBES = "evoduel_sides", 65521, 64
KEY, OWNER, RECORDS, SIDE_NUMBER, ENTRY_WORDS = range(5)

_LARGEST = float(np.finfo(np.float32).max)


class Numbers:
    """Float32s in memory, as a sequence."""

    def __init__(self, address: Address):
        self.address = address

    def __getitem__(self, at: int) -> float:
        return peek_float32(self.address, at)


class Column:
    """Takes the place of the list of an observation's numbers, and puts them straight into a lane of the rows."""

    def __init__(self, address: Address, room: int):
        self.address, self.room, self.count, self.total = address, room, 0, 0

    def __len__(self) -> int:
        return self.count

    def append(self, given: Item) -> None:
        at, number = self.count, _finite(given)
        if at >= self.room:
            raise NotImplementedError("gives an observation of the wrong length")
        poke_float32(self.address, instruction("mul", at, LANES), number)
        self.count, self.total = instruction("add", at, 1), _mixed(self.total, at, number)

    def extend(self, numbers: Iterable[Item]) -> None:
        for number in numbers:
            self.append(number)


@functools.lru_cache(maxsize=64)
def _into_column(flatten: Flattener) -> Callable[[Seen, Column], object]:
    """A generated `flatten` is written again, to append to what it is given and not to a new list."""
    source, start = inspect.getsource(flatten), "def flatten(seen):\n    numbers = []\n"
    if source.startswith(start):
        return generated(source.replace(start, "def flatten(seen, numbers):\n"), flatten.__globals__)
    return lambda seen, numbers: numbers.extend(flatten(seen))


class Seat:
    """What a bot needs in one seat of a match. `generator` is a seed until the bot draws."""

    def __init__(self, generator: Item):
        self.generator, self.memory = generator, [0.0] * MEMORY_SIZE
        self.seen: Item


def _entry_of(side: Address) -> Address:
    for probe in range(PROBES):
        entry = address_of(TABLE) + 8 * ENTRY_WORDS * ((side // ROW + probe) % TABLE_SIZE)
        if peek(entry, KEY) == side:
            return entry
    return 0


def _mixed(total: int, at: int, number: float) -> int:
    odd = instruction("shl", at, 1) | 1
    return instruction("add", total, instruction("mul", bits_of(number) ^ (bits_of(number) >> 31), odd))


def _add_to_checksum(record: Address, total: int) -> None:
    poke(record, CHECKSUM, instruction("add", instruction("mul", peek(record, CHECKSUM), CHECKSUM_FACTOR), total))


def _finite(number: Item) -> float:
    if not abs(real(number)) <= _LARGEST:
        raise NotImplementedError("gives a number that is not finite")
    return real(number)


def routines_of(game: Game, deciders: tuple[Decider, ...]) -> dict[str, Callable[..., int]]:
    """Return the entry points. Below, `cell` is the address of a lane in a group's first row."""
    contract, layout = game.contract, layout_of(game)
    rules, start, practice, step, observe = (
        contract.rules,
        contract.start,
        contract.practice,
        contract.step,
        contract.observe,
    )
    outcome, to_move, margin, reward = contract.outcome, contract.to_move, contract.margin, contract.reward
    truncated, (build_first, build_second) = contract.truncated, contract.builders
    flatten_first, flatten_second = map(_into_column, contract.flatteners)
    first_width, second_width = map(len, game.controls)
    first_seen, second_seen = map(len, game.observations)
    width, side_bytes, has_bots = first_width + second_width, layout.side * ROW, bool(deciders)
    buttons = sum(
        1 << at for at, each in enumerate(game.controls[0].fields + game.controls[1].fields) if each.kind is Kind.BUTTON
    )
    seen_row, outcome_row, points_row = layout.observations, layout.outcome, layout.points

    def side_of(record: Address, cell: Address, seat: int) -> Address:
        return cell + side_bytes * (seat ^ peek(record, OWN_SEAT))

    def may_be_asked(record: Address) -> bool:
        """A bot's routine is called in every step, so after the first it is known whether the match has one."""
        return has_bots and (peek(record, STEPS) == 0 or peek(record, HAS_BOT) == 1)

    # These run in the match's arena.

    def show(record: Address, cell: Address, seat: int, flatten: Callable[[Seen, Column], object], count: int) -> None:
        seen = observe(rules, root(STATE), seat)
        flatten(seen, numbers := Column(side_of(record, cell, seat) + seen_row * ROW, count))
        if len(numbers) != count:
            raise NotImplementedError("gives an observation of the wrong length")
        _add_to_checksum(record, numbers.total)
        if has_bots:
            root(SPARE)[seat].seen = seen if may_be_asked(record) else None

    def show_both(record: Address, cell: Address) -> None:
        show(record, cell, 0, flatten_first, first_seen)
        show(record, cell, 1, flatten_second, second_seen)
        poke(record, KEEPS_SEEN, adds_to_state() or may_be_asked(record))

    def take(state: Item) -> None:
        if state is None:
            raise NotImplementedError("returns None for the state")
        set_root(STATE, state)

    def open_match(record: Address) -> None:
        signed = peek(record, OWN_SEED)
        seed = max(signed, ~signed)
        set_root(RANDOM, 2 * seed + GAME_STREAM)
        if has_bots:
            set_root(SPARE, [Seat(bot_seed(signed, seat)) for seat in range(2)])
        take(practice(rules, seed) if practice is not None and signed < 0 else start(rules, seed))

    def play_step(record: Address) -> None:
        controls = peek(record, CHANGES) + 4 * width * (peek(record, CHANGE_COUNT) - 1)
        first: Item = Numbers(controls)
        second: Item = Numbers(controls + 4 * first_width)
        take(step(rules, root(STATE), build_first(first), build_second(second)))

    def judge(record: Address) -> None:
        if to_move is not None:
            poke(record, MOVER, operator.index(to_move(rules, root(STATE))))
        if peek(record, STEPS):
            ending = outcome(rules, root(STATE))
            if isinstance(ending, bool) or not isinstance(ending, int) or not PLAYING <= ending <= DRAW:
                raise NotImplementedError("gives an outcome that is none of the four")
            poke(record, OUTCOME, operator.index(ending))

    def give_points(record: Address, cell: Address) -> None:
        """These must leave the generator as it is, so they have none: one that draws is left to CPython."""
        state, generator, seat = root(STATE), root(RANDOM), peek(record, OWN_SEAT)
        set_root(RANDOM, None)
        lead = 0.0 if margin is None else _finite(margin(rules, state))
        poke_float32(cell, points_row * LANES, lead * (1 - 2 * seat))
        for each in range(2):
            points = 0.0 if reward is None else _finite(reward(rules, state, each))
            poke_float32(cell, (points_row + 1 + (each ^ seat)) * LANES, points)
        poke(record, ASKED, peek(record, ASKED) & ~TRUNCATED | bool(truncated is not None and truncated(rules, state)))
        set_root(RANDOM, generator)

    def ask(record: Address, cell: Address, seat: int, decide: Decider) -> None:
        own, generator = root(SPARE)[seat], root(RANDOM)
        if (seen := own.seen) is None:
            raise NotImplementedError("is asked in a match that began without a bot")
        set_root(RANDOM, own.generator)
        numbers = decide(root(STATE), seen, peek(record, OWN_SEED), peek(record, STEPS), seat, own.memory)
        own.generator, total = root(RANDOM), 0
        set_root(RANDOM, generator)
        for at, number in enumerate(numbers):
            poke_float32(side_of(record, cell, seat), (CONTROLS + at) * LANES, number)
            total = _mixed(total, at, number)
        poke(record, CHECKSUM, instruction("add", peek(record, CHECKSUM), total))  # The seats may come in any order.

    # These run outside it.

    def attempt(record: Address, function: Callable[..., None], *arguments: Item) -> bool:
        """Return whether the match is still in machine code after this call."""
        if not peek(record, IN_CPYTHON):
            memory.ready(record)
            if call_in(record, function, record, *arguments):
                return True
            memory.clear(record)
            poke(record, IN_CPYTHON, 1)
        return False

    def play(record: Address, cell: Address, flags: int) -> bool:
        """Begin the match, or play its latest logged step. What observing makes is freed at once, if it can be."""
        if not (attempt(record, play_step) if peek(record, STEPS) else attempt(record, open_match)):
            return False
        if not flags & NOT_SEEN:
            memory.ready(record)
            chunk, mark = peek(record, memory.CHUNK), peek(record, memory.NEXT)
            if attempt(record, show_both, cell) and not peek(record, KEEPS_SEEN):
                memory.take_back(record, chunk, mark)
        return attempt(record, judge)

    def reset(record: Address, seed: int, seat: int) -> None:
        memory.clear(record)
        for word in range(IN_CPYTHON, FLAGS):
            poke(record, word, 0)
        poke(record, OWN_SEED, seed)
        poke(record, OWN_SEAT, seat)
        poke(record, SERIAL, peek(record, SERIAL) + 1)

    def reserve(record: Address, steps: int) -> None:
        if steps > peek(record, CAPACITY):
            poke(record, CAPACITY, 2 * steps + 64)
            for word, size in ((FLAGS, 4), (CHANGES, 4 * width)):
                if not (grown := call_c("realloc", peek(record, word), size * peek(record, CAPACITY))):
                    raise NotImplementedError("runs out of memory")
                poke(record, word, grown)

    def log(record: Address, cell: Address, flags: int) -> None:
        """Add the controls in the rows to the log. A side that waits presses nothing."""
        steps, count = peek(record, STEPS), peek(record, CHANGE_COUNT)
        reserve(record, steps + 1)
        row, flags = peek(record, CHANGES) + 4 * width * count, flags | (count == 0)
        for at in range(width):
            seat = int(at >= first_width)
            side = side_of(record, cell, seat)
            number = peek_float32(side, (CONTROLS + at - seat * first_width) * LANES)
            if to_move is not None and peek_int32(side, WAITING * LANES):
                number = 0.0
            poke_float32(row, at, float(number > THRESHOLD) if buttons >> at & 1 else number)
            if count and peek_int32(row, at) != peek_int32(row, at - width):
                flags |= CHANGED
        poke_int32(peek(record, FLAGS), steps, flags | peek(record, ASKED) & ~TRUNCATED)
        poke(record, CHANGE_COUNT, count + (flags & CHANGED))
        poke(record, STEPS, steps + 1)
        poke(record, ASKED, 0)

    def publish(record: Address, cell: Address) -> None:
        poke_int32(cell, outcome_row * LANES, peek(record, OUTCOME))
        for seat in range(2):
            side = side_of(record, cell, seat)
            poke_int32(side, STEP * LANES, peek(record, STEPS))
            if to_move is not None:
                waits = peek(record, OUTCOME) or seat != peek(record, MOVER)
                poke_int32(side, WAITING * LANES, NOT_ITS_TURN if waits else 0)

    def in_cpython(owner: Address, side: Address, lane: int, request: int) -> int:
        return call_address(peek(owner, CALLBACK), side, lane, request)

    def records_of(group: Address, owner: Address) -> Address:
        first, second = _entry_of(group), _entry_of(group + side_bytes)
        if not (first and second and peek(first, OWNER) == peek(second, OWNER) == owner and peek(second, SIDE_NUMBER)):
            return in_cpython(owner, group, 0, REGISTER)
        return peek(first, RECORDS) if not peek(first, SIDE_NUMBER) else in_cpython(owner, group, 0, REGISTER)

    def begin(group: Address, owner: Address, lane: int) -> int:
        if (records := records_of(group, owner)) < 0:
            return RAISED - lane
        record, cell = records + 8 * RECORD_WORDS * lane, group + 4 * lane
        seed, seat, skipped = (
            peek_int32(cell, SEED * LANES),
            peek_int32(cell, SEAT * LANES),
            peek_int32(cell, SKIPPED * LANES),
        )
        poke_int32(cell + side_bytes, SEED * LANES, seed)
        poke_int32(cell + side_bytes, SEAT * LANES, 1 - seat)
        poke_int32(cell + side_bytes, SKIPPED * LANES, skipped)
        for side in (group, group + side_bytes):
            for at in range(MEMORY_SIZE):
                poke_int32(side + MEMORY * ROW, lane * MEMORY_SIZE + at, 0)
        reset(record, seed, seat)
        if skipped:
            poke(record, MOVER, -1)
        elif not play(record, cell, 0) and in_cpython(owner, group, lane, CATCH_UP) < 0:
            return RAISED - lane
        publish(record, cell)
        return 0

    def advance(group: Address, owner: Address, flags: int) -> int:
        if (records := records_of(group, owner)) < 0:
            return RAISED
        over, own_flags = 0, NOT_SEEN if flags & UNSEEN and peek(owner, SKIPS_UNSEEN) else 0
        for lane in range(LANES):
            record, cell = records + 8 * RECORD_WORDS * lane, group + 4 * lane
            if (
                peek_int32(cell, SKIPPED * LANES)
                or peek(record, OUTCOME)
                or (to_move is not None and flags >> lane & 1)
            ):
                continue
            log(record, cell, own_flags)
            if peek(record, STEPS) > MAX_PYTHON_STEPS:
                poke(record, IN_CPYTHON, 1)
            if not play(record, cell, own_flags) and in_cpython(owner, group, lane, CATCH_UP) < 0:
                return RAISED - lane
            publish(record, cell)
            if peek(record, OUTCOME):
                over |= 1 << lane
                poke(peek(owner, DUE), 0, due := peek(peek(owner, DUE), 0) - peek(record, STEPS))
                if due < 0 and not peek(record, IN_CPYTHON) and in_cpython(owner, group, lane, COMPARE) < 0:
                    return RAISED - lane
        return over

    def settle(group: Address, owner: Address, lane: int) -> int:
        if (records := records_of(group, owner)) < 0:
            return RAISED - lane
        record = records + 8 * RECORD_WORDS * lane
        if attempt(record, give_points, group + 4 * lane):
            return peek(record, ASKED) & TRUNCATED
        return RAISED - lane if (status := in_cpython(owner, group, lane, SETTLE)) < 0 else status

    def bot_routine(number: int, decide: Decider) -> Callable[[int, Address, int], int]:
        def routine(_: int, side: Address, __: int) -> int:
            entry = _entry_of(side)
            for lane in range(LANES):
                poke(peek(entry, RECORDS) + 8 * RECORD_WORDS * lane, HAS_BOT, 1)
                if peek_int32(side, SKIPPED * LANES + lane) or peek_int32(side, WAITING * LANES + lane):
                    continue
                record, seat = peek(entry, RECORDS) + 8 * RECORD_WORDS * lane, peek_int32(side, SEAT * LANES + lane)
                cell, shift = side - side_bytes * peek(entry, SIDE_NUMBER) + 4 * lane, 8 + 8 * seat
                if peek(record, ASKED) >> shift & 0xFF:  # The log has no room for a second question in one step.
                    poke(record, IN_CPYTHON, 1)
                if attempt(record, ask, cell, seat, decide):
                    poke(record, ASKED, peek(record, ASKED) | number << shift)
                elif in_cpython(peek(entry, OWNER), side, lane, ASK + number) < 0:
                    return 1 + lane
            return 0

        return routine

    def replay(record: Address, cell: Address, steps: int) -> int:
        """Play a match from its start, as far as its log goes. Return whether machine code got there."""
        changes = peek(record, CHANGE_COUNT)
        reset(record, peek(record, OWN_SEED), peek(record, OWN_SEAT))
        play(record, cell, 0)
        for at in range(steps):
            if peek_int32(peek(record, FLAGS), at) >> 8:
                poke(record, HAS_BOT, 1)
        for at in range(steps):
            flags = peek_int32(peek(record, FLAGS), at)
            for seat in range(2):
                if has_bots and (number := flags >> 8 + 8 * seat & 0xFF):
                    attempt(record, ask, cell, seat, deciders[number - 1])
            poke(record, CHANGE_COUNT, min(changes, peek(record, CHANGE_COUNT) + (flags & CHANGED)))
            poke(record, STEPS, at + 1)
            play(record, cell, flags)
        return int(not peek(record, IN_CPYTHON))

    def release(record: Address) -> int:
        memory.clear(record)
        call_c("free", peek(record, FLAGS))
        call_c("free", peek(record, CHANGES))
        return 0

    return {
        **{each.__name__: each for each in (begin, advance, settle, replay, release)},
        "reserve": lambda record, steps: reserve(record, steps) or 0,  # type: ignore[func-returns-value]
        "points": lambda record, cell: int(attempt(record, give_points, cell)),
        **{f"bot{number}": bot_routine(number, decide) for number, decide in enumerate(deciders, 1)},
    }
