"""PPO's loss and its gradient.

For each sample, with the ratio r of the new to the old probability of what was drawn, and the advantage A, it is

    -min(r A, clip(r) A) + value_weight (value - return)^2 / 2 - entropy H + magnet KL(policy, average policy)
        + barrier KL(uniform, policy)

The entropy's pull fades as an action becomes rare, and the barrier's does not, so no action dies out.

A button is a Bernoulli draw, a choice a categorical one, and an axis a logistic one. An axis has no uniform draw to
be pulled towards, so its H is `log(noise) - mean^2 - variance`, and its KL is the squared distance of the means.
It has no barrier.
"""

import functools
from collections.abc import Callable

import numba
import numpy as np

from evo.engine.controllers.codec import AXIS, CHOICE, HEAD, TABLE
from evo.jit.addresses import floats, record_at, records_at
from evo.jit.compiling import rewriter
from evo.jit.injection import injected
from evo.jit.lanes import LANES, ROW, each_lane
from evo.jit.rows import prefetch_row, splat, store_row
from evo.nets import functions
from evo.nets.mlp import BLOCK, add_weight_gradients, kernel_templates, padded, run_pass, transpose
from evo.training.methods.ppo import distributions
from evo.training.methods.ppo.samples import SliceRows

_ADDRESSES = "parameters transposed average table forward backward weights temperatures old_temperatures"
_SIZES = "layers backward_count line first_output first_gradient first_noise length"
# `length` slices follow each other through the memory, or are just handled together.
LOSS = np.dtype(
    [(name, "i8") for name in (*_ADDRESSES.split(), *_SIZES.split(), *(f"{name}_row" for name in SliceRows._fields))]
    + [(name, "f4") for name in ("advantage_scale", "clip", "value_weight", "entropy", "magnet", "barrier")],
    align=True,
)
# Rows of scratch memory. Those up to SUMS add up over a chunk. Then come four rows for each output.
ENTROPY, KL, VALUE_ERROR, CLIPPED, SUMS = range(5)
NEW, OLD, WEIGHT, TOP, TOTAL, CHOSEN, CHOSEN_OUTPUT, MEAN, LEGAL, OUTPUT_ROWS = range(SUMS, SUMS + 10)
NEVER = np.float32(-np.inf)
ZERO, ONE = np.float32(0), np.float32(1)

Terms = tuple[float, float, float]

# Injected:
exp = log = gated_update = gate_gradients = button_terms = button_gradient = axis_terms = axis_gradient = injected


def scratch_rows(outputs: int, memory: int) -> int:
    return OUTPUT_ROWS + 4 * outputs + 2 + padded(memory)


@functools.cache
def gradient_kernel() -> Callable[..., int]:
    """Return `(loss, chunks, gradients, sums, work, scratch)`, which fills in a gradient and sums for each chunk.

    A chunk is a row of slices' addresses. `work` has a line for each sample of `length` + 1 slices.
    """
    copies = rewriter()
    names = "exp", "log", "gate_gradients", "button_terms", "button_gradient", "axis_terms", "axis_gradient"
    called = {name: getattr(distributions, name) for name in names} | {"gated_update": functions.gated_update}
    functions_called = {name: copies.function(function) for name, function in called.items()}
    templates = kernel_templates(__name__, copies.fingerprint, **functions_called)
    templates.helpers(
        _button_lane, _axis_lane, _top_lane, _total_lane, _choice_lane, _weight_lane, _button_gradient_lane,
        _axis_gradient_lane, _mean_lane, _member_gradient_lane, _update_cell, _cell_gradients, _keep_cell, _add_cell,
    )  # fmt: skip
    templates.subroutines(_softmax, _log_probabilities, _output_gradients, _forward, _backward)
    word, table = numba.int64, numba.float32[:, ::1]
    signature = word(numba.from_dtype(LOSS)[::1], word[:, ::1], table, table, word, word)
    kernel: Callable[..., int] = templates.function(_chunks, signature)
    return kernel


def _button_lane(lane: int, scratch: int, target: int, output: int, drawn: int) -> None:
    log_probability, entropy = button_terms(floats(output)[lane], floats(drawn)[lane])
    counts = floats(drawn)[lane] > NEVER
    floats(scratch)[target * LANES + lane] += log_probability if counts else ZERO
    floats(scratch)[ENTROPY * LANES + lane] += entropy if counts and target == NEW else ZERO


def _axis_lane(lane: int, scratch: int, target: int, output: int, drawn: int, noise: float) -> None:
    log_probability, entropy = axis_terms(floats(output)[lane], floats(drawn)[lane], noise)
    counts = floats(drawn)[lane] > NEVER
    floats(scratch)[target * LANES + lane] += log_probability if counts else ZERO
    floats(scratch)[ENTROPY * LANES + lane] += entropy if counts and target == NEW else ZERO


