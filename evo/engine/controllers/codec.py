"""A game's `Encoding` as machine code: from a side's observations to a network's inputs, and from outputs to controls.

Each routine takes `(table, side, rows)`, and `rows` are the inputs or the outputs. They need one spare row after them.
"""

import functools
from collections.abc import Callable

import numpy as np

from evo.engine.layout import CONTROLS, SEAT, SEED, SKIPPED, STEP, WAITING, layout_of
from evo.jit.addresses import floats, ints, record_at, records_at
from evo.jit.compiling import Routine, Templates, rewriter
from evo.jit.injection import injected
from evo.jit.lanes import LANES, ROW, each_lane
from evo.jit.rows import load_row, ones_where, splat, store_row, where_negative
from evo.nets import functions
from sims import draws
from sims.board import RESIGN
from sims.controls import Kind
from sims.game import Game

NONE = -1
BUTTON, AXIS, CHOICE = map(int, Kind)

# Every `row` is a byte offset from the side.
TABLE = np.dtype(
    [(name, np.int64) for name in ("inputs", "input_count", "heads", "head_count", "outputs", "output_count")]
    + [("mirror_row", np.int64)]  # negative in a lane that is mirrored
)
INPUT = np.dtype([("row", "i4"), ("member", "i4"), ("seat", "i4"), ("scale", "f4"), ("mirrored_scale", "f4")], True)
HEAD = np.dtype([(name, "i4") for name in ("kind", "row", "first", "size", "seat", "legal_row")], True)
OUTPUT = np.dtype([("kind", "i4"), ("control", "i4"), ("mirrored", "i4"), ("mirrored_sign", "f4")], True)
NOISE_SCALES = np.dtype([("table", np.int64), ("temperatures", np.int64)])

# Injected:
noise = random_button = next_bits = open_unit = logistic_noise = gumbel_noise = axis = injected


class Codec:
    """The tables of one game. Without `mirrored`, outputs are taken as they are."""

    def __init__(self, game: Game, mirrored: bool = True):
        encoding, seen = game.encoding, layout_of(game).observations

        def number(value: int | None) -> int:
            return NONE if value is None else value

        def row(observation: int | None) -> int:
            return NONE if observation is None else (seen + observation) * ROW

        inputs = [(row(i.source), number(i.member), number(i.seat), i.scale, i.mirrored_scale) for i in encoding.inputs]
        heads = [
            (h.kind, (CONTROLS + h.control) * ROW, h.first, h.size, number(h.seat), row(h.legal))
            for h in encoding.heads
        ]
        owners = (head for head in encoding.heads for _ in range(head.size))
        twins = zip(owners, encoding.mirrored_outputs, encoding.mirrored_signs, strict=True)
        outputs = [(head.kind, head.control, twin, sign) for head, twin, sign in twins]
        self._parts = np.array(inputs, INPUT), np.array(heads, HEAD), np.array(outputs, OUTPUT)
        # Without a mirror it is the row of the steps, whose bits are never a negative float's.
        mirror_row = row(encoding.mirror_on) if mirrored and encoding.mirror_on is not None else STEP * ROW
        words = (word for part in self._parts for word in (part.ctypes.data, len(part)))
        self._table = np.array([(*words, mirror_row)], TABLE)
        self.table: int = self._table.ctypes.data
        self.encode = routine(_encode).address
        self.decode = routine(_decode_directly if encoding.is_direct else _decode).address


codec_of = functools.lru_cache(maxsize=128)(Codec)


@functools.cache
def routine(template: Callable[[int, int, int], int]) -> Routine:
    copies = rewriter()
    called = draws.noise, draws.random_button, draws.next_bits, draws.open_unit
    called_too = functions.logistic_noise, functions.gumbel_noise, functions.axis
    given = {function.__name__: copies.function(function) for function in (*called, *called_too)}
    templates = Templates(__name__, copies.fingerprint, **given)
    templates.helpers(
        _noise, _noise_lane, _first_bits_lane, _next_unit, _logistic_lane, _gumbel_lane, _random_lane,
        _output, _control,
    )  # fmt: skip
    return templates.routine(template)


