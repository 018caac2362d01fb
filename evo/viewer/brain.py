"""What a network is doing at one moment, and why."""

import functools
from typing import NamedTuple

import numpy as np

from evo.nets.evaluator import activations
from evo.nets.network import Network
from evo.rng import Rng
from evo.viewer.timeline import Senses

_MOST_EVALUATIONS = 512
_MOST_WORK = 4_000_000  # connections times evaluations, for one frame
_SMALLEST_EFFECT, _SMALLEST_SHARE = 1e-3, 0.05


class Thought(NamedTuple):
    senses: Senses
    values: np.ndarray  # the inputs, then every neuron
    drivers: dict[int, list[tuple[int, float]]]  # chosen output -> (input, its share of the push), largest first


def think(network: Network, senses: Senses) -> Thought:
    drivers = {}
    if senses.chosen:
        effects = contributions(senses.played, senses.inputs)
        for output in senses.chosen:
            pushes = np.maximum(effects[:, output], 0)
            least = max(_SMALLEST_EFFECT, _SMALLEST_SHARE * pushes.sum())
            strongest = np.argsort(-pushes, kind="stable")[:3]
            drivers[output] = [(int(i), float(pushes[i] / pushes.sum())) for i in strongest if pushes[i] > least]
    return Thought(senses, values_of(network, senses), drivers)


def values_of(network: Network, senses: Senses) -> np.ndarray:
    """The inputs, then every neuron. The outputs hold the numbers that were acted on."""
    everything = activations(senses.played, senses.inputs[None])[0]
    values: np.ndarray = everything[: network.topology.values].copy()
    values[list(network.topology.outputs)] = everything[list(senses.played.topology.outputs)]
    return values


def contributions(network: Network, inputs: np.ndarray) -> np.ndarray:
    """How much each input adds to each output, against a world of zeros. Shape (inputs, outputs).

    These are sampled Shapley values: the inputs are switched on one by one in several orders, and each is credited
    with the change that it made. That takes nothing but the evaluator, so it holds for every kind of neuron, and
    the shares add up to the whole change.
    """
    topology, active = network.topology, np.flatnonzero(inputs)
    evaluations = min(_MOST_EVALUATIONS, _MOST_WORK // max(topology.size, 1))
    turns = _turns(len(active), max(1, evaluations // (2 * len(active) + 2)))
    cases = np.zeros((len(turns), len(active) + 1, topology.inputs), np.float32)
    cases[:, :, active] = np.where(turns[:, None, :] < np.arange(len(active) + 1)[:, None], inputs[active], 0)
    outputs = activations(network, cases.reshape(-1, topology.inputs))[:, topology.outputs]
    changes = np.diff(np.nan_to_num(outputs.astype(np.float64)).reshape(*cases.shape[:2], -1), axis=1)
    effects = np.zeros((topology.inputs, len(topology.outputs)))
    effects[active] = np.take_along_axis(changes, turns[:, :, None], axis=1).mean(axis=0)
    return effects


@functools.lru_cache(maxsize=64)
def _turns(inputs: int, pairs: int) -> np.ndarray:
    """When each input is switched on, in some orders and their reverses. Shape (2 * pairs, inputs)."""
    turns = np.argsort(Rng(0, "drivers").uniform(pairs, inputs), axis=1)
    return np.concatenate([turns, inputs - 1 - turns])
