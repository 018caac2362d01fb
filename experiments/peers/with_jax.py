"""JAX: the networks under `vmap`, the physics on whole arrays, the steps in a `scan`, and all under `jit`.

Beyond the usual, it stops once no match is live, and takes the population in blocks of the size that runs faster.
"""

import time

import arrays
import jax
import jax.numpy as jnp
import numpy as np
from work import Work

STRETCH = 20  # steps between looks at whether any match is live; it divides the length of a match
BLOCK_MATCHES = 2048
BLOCK_WEIGHTS = 50_000  # so few stay in the cache


def prepare(work: Work):
    largest = min(len(work.players), max(1, BLOCK_MATCHES // (work.shape[1] * work.shape[2])))
    cached = 2 ** (BLOCK_WEIGHTS // work.players[0].topology.size).bit_length() // 2
    candidates = [_in_blocks(work, size) for size in {largest, min(largest, cached)}]
    return min(candidates, key=_seconds) if len(candidates) > 1 else candidates[0]


def _in_blocks(work: Work, size: int):
    blocks = [work.layers(work.players[first : first + size]) for first in range(0, len(work.players), size)]
    blocks, theirs, starts = jax.device_put((blocks, work.layers(work.opponents), work.starts()))
    compiled = _play.lower(blocks[0], theirs, starts).compile()
    return lambda: [np.concatenate(parts) for parts in zip(*(compiled(b, theirs, starts) for b in blocks), strict=True)]


def _seconds(play) -> float:
    began = time.process_time()
    play()
    return time.process_time() - began


def _outputs(layers, inputs):
    values = jnp.stack(inputs)
    for weights, biases in layers:
        values = jnp.clip(weights @ values + biases, 0, 1)
    return tuple(values)


@jax.jit
def _play(mine, theirs, starts):
    # Arrays are (players, opponents, matches). With the physics under vmap as well, it ran at half the speed.
    one_network = jax.vmap(jax.vmap(_outputs, (None, 0)), (None, 0))
    players, opponents = jax.vmap(one_network), jax.vmap(one_network, (0, 1), 1)

    def step(state, _):
        t, me, foe, tally = state
        width = arrays.half_width(jnp, t)
        my_outputs = players(mine, arrays.inputs(jnp, me, foe, width))
        foe_outputs = opponents(theirs, arrays.inputs(jnp, foe, me, width))
        me, foe = arrays.step(jnp, me, foe, my_outputs, foe_outputs, width)
        return (t + 1, me, foe, arrays.tally(jnp, me, foe, *tally)), None

    shape = len(mine[0][0]), len(theirs[0][0]), len(starts)
    me, foe = (tuple(jnp.broadcast_to(field, shape) for field in ball) for ball in starts.transpose(1, 2, 0))
    tally = jnp.ones(shape, bool), jnp.full(shape, 0.5, jnp.float32), jnp.zeros(shape, jnp.int32)
    *_, (_, scores, lengths) = jax.lax.while_loop(
        lambda state: state[3][0].any() & (state[0] < arrays.R.max_steps),
        lambda state: jax.lax.scan(step, state, length=STRETCH)[0],
        (jnp.float32(0), me, foe, tally),
    )
    return scores, lengths
