"""Real-time players as routines `(data, side, scratch)` that fill in a side's controls for every lane.

The arena calls them through their addresses, so each game and each bot is compiled once, whoever it meets.
A routine returns 0, or 1 + a lane in which the player raised. Its scratch rows last from step to step.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np

from evo.engine.controllers import codec
from evo.engine.controllers.bots import PlainBot, compiled_bot
from evo.engine.controllers.codec import NOISE_SCALES, codec_of
from evo.engine.controllers.sparse import sparse
from evo.engine.controllers.unrolled import MAX_CONNECTIONS, Layers, layers_of, unrolled
from evo.engine.layout import CONTROLS, HOLDING, SKIPPED, STEP, layout_of
from evo.jit.addresses import call, floats, ints, longs, untyped
from evo.jit.compiling import ROUTINE_TYPE, Routine, Templates, rewriter
from evo.jit.lanes import LANES, ROW, each_lane
from evo.jit.rows import lanes_set, load_row, lowest_bit, splat, store_row
from evo.nets import functions
from evo.nets.evaluator import forward_routine, program_of
from evo.nets.network import Network, Topology
from evo.players import Player
from evo.players.bots import Baseline, Bot
from evo.players.handicap import handicap_of
from sims.errors import UserError
from sims.game import RealTimeGame

gated_update: Any = None  # injected


def _words(*names: str) -> list[tuple[str, type]]:
    return [(name, np.int64) for name in names]


# A routine's address is 0 where that part is left out.
NETWORK = np.dtype(
    _words("table", "encode", "fill_noise", "forward", "remember", "perturb", "decode")
    + _words("program", "weights", "scales", "inputs", "actions", "memory", "first_memory", "first_output")
    + _words("sparse", "sparse_weights", "sparse_lanes")
)
BASELINE = np.dtype(_words("table", "randomise", "decode", "outputs"))
HANDICAP = np.dtype(
    _words("routine", "data", "scratch", "random", "random_data", "fill_noise", "controls", "observations")
    + _words("delay", "hold")
    + [("mistakes", np.float32)],
    align=True,
)


@dataclass(slots=True)
class Controller:
    routine: int
    data: int = 0
    scratch_rows: int = 0
    owns: object = None  # whatever the two addresses point into
    plain: PlainBot | None = None  # the bot behind it, if that is not compiled

    def __call__(self, side: int, scratch: int) -> int:
        return int(ROUTINE_TYPE(self.routine)(self.data, side, scratch))


def controller_of(player: Player, game: RealTimeGame, *, plain: bool = False) -> Controller:
    """Return the routine that plays for `player`. With `plain`, a bot runs as Python even if it compiles."""
    handicap = handicap_of(player)
    match handicap.player:
        case Network() as network:
            inner = _network_controller(network, game, handicap.temperature)
        case Baseline(random):
            inner = _baseline_controller(game, random)
        case Bot() as bot:
            compiled = [] if plain else compiled_bot(bot, game)
            if isinstance(compiled, Routine):
                inner = Controller(compiled.address)
            else:
                in_python = PlainBot(bot, game, compiled)
                inner = Controller(in_python.callback.address, plain=in_python)
        case other:
            raise UserError(f"{type(other).__name__} players need a board game, and {game.name} is a real-time game.")
    return with_handicaps(inner, game, handicap.delay, handicap.hold, handicap.mistakes)


def unrolled_routine(topology: Topology, game: RealTimeGame, per_lane: bool = False) -> int | None:
    """Return the address of a network's own machine code, if it is small and simple enough to get some."""
    if not topology.fits(game):
        raise UserError(
            f"A network with {topology.inputs - topology.memory} inputs and {topology.actions} outputs cannot "
            f"play {game.name}, which has {game.inputs} observations and {game.outputs} buttons."
        )
    is_simple = topology.connections <= MAX_CONNECTIONS and not (topology.memory or topology.temperatures)
    layers = layers_of(topology) if is_simple else None
    return _unrolled_routine(layers, game, per_lane) if layers else None