def _top_lane(lane: int, scratch: int, output: int, drawn: int) -> None:
    rows, value, draw = floats(scratch + 4 * lane), floats(output)[lane], floats(drawn)[lane]
    rows[TOP * LANES] = value if draw > NEVER and value > rows[TOP * LANES] else rows[TOP * LANES]
    rows[CHOSEN_OUTPUT * LANES] = value if draw > rows[CHOSEN * LANES] else rows[CHOSEN_OUTPUT * LANES]
    rows[CHOSEN * LANES] = draw if draw > rows[CHOSEN * LANES] else rows[CHOSEN * LANES]


def _total_lane(lane: int, scratch: int, output: int, drawn: int) -> None:
    rows = floats(scratch + 4 * lane)
    shifted = floats(output)[lane] - rows[TOP * LANES] if floats(drawn)[lane] > NEVER else ZERO
    weight = exp(shifted) if floats(drawn)[lane] > NEVER else ZERO
    rows[TOTAL * LANES] += weight
    rows[MEAN * LANES] += weight * shifted


def _softmax(scratch: int, outputs: int, drawn: int, size: int) -> None:
    """Fill in the largest legal output, the sum of exponentials below it, and the member that was drawn."""
    for row, start in ((TOP, NEVER), (CHOSEN, NEVER), (CHOSEN_OUTPUT, ZERO), (TOTAL, ZERO), (MEAN, ZERO)):
        store_row(scratch + row * ROW, splat(start))
    for member in range(size):
        each_lane(_top_lane, (scratch, outputs + member * ROW, drawn + member * ROW))
    for member in range(size):
        each_lane(_total_lane, (scratch, outputs + member * ROW, drawn + member * ROW))


def _choice_lane(lane: int, scratch: int, target: int) -> None:
    rows = floats(scratch + 4 * lane)
    counts, normaliser = rows[CHOSEN * LANES] > NEVER, log(rows[TOTAL * LANES])
    rows[target * LANES] += rows[CHOSEN_OUTPUT * LANES] - rows[TOP * LANES] - normaliser if counts else ZERO
    rows[ENTROPY * LANES] += normaliser - rows[MEAN * LANES] / rows[TOTAL * LANES] if counts and target == NEW else ZERO


def _log_probabilities(
    heads: np.ndarray, scratch: int, target: int, outputs: int, drawn: int, temperatures: int
) -> None:
    store_row(scratch + target * ROW, splat(ZERO))
    for head in heads:
        output, draw = outputs + head.first * ROW, drawn + head.first * ROW
        if head.kind == CHOICE:
            _softmax(scratch, output, draw, head["size"])
            each_lane(_choice_lane, (scratch, target))
        elif head.kind == AXIS:
            each_lane(_axis_lane, (scratch, target, output, draw, floats(temperatures)[head.first]))
        else:
            each_lane(_button_lane, (scratch, target, output, draw))


def _weight_lane(lane: int, scratch: int, advantages: int, scale: float, clip: float) -> None:
    """The derivative of the clipped objective with respect to the log of the probability."""
    rows = floats(scratch + 4 * lane)
    change, advantage = rows[NEW * LANES] - rows[OLD * LANES], floats(advantages)[lane] * scale
    ratio = exp(change)
    clipped = ratio > ONE + clip if advantage > 0 else ratio < ONE - clip
    rows[WEIGHT * LANES] = ZERO if clipped else -advantage * ratio
    rows[KL * LANES] += ratio - ONE - change
    rows[CLIPPED * LANES] += ONE if clipped else ZERO


def _button_gradient_lane(lane: int, scratch: int, at: int, drawn: int, step: int, terms: Terms) -> None:
    """`at` is the output's row, and each `step` further are the average's, the gradient's and its noise's."""
    weight, draw = floats(scratch)[WEIGHT * LANES + lane], floats(drawn)[lane]
    gradient = button_gradient(floats(at)[lane], draw, weight, floats(at + step)[lane], *terms)
    floats(at + 2 * step)[lane] = gradient if draw > NEVER else ZERO


def _axis_gradient_lane(lane: int, scratch: int, at: int, drawn: int, step: int, terms: Terms) -> None:
    weight, draw = floats(scratch)[WEIGHT * LANES + lane], floats(drawn)[lane]
    of_mean, of_noise = axis_gradient(floats(at)[lane], draw, weight, floats(at + step)[lane], *terms)
    floats(at + 2 * step)[lane] = of_mean if draw > NEVER else ZERO
    floats(at + 3 * step)[lane] += of_noise if draw > NEVER else ZERO


