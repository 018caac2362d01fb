"""Why a network decided as it did: the inputs that push each chosen output, and the paths that carry them."""

import functools
import itertools
from typing import NamedTuple

import numpy as np

from evo.nets.evaluator import activations
from evo.nets.network import Network
from evo.rng import Rng
from evo.viewer.timeline import DecisionView

MOST_EXPLAINED = 4  # outputs
_MOST_DRIVERS = 3
_MOST_EVALUATIONS = 512
_MOST_WORK = 4_000_000  # connections times evaluations, for one frame
_SMALLEST_EFFECT, _SMALLEST_SHARE = 1e-3, 0.05

# Chosen output -> (input, its share of the push), largest first. The first input of the memory stands for all of it.
Drivers = dict[int, list[tuple[int, float]]]
Link = tuple[int, int, float]  # source, target and weight


def drivers_of(decision: DecisionView) -> Drivers:
    topology = decision.played.topology
    chosen = {index: output.push for index, output in decision.outputs.items() if output.push}
    if not chosen:
        return {}
    effects, drivers = shapley_values(decision.played, decision.values[: topology.inputs]), {}
    for output, push in itertools.islice(sorted(chosen.items()), MOST_EXPLAINED):
        pushes = np.maximum(push * effects[:, output], 0)
        least = max(_SMALLEST_EFFECT, _SMALLEST_SHARE * pushes.sum())
        strongest = np.argsort(-pushes, kind="stable")[:_MOST_DRIVERS]
        drivers[output] = [(int(i), float(pushes[i] / pushes.sum())) for i in strongest if pushes[i] > least]
    return drivers


def shapley_values(network: Network, inputs: np.ndarray) -> np.ndarray:
    """Return how much each input adds to each output, against inputs of zero. Shape (inputs, outputs).

    The values are sampled: the inputs are switched on one by one in several orders, and each is credited with the
    change that it made. That takes nothing but the evaluator, so it holds for every kind of neuron, and the shares
    add up to the whole change. The memory is switched on as one, and its first input gets the credit.
    """
    topology, active = network.topology, np.flatnonzero(inputs)
    credited, group_of = np.unique(np.minimum(active, topology.inputs - topology.memory), return_inverse=True)
    evaluations = min(_MOST_EVALUATIONS, _MOST_WORK // max(topology.size, 1))
    ranks = _permutations(len(credited), max(1, evaluations // (2 * len(credited) + 2)))
    cases = np.zeros((len(ranks), len(credited) + 1, topology.inputs), np.float32)
    cases[:, :, active] = np.where(ranks[:, None, group_of] < np.arange(len(credited) + 1)[:, None], inputs[active], 0)
    outputs = activations(network, cases.reshape(-1, topology.inputs))[:, topology.outputs[: topology.actions]]
    changes = np.diff(np.nan_to_num(outputs).astype(np.float64).reshape(*cases.shape[:2], -1), axis=1)
    effects = np.zeros((topology.inputs, topology.actions))
    effects[credited] = np.take_along_axis(changes, ranks[:, :, None], axis=1).mean(axis=0)
    return effects


def strongest_paths(network: Network, values: np.ndarray, drivers: Drivers) -> set[Link]:
    """Return, for each driver, the chain of connections to its output that carries the largest share of the signal."""
    topology, links = network.topology, set()
    carried = np.zeros((len(drivers), topology.values))
    carried[range(len(drivers)), [topology.outputs[output] for output in drivers]] = 1
    following, weights = np.full(carried.shape, -1), np.zeros(carried.shape)
    for layer in reversed(_layers(network) if drivers else []):
        signals = np.abs(layer.weights * values[layer.sources].astype(np.float64))
        offered = carried[:, layer.targets, None] * (signals / np.maximum(signals.sum(axis=1, keepdims=True), 1e-30))
        best, most = offered.argmax(axis=1), offered.max(axis=1)
        rows, columns = np.nonzero(most > carried[:, layer.sources])
        at, via = (rows, layer.sources[columns]), best[rows, columns]
        carried[at], following[at], weights[at] = most[rows, columns], layer.targets[via], layer.weights[via, columns]
    for row, found in enumerate(drivers.values()):
        for value, _ in found:
            if value == topology.inputs - topology.memory:
                value += int(carried[row, value : topology.inputs].argmax())
            while (target := int(following[row, value])) >= 0:
                links.add((value, target, float(weights[row, value])))
                value = target
    return links


class _Layer(NamedTuple):
    """Neighbouring neurons that read the same values."""

    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray  # (targets, sources)


@functools.lru_cache(maxsize=2)
def _layers(network: Network) -> list[_Layer]:
    topology, layers = network.topology, []
    for sources, run in itertools.groupby(range(len(topology.nodes)), lambda node: topology.nodes[node].sources):
        if sources:
            nodes = np.array(list(run))
            layers.append(_Layer(np.array(sources), topology.inputs + nodes, np.array([*map(network.weights, nodes)])))
    return layers


@functools.lru_cache(maxsize=64)
def _permutations(inputs: int, pairs: int) -> np.ndarray:
    """Return when each input is switched on, in some orders and their reverses. Shape (2 * pairs, inputs)."""
    ranks = np.argsort(Rng(0, "drivers").uniform(pairs, inputs), axis=1)
    return np.concatenate([ranks, inputs - 1 - ranks])