@functools.lru_cache(maxsize=256)
def _unrolled_routine(layers: Layers, game: RealTimeGame, per_lane: bool) -> int | None:
    if not game.encoding.is_direct:
        return None
    fill_noise = codec.routine(codec.fill_noise).address if layers.inputs > game.inputs else 0
    return unrolled(layers, game.encoding, fill_noise, per_lane)


def _network_controller(network: Network, game: RealTimeGame, temperature: float) -> Controller:
    topology = network.topology
    if routine := unrolled_routine(topology, game):
        return Controller(routine, network.parameters.ctypes.data, 1, network)
    program, tables = program_of(topology), codec_of(game)
    weights, scales = program.weights(network.parameters), None
    if topology.temperatures and temperature:
        temperatures = np.array(topology.temperatures, np.float32) * np.float32(temperature)
        scales = np.array([(tables.table, temperatures.ctypes.data)], NOISE_SCALES), temperatures
    routines = (
        tables.encode,
        codec.routine(codec.fill_noise).address if topology.takes_noise(game) else 0,
        forward_routine().address,
        _routine(remember).address if topology.memory else 0,
        codec.routine(codec.perturb).address if scales else 0,
        tables.decode,
    )
    addresses = program.address, weights.ctypes.data, scales[0].ctypes.data if scales else 0
    sizes = game.inputs, topology.actions, topology.memory, topology.inputs - topology.memory, program.rows
    few = sparse(layers) if (layers := layers_of(topology)) else None
    few_weights = few.weights(network.parameters) if few else weights
    few_words = (few.routine, few_weights.ctypes.data, few.most_lanes) if few else (0, 0, -1)
    data = np.array([(tables.table, *routines, *addresses, *sizes, *few_words)], NETWORK)
    rows = program.rows + len(topology.outputs) + 1
    owns = data, program, tables, weights, few_weights, scales
    return Controller(_routine(_network).address, data.ctypes.data, rows, owns)


def _baseline_controller(game: RealTimeGame, random: bool) -> Controller:
    tables = codec_of(game, False)
    randomise = codec.routine(codec.randomise).address if random else 0
    data = np.array([(tables.table, randomise, tables.decode, game.outputs)], BASELINE)
    return Controller(_routine(_baseline).address, data.ctypes.data, game.outputs + 1, (data, tables))


def with_handicaps(inner: Controller, game: RealTimeGame, delay: int, hold: int = 1, mistakes: float = 0) -> Controller:
    if not (delay or mistakes or hold > 1):
        return inner
    layout = layout_of(game)
    controls, observations = layout.observations - CONTROLS, layout.side - layout.observations
    slips = _baseline_controller(game, random=True) if mistakes else Controller(0)
    fill_noise = codec.routine(codec.fill_noise).address if mistakes else 0
    own_rows = 1 + controls + delay * observations + slips.scratch_rows
    words = inner.routine, inner.data, own_rows * ROW, slips.routine, slips.data, fill_noise, controls, observations
    data = np.array([(*words, delay, hold, mistakes)], HANDICAP)
    rows = own_rows + inner.scratch_rows
    return Controller(_routine(_handicapped).address, data.ctypes.data, rows, (data, inner, slips), inner.plain)


@functools.cache
def _routine(template: Callable[[int, int, int], int]) -> Routine:
    copies = rewriter()
    injected = {"gated_update": copies.function(functions.gated_update)}
    templates = Templates(__name__, copies.fingerprint, **injected)
    templates.helpers(_forward, _remember_lane, _swap_with_oldest, _copy_lane)
    return templates.routine(template)


def _forward(own: Any, side: int, rows: int) -> None:
    due, count = ~(lanes_set(side + SKIPPED * ROW) | lanes_set(side + HOLDING * ROW)) & ((1 << LANES) - 1), 0
    for lane in range(LANES if own.sparse else 0):
        count += due >> lane & 1
    if count > own.sparse_lanes:
        call(own.forward, own.program, own.weights, rows)
        return
    for index in range(own.actions + 2 * own.memory):
        store_row(rows + longs(own.program)[2 + index], splat(np.float32(0)))
    while due:
        first = lowest_bit(due)
        due &= due - 1
        call(own.sparse, own.sparse_weights, rows, first * LANES + (lowest_bit(due) if due else first))
        due &= due - 1


