"""Controllers for networks, and for the bots that every game has."""

import functools
from collections.abc import Callable

import numpy as np

from evo.engine.controllers import codec
from evo.engine.controllers.codec import NOISE_SCALES, codec_of
from evo.engine.controllers.controller import Controller, words
from evo.engine.controllers.sparse import sparse
from evo.engine.controllers.unrolled import MAX_CONNECTIONS, Layers, layers_of, unrolled
from evo.engine.layout import ALL_LANES, SKIPPED, STEP, WAITING
from evo.jit.addresses import call, floats, ints, longs, record_at
from evo.jit.compiling import Routine, Templates, rewriter
from evo.jit.injection import injected
from evo.jit.lanes import LANES, ROW, each_lane
from evo.jit.rows import lanes_set, load_row, lowest_bit, splat, store_row
from evo.nets import functions
from evo.nets.evaluator import forward_routine, program_of
from evo.nets.network import Network, Topology
from sims.errors import UserError
from sims.game import Game

gated_update = injected


NETWORK = np.dtype(
    words("table", "encode", "fill_noise", "forward", "remember", "perturb", "decode")
    + words("program", "weights", "scales", "inputs", "actions", "memory", "first_memory", "first_output")
    + words("sparse", "sparse_weights", "sparse_lanes")
)
BASELINE = np.dtype(words("table", "randomise", "decode", "outputs"))


def unrolled_routine(topology: Topology, game: Game, per_lane: bool = False) -> int | None:
    """Return the address of a network's own machine code, if it is small and simple enough to get some."""
    actions = len(game.encoding.output_names)
    if topology.inputs - topology.memory - game.inputs not in (0, 1) or topology.actions != actions:
        raise UserError(
            f"A network with {topology.inputs - topology.memory} inputs and {topology.actions} outputs cannot "
            f"play {game.name}, which needs {game.inputs} inputs and {actions} outputs."
        )
    is_simple = topology.connections <= MAX_CONNECTIONS and not (topology.memory or topology.temperatures)
    layers = layers_of(topology) if is_simple else None
    return _unrolled_routine(layers, game, per_lane) if layers else None


@functools.lru_cache(maxsize=256)
def _unrolled_routine(layers: Layers, game: Game, per_lane: bool) -> int | None:
    if not game.encoding.is_direct or game.has_mask:
        return None
    fill_noise = codec.routine(codec.fill_noise).address if layers.inputs > game.inputs else 0
    return unrolled(layers, game.encoding, fill_noise, per_lane)


def network_controller(network: Network, game: Game, temperature: float) -> Controller:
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
    sparse_fields = (few.routine, few_weights.ctypes.data, few.most_lanes) if few else (0, 0, -1)
    data = np.array([(tables.table, *routines, *addresses, *sizes, *sparse_fields)], NETWORK)
    rows = program.rows + len(topology.outputs) + 1
    owns = data, program, tables, weights, few_weights, scales
    return Controller(_routine(_network).address, data.ctypes.data, rows, owns)


def baseline_controller(game: Game, random: bool) -> Controller:
    tables = codec_of(game, False)
    randomise, outputs = codec.routine(codec.randomise).address if random else 0, len(game.encoding.output_names)
    data = np.array([(tables.table, randomise, tables.decode, outputs)], BASELINE)
    return Controller(_routine(_baseline).address, data.ctypes.data, outputs + 1, (data, tables))


def random_move_controller(game: Game) -> Controller:
    tables = codec_of(game, False)
    return Controller(codec.routine(codec.random_move).address, tables.table, owns=tables)


@functools.cache
def _routine(template: Callable[[int, int, int], int]) -> Routine:
    copies = rewriter()
    given = {"gated_update": copies.function(functions.gated_update)}
    templates = Templates(__name__, copies.fingerprint, **given)
    templates.helpers(_forward, _remember_lane)
    return templates.routine(template)


def _forward(own: np.record, rows: int, due: int) -> None:
    count = 0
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
    own = record_at(data, NETWORK)
    outputs = rows + own.first_output * ROW
    for lane in range(LANES if own.memory else 0):
        for cell in range(own.memory if ints(side)[STEP * LANES + lane] == 0 else 0):
            floats(rows)[(own.first_memory + cell) * LANES + lane] = 0
    due = ~(lanes_set(side + SKIPPED * ROW) | lanes_set(side + WAITING * ROW)) & ALL_LANES
    if not due:
        return 0
    call(own.encode, own.table, side, rows)
    if own.fill_noise:
        call(own.fill_noise, side, rows + own.inputs * ROW, 0)
    _forward(own, rows, due)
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
    floats(memory)[lane] = old if ints(side)[WAITING * LANES + lane] else new


def remember(data: int, side: int, rows: int) -> int:
    own = record_at(data, NETWORK)
    for cell in range(own.memory):
        candidate = rows + (own.first_output + own.actions + cell) * ROW
        each_lane(
            _remember_lane, (side, rows + (own.first_memory + cell) * ROW, candidate, candidate + own.memory * ROW)
        )
    return 0


def _baseline(data: int, side: int, rows: int) -> int:
    own = record_at(data, BASELINE)
    if own.randomise:
        call(own.randomise, own.table, side, rows)
    else:
        for index in range(own.outputs):
            store_row(rows + index * ROW, splat(np.float32(0)))
    return int(call(own.decode, own.table, side, rows))