def _decode_directly(table: int, side: int, rows: int) -> int:
    own = record_at(table, TABLE)
    outputs, mirror = records_at(own.outputs, own.output_count, OUTPUT), load_row(side + own.mirror_row)
    for index in range(own.output_count):
        twin = load_row(rows + outputs[index].mirrored * ROW)
        store_row(side + (CONTROLS + index) * ROW, where_negative(mirror, twin, load_row(rows + index * ROW)))
    return 0


def _encode(table: int, side: int, rows: int) -> int:
    own = record_at(table, TABLE)
    inputs, mirror = records_at(own.inputs, own.input_count, INPUT), load_row(side + own.mirror_row)
    for index in range(own.input_count):
        each, target = inputs[index], rows + index * ROW
        numbers = splat(np.float32(1)) if each.row == NONE else load_row(side + each.row)
        if each.member != NONE:
            numbers = ones_where(numbers, splat(np.float32(each.member)))
        store_row(target, numbers * where_negative(mirror, splat(each.mirrored_scale), splat(each.scale)))
        for lane in range(LANES if each.seat != NONE else 0):
            if each.seat != ints(side)[SEAT * LANES + lane]:
                floats(target)[lane] = 0
    return 0


def _output(lane: int, rows: int, outputs: np.ndarray, index: int, mirrored: bool) -> np.float32:
    if mirrored:
        return floats(rows)[outputs[index].mirrored * LANES + lane] * outputs[index].mirrored_sign
    return floats(rows)[index * LANES + lane]


def _control(lane: int, side: int, rows: int, head: np.record, outputs: np.ndarray, mirrored: bool) -> np.float32:
    if head.kind != CHOICE:
        output = _output(lane, rows, outputs, head.first, mirrored)
        return axis(output) if head.kind == AXIS else output
    best, best_output = NONE, np.float32(0)
    for member in range(head.size):
        if head.legal_row == NONE or floats(side + head.legal_row)[member * LANES + lane] != 0:
            output = _output(lane, rows, outputs, head.first + member, mirrored)
            if best == NONE or output > best_output:
                best, best_output = member, output
    return np.float32(max(best, 0))


def _decode(table: int, side: int, rows: int) -> int:
    own = record_at(table, TABLE)
    heads = records_at(own.heads, own.head_count, HEAD)
    outputs = records_at(own.outputs, own.output_count, OUTPUT)
    for index in range(own.head_count):
        head = heads[index]
        for lane in range(LANES):
            if head.seat == NONE or head.seat == ints(side)[SEAT * LANES + lane]:
                mirrored = floats(side + own.mirror_row)[lane] < 0
                floats(side + head.row)[lane] = _control(lane, side, rows, head, outputs, mirrored)
    return 0


def _noise(lane: int, side: int) -> np.float32:
    words = ints(side)
    return noise(words[SEED * LANES + lane], words[STEP * LANES + lane], words[SEAT * LANES + lane])


def _noise_lane(lane: int, side: int, offset: int) -> None:
    floats(side + offset)[lane] = _noise(lane, side)


def fill_noise(side: int, row: int, _: int) -> int:
    """Store each lane's `noise` in a row."""
    return int(each_lane(_noise_lane, (side, row - side)))


def _first_bits_lane(lane: int, side: int, offset: int) -> None:
    ints(side + offset)[lane] = np.int32(_noise(lane, side) * np.float32(draws.NOISE_STEPS))


def _next_unit(lane: int, bits: int) -> np.float32:
    ints(bits)[lane] = drawn = next_bits(ints(bits)[lane])
    return open_unit(drawn)


def _logistic_lane(lane: int, row: int, offset: int, temperature: float) -> None:
    floats(row)[lane] += temperature * logistic_noise(_next_unit(lane, row + offset))


