"""Real-time players as routines `(data, side, scratch)` that fill in a side's buttons for every lane.

The arena calls them through their addresses, so each game and each bot is compiled once, whoever it meets.
A routine returns 0, or 1 + a lane in which the player raised.
"""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from evo.arena.layout import BUTTONS, SEAT, SEED, STEP
from evo.arena.unrolled import Layers, layers_of, unrolled
from evo.native.addresses import call, floats, ints, longs
from evo.native.compiling import ROUTINE_TYPE, Routine, Templates, rewriter
from evo.native.lanes import LANES, ROW, each_lane
from evo.native.rows import load_row, splat, store_row, where_negative
from evo.nets.encoding import encoding_of
from evo.nets.evaluator import forward_routine, program_of
from evo.nets.network import Network
from evo.players.handicap import Handicapped
from sims import draws
from sims.game import RealTimeGame

# Injected:
noise: Any = None
random_button: Any = None


@dataclass(slots=True)
class Controller:
    routine: int
    data: int = 0
    scratch_rows: int = 0
    owns: Any = None  # whatever the two addresses point into
    plain: Any = None  # the PlainBot behind it, if it is not compiled

    def __call__(self, side: int, scratch: int) -> int:
        return int(ROUTINE_TYPE(self.routine)(self.data, side, scratch))


def network_controller(network: Network, game: RealTimeGame) -> Controller:
    if layers := layers_of(network.topology):
        return Controller(unrolled_routine(layers, game), network.parameters.ctypes.data, 1, network)
    program, (senses, senses_address) = program_of(network.topology), _senses(game)
    # One buffer: the addresses of the program and of the senses, then the weights.
    data = np.empty(4 + len(program.order), np.float32)
    data[:4].view(np.int64)[:] = program.address, senses_address
    data[4:] = program.weights(network.parameters)
    return Controller(_routine(_network).address, data.ctypes.data, program.rows, (data, program, senses))


def handicapped_controller(player: Handicapped, inner: Controller, game: RealTimeGame) -> Controller:
    threshold = np.float32(player.mistakes).view(np.int32)
    data = np.array([inner.routine, inner.data, game.inputs, game.outputs, player.delay, threshold], np.int64)
    rows = inner.scratch_rows + player.delay * game.inputs + 1
    return Controller(_routine(_handicapped).address, data.ctypes.data, rows, (data, inner), inner.plain)


@functools.lru_cache(maxsize=256)
def unrolled_routine(layers: Layers, game: RealTimeGame, per_lane: bool = False) -> int:
    fill_noise = _routine(_fill_noise).address if layers.inputs > game.inputs else 0
    return unrolled(layers, encoding_of(game), fill_noise, per_lane)


@functools.lru_cache(maxsize=64)
def _senses(game: RealTimeGame) -> tuple[np.ndarray, int]:
    """The game's encoding, for `_network`: four int64s, one more for each button, then two scales an observation."""
    encoding = encoding_of(game)
    words = [forward_routine().address, _routine(_fill_noise).address, game.inputs, encoding.mirror_on]
    scales = np.stack([encoding.scale, encoding.mirrored_scale], axis=1).view(np.int64)[:, 0]
    senses = np.concatenate([np.array([*words, *encoding.mirrored_outputs], np.int64), scales])
    return senses, senses.ctypes.data


@functools.cache
def _routine(template: Any) -> Routine:
    copies = rewriter()
    injected = {"noise": copies.function(draws.noise), "random_button": copies.function(draws.random_button)}
    templates = Templates(__name__, copies.fingerprint, **injected)
    templates.helpers(_noise_lane)
    return templates.routine(template)


def _noise_lane(lane: int, side: int, offset: int) -> None:
    words = ints(side)
    draw = noise(words[SEED * LANES + lane], words[STEP * LANES + lane], words[SEAT * LANES + lane])
    floats(side + offset)[lane] = draw


def _fill_noise(side: int, row: int, _: int) -> int:
    return int(each_lane(_noise_lane, (side, row - side)))


def _network(data: int, side: int, rows: int) -> int:
    program, senses = longs(data)[0], longs(longs(data)[1])
    observations, buttons = senses[2], longs(program)[1]
    seen = side + (BUTTONS + buttons) * ROW
    scales = floats(longs(data)[1] + 8 * (4 + buttons))
    mirror = load_row(seen + senses[3] * ROW)
    for index in range(observations):
        scale = where_negative(mirror, splat(scales[2 * index + 1]), splat(scales[2 * index]))
        store_row(rows + index * ROW, load_row(seen + index * ROW) * scale)
    if longs(program)[0] > observations:
        call(senses[1], side, rows + observations * ROW, 0)
    call(senses[0], program, data + 16, rows)
    for button in range(buttons):
        straight = load_row(rows + longs(program)[2 + button])
        mirrored = load_row(rows + longs(program)[2 + senses[4 + button]])
        store_row(side + (BUTTONS + button) * ROW, where_negative(mirror, mirrored, straight))
    return 0


def _handicapped(data: int, side: int, scratch: int) -> int:
    """The scratch rows hold the noise, a ring of the last `delay` observations, and then the player's own."""
    words = longs(data)
    observations, buttons, delay, mistakes = words[2], words[3], words[4], floats(data + 40)[0]
    seen, ring = floats(side + (BUTTONS + buttons) * ROW), floats(scratch + ROW)
    for lane in range(LANES if delay else 0):
        step = ints(side)[STEP * LANES + lane]
        for slot in range(delay if step == 0 else 0):
            for index in range(observations):
                ring[(slot * observations + index) * LANES + lane] = seen[index * LANES + lane]
        oldest = step % delay * observations
        for index in range(observations):
            old, new = (oldest + index) * LANES + lane, index * LANES + lane
            ring[old], seen[new] = seen[new], ring[old]
    failed = call(words[0], words[1], side, scratch + (1 + delay * observations) * ROW)
    each_lane(_noise_lane, (side, scratch - side))
    for lane in range(LANES):
        if floats(scratch)[lane] < mistakes:
            for button in range(buttons):
                floats(side)[(BUTTONS + button) * LANES + lane] = random_button(floats(scratch)[lane], button)
    return int(failed)
