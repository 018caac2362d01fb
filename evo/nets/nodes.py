"""Routines for the activations and aggregations that the evaluator does not have built in.

Each is compiled when a network first uses it, so a default run pays for none of them.
"""

import functools
from collections.abc import MutableSequence
from typing import cast

import numpy as np

from evo.jit.addresses import floats, longs
from evo.jit.compiling import Routine, Templates, rewriter
from evo.jit.injection import injected
from evo.jit.lanes import LANES, ROW, each_lane
from evo.nets.functions import ACTIVATIONS, AGGREGATIONS
from evo.nets.program import INSTRUCTION_WORDS

_, PRODUCT, MAX, MIN, MAXABS, MEDIAN, MEAN = range(len(AGGREGATIONS))
_HALF = cast(float, np.float32(0.5))

# Injected:
activation = injected
AGGREGATION = 0


@functools.cache
def node_routine(name: str) -> Routine:
    if name in AGGREGATIONS:
        templates = Templates(__name__, name, AGGREGATION=AGGREGATIONS.index(name))
        templates.helpers(_combine, _median)
        return templates.routine(_aggregate)
    copies = rewriter()
    function = copies.function(ACTIVATIONS[name])
    templates = Templates(__name__, copies.fingerprint, activation=function)
    templates.helpers(_activate_lane)
    return templates.routine(_activate)


def _activate_lane(lane: int, row: int) -> None:
    floats(row)[lane] = activation(floats(row)[lane])


def _activate(row: int, _: int, __: int) -> int:
    return int(each_lane(_activate_lane, (row,)))


def _combine(so_far: float, term: float) -> float:
    if AGGREGATION == PRODUCT:
        return so_far * term
    if AGGREGATION == MEAN:
        return so_far + term
    beyond = term > so_far if AGGREGATION == MAX else term < so_far if AGGREGATION == MIN else abs(term) > abs(so_far)
    return term if beyond else so_far


def _median(terms: MutableSequence[float], count: int, result: MutableSequence[float]) -> None:
    """An exchange sort of whole rows: its steps do not depend on the values, so the lanes stay together."""
    for end in range(1, count):
        for upper in range(end * LANES, 0, -LANES):
            for at in range(upper, upper + LANES):
                a, b = terms[at - LANES], terms[at]
                terms[at - LANES], terms[at] = (b, a) if b < a else (a, b)
    for lane in range(LANES):
        low, high = terms[(count - 1) // 2 * LANES + lane], terms[count // 2 * LANES + lane]
        result[lane] = low if count % 2 else (low + high) * _HALF


def _aggregate(instruction: int, weights: int, rows: int) -> int:
    """`weights` holds the bias, the gain and a weight for each source. Returns the address after them."""
    words, weight = longs(instruction), floats(weights)
    target, count = floats(rows + words[1]), words[3]
    terms = floats(rows + words[1] + ROW)  # The rows of later nodes are still free.
    for lane in range(LANES):
        target[lane] = 1 if AGGREGATION == PRODUCT else 0
    for index in range(count):
        source = floats(rows + words[INSTRUCTION_WORDS + index])
        for lane in range(LANES):
            term = weight[2 + index] * source[lane]
            if AGGREGATION == MEDIAN:
                terms[index * LANES + lane] = term
            else:
                target[lane] = _combine(target[lane], term) if index else term
    if AGGREGATION == MEDIAN and count:
        _median(terms, count, target)
    for lane in range(LANES):
        value = target[lane] / np.float32(count) if AGGREGATION == MEAN and count else target[lane]
        target[lane] = weight[0] + weight[1] * value
    return int(weights + 4 * (2 + count))