def _gumbel_lane(lane: int, row: int, offset: int, temperature: float) -> None:
    floats(row)[lane] += temperature * gumbel_noise(_next_unit(lane, row + offset))


def perturb(scales: int, side: int, rows: int) -> int:
    """Add noise to the outputs, which makes decoding them a draw from the policy. `scales` is a NOISE_SCALES."""
    given = record_at(scales, NOISE_SCALES)
    own = record_at(given.table, TABLE)
    outputs, bits = records_at(own.outputs, own.output_count, OUTPUT), rows + own.output_count * ROW
    each_lane(_first_bits_lane, (side, bits - side))
    for index in range(own.output_count):
        row, temperature = rows + index * ROW, floats(given.temperatures)[index]
        if outputs[index].kind == CHOICE:
            each_lane(_gumbel_lane, (row, bits - row, temperature))
        else:
            each_lane(_logistic_lane, (row, bits - row, temperature))
    return 0


def _random_lane(lane: int, side: int, row: int, bits: int, kind: int, control: int) -> None:
    drawn = _next_unit(lane, bits) * np.float32(2) - np.float32(1)
    floats(row)[lane] = np.float32(random_button(_noise(lane, side), control)) if kind == BUTTON else drawn


def randomise(table: int, side: int, rows: int) -> int:
    """Fill in outputs that decode to `random`'s controls: a coin for a button, and evenly spread axes and choices."""
    own = record_at(table, TABLE)
    outputs, bits = records_at(own.outputs, own.output_count, OUTPUT), rows + own.output_count * ROW
    each_lane(_first_bits_lane, (side, bits - side))
    for index in range(own.output_count):
        each_lane(_random_lane, (side, rows + index * ROW, bits, outputs[index].kind, outputs[index].control))
    return 0


def random_move(table: int, side: int, _: int) -> int:
    """Choose among a board's legal moves by the noise of the ply, which is the observation after their flags."""
    head = record_at(record_at(table, TABLE).heads, HEAD)
    words, flags = ints(side), floats(side + head.legal_row)
    for lane in range(LANES):
        if words[WAITING * LANES + lane] or words[SKIPPED * LANES + lane]:
            continue
        count, ply = 0, int(flags[head.size * LANES + lane])
        for move in range(head.size):
            count += flags[move * LANES + lane] != 0
        draw = int(noise(words[SEED * LANES + lane], ply, words[SEAT * LANES + lane]) * draws.NOISE_STEPS)
        skip, move = draw * count // draws.NOISE_STEPS, -1
        while skip >= 0 and move + 1 < head.size:
            move += 1
            skip -= flags[move * LANES + lane] != 0
        floats(side + head.row)[lane] = move
    return 0


def keep_legal(table: int, side: int, _: int) -> int:
    """Replace a forbidden member by the first legal one, and release a forbidden button, as `Game.allowed` does."""
    own = record_at(table, TABLE)
    for head in records_at(own.heads, own.head_count, HEAD):
        controls, flags = floats(side + head.row), floats(side + head.legal_row)
        for lane in range(LANES if head.legal_row != NONE else 0):
            if head.seat != NONE and head.seat != ints(side)[SEAT * LANES + lane]:
                continue
            member = controls[lane] if head.kind == CHOICE else np.float32(0)
            if member == RESIGN or (0 <= member < head.size and flags[int(member) * LANES + lane] != 0):
                continue
            controls[lane] = 0
            for other in range(head.size - 1, -1, -1):
                controls[lane] = other if flags[other * LANES + lane] != 0 else controls[lane]
    return 0


def _whole_noise(seed: int, step: int, seat: int) -> int:
    return int(noise(seed, step, seat) * draws.NOISE_STEPS)


def noise_of(seed: int, step: int, seat: int) -> float:
    """Return `sims.draws.noise`, from machine code, which is many times as quick."""
    return routine(_whole_noise)(seed, step, seat) / draws.NOISE_STEPS
