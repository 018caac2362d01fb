"""Batched NumPy: all matches at once, the networks as BLAS matrix products, and finished players dropped."""

import arrays
import numpy as np
from work import Layers, Work


def prepare(work: Work):
    all_mine, theirs, starts = work.layers(work.players), work.layers(work.opponents), work.starts()

    def play():
        scores, lengths = np.zeros(work.shape, np.float32), np.zeros(work.shape, np.int32)
        me, foe = ([np.broadcast_to(field, work.shape) for field in ball] for ball in starts.transpose(1, 2, 0))
        live, score, length = np.ones(work.shape, bool), np.full_like(scores, 0.5), lengths.copy()
        rows, mine = np.arange(len(scores)), all_mine
        for t in range(arrays.R.max_steps):
            width = arrays.half_width(np, np.float32(t))
            my_outputs = _outputs(mine, arrays.inputs(np, me, foe, width))
            foe_outputs = _outputs(theirs, [field.swapaxes(0, 1) for field in arrays.inputs(np, foe, me, width)])
            me, foe = arrays.step(np, me, foe, my_outputs, foe_outputs.swapaxes(1, 2), width)
            live, score, length = arrays.tally(np, me, foe, live, score, length)
            if t % 16 == 15 and (kept := live.any(axis=(1, 2))).mean() < 0.9:
                scores[rows], lengths[rows] = score, length
                rows, live, score, length = (array[kept] for array in (rows, live, score, length))
                me, foe = ([field[kept] for field in ball] for ball in (me, foe))
                mine = [(weights[kept], biases[kept]) for weights, biases in mine]
                if not len(rows):
                    break
        scores[rows], lengths[rows] = score, length
        return scores, lengths

    return play


def _outputs(layers: Layers, inputs) -> np.ndarray:
    """Shapes: 13 of (networks, a, b) -> (4, networks, a, b)."""
    shape = inputs[0].shape
    values = np.stack(inputs, axis=1).reshape(shape[0], len(inputs), -1)
    for weights, biases in layers:
        values = weights @ values
        values += biases[:, :, None]
        values.clip(0, 1, out=values)
    return values.swapaxes(0, 1).reshape(-1, *shape)
