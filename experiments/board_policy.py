"""The chance with which a trained network plays each move of a game that has `observe`."""

import numpy as np

from evo.nets.evaluator import activations

_CASES = 16_384  # at a time, as `activations` keeps every neuron's value


def chances(network, game, seen, legal):
    """Shapes: (cases, observations) and (cases, moves) -> (cases, moves)."""
    outputs = list(network.topology.outputs)
    parts = np.array_split(seen, 1 + len(seen) // _CASES)
    logits = np.concatenate([activations(network, game.encoding.encode(part))[:, outputs] for part in parts])
    logits = np.where(legal, logits / np.maximum(network.topology.temperatures or 0.0, 1e-12), -np.inf)
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)
