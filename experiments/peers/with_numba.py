"""Numba, one match at a time: float32, fastmath, everything inlined, and layers of constant size.

Each layer is explicit vectors over its neurons, with fused multiply-add. The rules are the game's own functions.
"""

import functools

import numba
import numpy as np
from limit import LANES
from llvmlite import ir
from work import GAME, Work

from evo.jit.compiling import rewriter
from sims.float32 import records
from sims.game import DRAW, FIRST_WINS, PLAYING
from sims.games.pushoff.rules import Buttons

_start, _observe, _step, _outcome = map(rewriter().function, (GAME.start, GAME.observe, GAME.step, GAME.outcome))
_fast = functools.partial(numba.njit, fastmath=True, error_model="numpy")


def prepare(work: Work):
    kernel, rules = _kernel(work.widths), records.for_machine(records.narrowed(GAME.rules))
    mine, theirs = (_flat(work.layers(side)) for side in (work.players, work.opponents))
    return lambda: kernel(rules, mine, theirs, work.seeds)


def _flat(layers) -> np.ndarray:
    """For each network, layer after layer: its biases, then its weights input by input."""
    parts = [part.reshape(len(part), -1) for weights, biases in layers for part in (biases, weights.swapaxes(1, 2))]
    return np.concatenate(parts, axis=1)


@numba.extending.intrinsic(prefer_literal=True)
def _layer(typing, weights, start, values, outputs):
    """Returns the tuple clamp(biases + weights @ values), summed as explicit vectors that stay in registers."""
    count, result = outputs.literal_value, numba.types.UniTuple(numba.float32, outputs.literal_value)

    def emit(context, builder, signature, arguments):
        vector, index, fast = ir.VectorType(ir.FloatType(), count), ir.IntType(32), ("fast",)
        data = builder.gep(context.make_array(weights)(context, builder, arguments[0]).data, [arguments[1]])
        rows = builder.bitcast(data, vector.as_pointer())
        # Several partial sums, so that the additions do not wait for each other.
        sums = [builder.load(rows, align=4)] + [vector(None)] * min(3, 8 * LANES // count - 1)
        for source in range(values.count):
            value = builder.insert_element(vector(None), builder.extract_value(arguments[2], source), index(0))
            value = builder.shuffle_vector(value, value, ir.VectorType(index, count)(None))
            product = builder.fmul(builder.load(builder.gep(rows, [index(1 + source)]), align=4), value, flags=fast)
            sums[source % len(sums)] = builder.fadd(sums[source % len(sums)], product, flags=("contract",))
        total = functools.reduce(builder.fadd, sums)
        for sign, bound in ((">", vector(None)), ("<", vector([1.0] * count))):
            total = builder.select(builder.fcmp_ordered(sign, total, bound), total, bound)
        return context.make_tuple(builder, result, [builder.extract_element(total, index(i)) for i in range(count)])

    return result(weights, numba.intp, values, outputs), emit


@functools.cache
def _kernel(widths: tuple[int, ...]):
    inputs, hidden, depth = widths[0], widths[1], len(widths) - 2
    second, last = (inputs + 1) * hidden, (inputs + 1) * hidden + (depth - 1) * (hidden + 1) * hidden

    @_fast(forceinline=True)
    def act(weights, o):
        side, scale = np.float32(-0.2 if o.x < 0 else 0.2), np.float32(0.2)
        seen = (
            o.x * side, o.y * scale, o.vx * side, o.vy * scale, o.energy,
            o.foe_x * side, o.foe_y * scale, o.foe_vx * side, o.foe_vy * scale, o.foe_energy,
            o.half_width * scale, o.dx * np.float32(-0.5 if o.x < 0 else 0.5), o.dy * np.float32(0.5),
        )  # fmt: skip
        values = _layer(weights, 0, seen, hidden)
        if depth == 2:
            values = _layer(weights, second, values, hidden)
        left, right, boost, dive = _layer(weights, last, values, 4)
        left, right = (right, left) if o.x < 0 else (left, right)
        return Buttons(left > 0.5, right > 0.5, boost > 0.5, dive > 0.5)

    @_fast
    def play(rules, players, opponents, seeds):
        scores = np.empty((len(players), len(opponents), 2 * len(seeds)), np.float32)
        lengths = np.empty(scores.shape, np.int32)
        for player, opponent, match in np.ndindex(scores.shape):
            mine, theirs = players[player], opponents[opponent]
            one, other = (theirs, mine) if match % 2 else (mine, theirs)
            state, outcome = _start(rules, seeds[match // 2]), PLAYING
            while outcome == PLAYING:
                pressed = act(one, _observe(rules, state, 0)), act(other, _observe(rules, state, 1))
                state = _step(rules, state, pressed[0], pressed[1])
                outcome = _outcome(rules, state)
            scores[player, opponent, match] = 0.5 if outcome == DRAW else outcome == FIRST_WINS + match % 2
            lengths[player, opponent, match] = state.t
        return scores, lengths

    return play