def _network(data: int, side: int, rows: int) -> int:
    """The memory stays in the rows of its inputs. The outputs are gathered in the rows after the program's."""
    own = numba.carray(untyped(data), 1, NETWORK)[0]
    outputs = rows + own.first_output * ROW
    call(own.encode, own.table, side, rows)
    if own.fill_noise:
        call(own.fill_noise, side, rows + own.inputs * ROW, 0)
    for lane in range(LANES if own.memory else 0):
        for cell in range(own.memory if ints(side)[STEP * LANES + lane] == 0 else 0):
            floats(rows)[(own.first_memory + cell) * LANES + lane] = 0
    _forward(own, side, rows)
    for index in range(own.actions + 2 * own.memory):
        store_row(outputs + index * ROW, load_row(rows + longs(own.program)[2 + index]))
    if own.remember:
        call(own.remember, data, side, rows)
    if own.perturb:
        call(own.perturb, own.scales, side, outputs)
    return int(call(own.decode, own.table, side, outputs))


def _remember_lane(lane: int, side: int, memory: int, candidate: int, gate: int) -> None:
    old = floats(memory)[lane]
    new = gated_update(old, floats(candidate)[lane], floats(gate)[lane])
    floats(memory)[lane] = old if ints(side)[HOLDING * LANES + lane] else new


def remember(data: int, side: int, rows: int) -> int:
    own = numba.carray(untyped(data), 1, NETWORK)[0]
    for cell in range(own.memory):
        candidate = rows + (own.first_output + own.actions + cell) * ROW
        each_lane(
            _remember_lane, (side, rows + (own.first_memory + cell) * ROW, candidate, candidate + own.memory * ROW)
        )
    return 0


def _baseline(data: int, side: int, rows: int) -> int:
    own = numba.carray(untyped(data), 1, BASELINE)[0]
    if own.randomise:
        call(own.randomise, own.table, side, rows)
    else:
        for index in range(own.outputs):
            store_row(rows + index * ROW, splat(np.float32(0)))
    return int(call(own.decode, own.table, side, rows))


def _copy_lane(lane: int, source: int, target: int, rows: int) -> None:
    for row in range(rows):
        floats(target)[row * LANES + lane] = floats(source)[row * LANES + lane]


def _swap_with_oldest(lane: int, step: int, seen: int, ring: int, observations: int, delay: int) -> None:
    for slot in range(delay if step == 0 else 0):
        _copy_lane(lane, seen, ring + slot * observations * ROW, observations)
    new, old = floats(seen), floats(ring + step % delay * observations * ROW)
    for at in range(lane, observations * LANES, LANES):
        old[at], new[at] = new[at], old[at]


def _handicapped(data: int, side: int, scratch: int) -> int:
    """Scratch holds the noise, the held controls, the last `delay` observations, `random`'s rows and the player's."""
    own = numba.carray(untyped(data), 1, HANDICAP)[0]
    words, controls, held = ints(side), side + CONTROLS * ROW, scratch + ROW
    ring, due = held + own.controls * ROW, 0
    for lane in range(LANES):
        step = words[STEP * LANES + lane]
        if own.delay:
            _swap_with_oldest(lane, step, controls + own.controls * ROW, ring, own.observations, own.delay)
        words[HOLDING * LANES + lane] = np.uint32(step) % np.uint32(own.hold) != 0
        due |= (1 - words[HOLDING * LANES + lane]) << lane
    failed = call(own.routine, own.data, side, scratch + own.scratch) if due else 0
    for lane in range(LANES):
        words[HOLDING * LANES + lane] = 0
        _copy_lane(lane, controls, held, own.controls if due >> lane & 1 else 0)
    if due and own.random:
        call(own.fill_noise, side, scratch, 0)
        call(own.random, own.random_data, side, ring + own.delay * own.observations * ROW)
        for lane in range(LANES):
            _copy_lane(
                lane, controls, held, own.controls if due >> lane & 1 and floats(scratch)[lane] < own.mistakes else 0
            )
    for row in range(own.controls):
        store_row(controls + row * ROW, load_row(held + row * ROW))
    return int(failed)
