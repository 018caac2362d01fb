"""What a network is doing at one moment, and why."""

import functools
from typing import NamedTuple

import numpy as np

from evo.nets.evaluator import activations
from evo.nets.network import Network
from evo.rng import Rng
from evo.viewer.timeline import Decision

_MOST_EVALUATIONS = 512
_MOST_WORK = 4_000_000  # connections times evaluations, for one frame
_SMALLEST_EFFECT, _SMALLEST_SHARE = 1e-3, 0.05

Drivers = dict[int, list[tuple[int, float]]]  # chosen output -> (input, its share of the push), largest first


class Explanation(NamedTuple):
    decision: Decision
    values: np.ndarray  # the inputs, then every neuron
    drivers: Drivers


def explain(network: Network, decision: Decision) -> Explanation:
    drivers = {}
    if decision.chosen:
        effects = shapley_values(decision.played, decision.inputs)
        for output in decision.chosen:
            pushes = np.maximum(effects[:, output], 0)
            least = max(_SMALLEST_EFFECT, _SMALLEST_SHARE * pushes.sum())
            strongest = np.argsort(-pushes, kind="stable")[:3]
            drivers[output] = [(int(i), float(pushes[i] / pushes.sum())) for i in strongest if pushes[i] > least]
    return Explanation(decision, values_of(network, decision), drivers)


def values_of(network: Network, decision: Decision) -> np.ndarray:
    """Return the inputs, then every neuron. The outputs hold the numbers that were acted on."""
    everything = activations(decision.played, decision.inputs[None])[0]
    values: np.ndarray = everything[: network.topology.values].copy()
    values[list(network.topology.outputs)] = everything[list(decision.played.topology.outputs)]
    return values


def shapley_values(network: Network, inputs: np.ndarray) -> np.ndarray:
    """Return how much each input adds to each output, against a world of zeros. Shape (inputs, outputs).

    These are sampled Shapley values: the inputs are switched on one by one in several orders, and each is credited
    with the change that it made. That takes nothing but the evaluator, so it holds for every kind of neuron, and
    the shares add up to the whole change.
    """
    topology, active = network.topology, np.flatnonzero(inputs)
    evaluations = min(_MOST_EVALUATIONS, _MOST_WORK // max(topology.size, 1))
    ranks = _permutations(len(active), max(1, evaluations // (2 * len(active) + 2)))
    cases = np.zeros((len(ranks), len(active) + 1, topology.inputs), np.float32)
    cases[:, :, active] = np.where(ranks[:, None, :] < np.arange(len(active) + 1)[:, None], inputs[active], 0)
    outputs = activations(network, cases.reshape(-1, topology.inputs))[:, topology.outputs]
    changes = np.diff(np.nan_to_num(outputs.astype(np.float64)).reshape(*cases.shape[:2], -1), axis=1)
    effects = np.zeros((topology.inputs, len(topology.outputs)))
    effects[active] = np.take_along_axis(changes, ranks[:, :, None], axis=1).mean(axis=0)
    return effects


@functools.lru_cache(maxsize=64)
def _permutations(inputs: int, pairs: int) -> np.ndarray:
    """Return when each input is switched on, in some orders and their reverses. Shape (2 * pairs, inputs)."""
    ranks = np.argsort(Rng(0, "drivers").uniform(pairs, inputs), axis=1)
    return np.concatenate([ranks, inputs - 1 - ranks])