def _mean_lane(lane: int, scratch: int, at: int, drawn: int, step: int, entropy: float, magnet: float) -> None:
    """Leaves the member's probability in its gradient's row, and its regularising term in the average's."""
    rows, output = floats(scratch + 4 * lane), floats(at)[lane]
    probability = exp(output - rows[TOP * LANES]) / rows[TOTAL * LANES] if floats(drawn)[lane] > NEVER else ZERO
    term = (entropy + magnet) * output - magnet * floats(at + step)[lane]
    floats(at + step)[lane], floats(at + 2 * step)[lane] = term, probability
    rows[MEAN * LANES] += probability * term
    rows[LEGAL * LANES] += ONE if floats(drawn)[lane] > NEVER else ZERO


def _member_gradient_lane(lane: int, scratch: int, at: int, drawn: int, step: int, barrier: float) -> None:
    rows, probability, draw = floats(scratch + 4 * lane), floats(at + 2 * step)[lane], floats(drawn)[lane]
    chosen = ONE if draw > NEVER and draw == rows[CHOSEN * LANES] else ZERO
    pull = probability * (floats(at + step)[lane] - rows[MEAN * LANES])
    pull += barrier * (probability - ONE / rows[LEGAL * LANES]) if draw > NEVER else ZERO
    floats(at + 2 * step)[lane] = rows[WEIGHT * LANES] * (chosen - probability) + pull


def _output_gradients(loss: np.record, heads: np.ndarray, scratch: int, drawn: int, step: int) -> None:
    for head in heads:
        at, draw = scratch + (OUTPUT_ROWS + head.first) * ROW, drawn + head.first * ROW
        if head.kind == CHOICE:
            _softmax(scratch, at, draw, head["size"])
            store_row(scratch + MEAN * ROW, splat(ZERO))
            store_row(scratch + LEGAL * ROW, splat(ZERO))
            for offset in range(0, head["size"] * ROW, ROW):
                each_lane(_mean_lane, (scratch, at + offset, draw + offset, step, loss.entropy, loss.magnet))
            for offset in range(0, head["size"] * ROW, ROW):
                each_lane(_member_gradient_lane, (scratch, at + offset, draw + offset, step, loss.barrier))
        elif head.kind == AXIS:
            terms = loss.entropy, loss.magnet, floats(loss.temperatures)[head.first]
            each_lane(_axis_gradient_lane, (scratch, at, draw, step, terms))
        else:
            each_lane(_button_gradient_lane, (scratch, at, draw, step, (loss.entropy, loss.magnet, loss.barrier)))


def _update_cell(cell: int, new: int, old: int, candidates: int, cells: int, left: int) -> None:
    """One sample's cells take the place of lanes, and only `left` of them are real."""
    updated = gated_update(floats(old)[cell], floats(candidates)[cell], floats(candidates)[cells + cell])
    floats(new)[cell] = updated if cell < left else floats(new)[cell]


def _cell_gradients(cell: int, later: int, old: int, candidates: int, results: int, cells: int) -> None:
    """Leaves the gradients of the old memory in `later`, and those of the candidates and the gates in two rows."""
    inputs = floats(old)[cell], floats(candidates)[cell], floats(candidates)[cells + cell]
    floats(later)[cell], floats(results)[cell], floats(results)[LANES + cell] = gate_gradients(
        floats(later)[cell], *inputs
    )


def _keep_cell(cell: int, target: int, source: int, left: int) -> None:
    floats(target)[cell] = floats(source)[cell] if cell < left else floats(target)[cell]


def _add_cell(cell: int, target: int, source: int) -> None:
    floats(target)[cell] += floats(source)[cell]


def _forward(loss: np.record, heads: np.ndarray, at: int, before: int, work: int, spare: int, scratch: int) -> None:
    """Run one slice, and leave the loss's gradient at its outputs. `before` is its track's previous slice, or 0."""
    line, actions, cells = loss.line, loss.drawn_row - loss.outputs_row, loss.outputs_row - loss.memory_row
    outputs, drawn, rows = work + 4 * loss.first_output, at + loss.drawn_row * ROW, scratch + OUTPUT_ROWS * ROW
    transpose(at, LANES, loss.outputs_row, LANES, work, line)
    for lane in range(LANES if before and cells else 0):
        for first in range(0, cells if floats(before + loss.done_row * ROW)[lane] == 0 else 0, LANES):
            own, earlier = work + 4 * (lane * line + first), work + 4 * ((lane - LANES) * line + first)
            memory, candidates = 4 * loss.memory_row, 4 * (loss.first_output + actions)
            each_lane(_update_cell, (own + memory, earlier + memory, earlier + candidates, cells, cells - first))
    run_pass(loss.forward, loss.layers, work, loss.parameters)
    transpose(outputs, line, LANES, actions, rows, LANES)
    if loss.magnet:
        transpose(at, LANES, loss.outputs_row, LANES, spare, line)
        run_pass(loss.forward, loss.layers, spare, loss.average)
        transpose(spare + 4 * loss.first_output, line, LANES, actions, rows + actions * ROW, LANES)
    for target, source, noise in (
        (OLD, at + loss.outputs_row * ROW, loss.old_temperatures),
        (NEW, rows, loss.temperatures),
    ):
        _log_probabilities(heads, scratch, target, source, drawn, noise)
    each_lane(_weight_lane, (scratch, at + loss.advantage_row * ROW, loss.advantage_scale, loss["clip"]))
    _output_gradients(loss, heads, scratch, drawn, actions * ROW)
    gradients, value = outputs + 4 * loss.first_gradient, actions + 2 * cells
    transpose(rows + 2 * actions * ROW, LANES, actions, LANES, gradients, line)
    for lane in range(LANES):
        target = floats(at + loss.value_row * ROW)[lane] + floats(at + loss.advantage_row * ROW)[lane]
        error = floats(outputs)[lane * line + value] - target
        floats(gradients)[lane * line + value] = loss.value_weight * error
        floats(scratch)[VALUE_ERROR * LANES + lane] += error * error


def _backward(loss: np.record, at: int, work: int, carried: int, last: bool) -> None:
    """Backpropagation through time.

    `carried` has two spare rows, and then the gradient of the memory that this slice hands on.
    Each of its rows has up to LANES cells of one sample.
    """
    actions, cells = loss.drawn_row - loss.outputs_row, loss.outputs_row - loss.memory_row
    memory, candidates, gradients = 4 * loss.memory_row, 4 * (loss.first_output + actions), 4 * loss.first_gradient
    for first in range(0, cells, LANES):
        for lane in range(LANES):
            own, later = work + 4 * (lane * loss.line + first), carried + (2 + first + lane) * ROW
            if last or floats(at + loss.done_row * ROW)[lane] != 0:
                store_row(later, splat(ZERO))
            each_lane(_cell_gradients, (later, own + memory, own + candidates, carried, cells))
            each_lane(_keep_cell, (own + gradients + candidates, carried, cells - first))
            each_lane(_keep_cell, (own + gradients + candidates + 4 * cells, carried + ROW, cells - first))
    run_pass(loss.backward, loss.backward_count, work, loss.transposed)
    for first in range(0, cells, LANES):
        for lane in range(LANES):
            own = work + 4 * (lane * loss.line + first)
            each_lane(_add_cell, (carried + (2 + first + lane) * ROW, own + gradients + memory))


def _chunks(
    losses: np.ndarray, chunks: np.ndarray, gradients: np.ndarray, sums: np.ndarray, work: int, scratch: int
) -> int:
    loss = losses[0]
    table = record_at(loss.table, TABLE)
    heads, actions = records_at(table.heads, table.head_count, HEAD), table.output_count
    stride, length, carried = 4 * LANES * loss.line, loss.length, scratch + (OUTPUT_ROWS + 4 * actions) * ROW
    for chunk in range(len(chunks)):
        gradient = gradients[chunk]
        gradient[:] = 0
        for row in range(OUTPUT_ROWS + 4 * actions):
            store_row(scratch + row * ROW, splat(ZERO))
        for first in range(0, chunks.shape[1], length):
            for index in range(length):
                before = chunks[chunk, first + index - 1] if index else 0
                for row in range(loss.size_row):  # The slices are shuffled, so the CPU cannot guess the next.
                    prefetch_row(chunks[chunk, min(first + index + 1, chunks.shape[1] - 1)] + row * ROW)
                at = chunks[chunk, first + index]
                _forward(loss, heads, at, before, work + index * stride, work + length * stride, scratch)
            for index in range(length - 1, -1, -1):
                _backward(loss, chunks[chunk, first + index], work + index * stride, carried, index == length - 1)
                if index % (BLOCK // LANES) == 0:  # now, while the block is in the cache
                    add_weight_gradients(loss.weights, 2 * loss.layers, work + index * stride, gradient.ctypes.data)
        for lane in range(LANES):
            for row in range(SUMS):
                sums[chunk, row] += floats(scratch)[row * LANES + lane]
            for output in range(actions):
                gradient[loss.first_noise + output] += floats(scratch)[
                    (OUTPUT_ROWS + 3 * actions + output) * LANES + lane
                ]
    return 0
