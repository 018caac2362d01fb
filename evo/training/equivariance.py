"""Ties a network's weights so that it treats all views of a symmetric board alike.

Each hidden layer has a block of neurons for each view, and a change of view only permutes the blocks. A gradient that
is averaged over the tied weights is that of the samples seen from every side, at the cost of seeing them from one.
"""

import numpy as np

from evo.nets.mlp import Mlp
from sims.board import BoardGame
from sims.game import Game

_MOST_VIEWS = 24
_TOLERANCE = 1e-3  # Saving folds the normalisation into the weights, which rounds them.

View = tuple[int, ...]  # a permutation of the features, and after them of the moves


class Ties:
    """For `size` parameters that begin with those of `mlp`. Where nothing can be tied, there is just one view."""

    def __init__(self, game: Game, mlp: Mlp, size: int):
        self._views = views = _group(game) if isinstance(game, BoardGame) and mlp.widths[0] == game.inputs else []
        self._places = np.tile(np.arange(size), (max(len(views), 1), 1))  # of each parameter's twin in each view
        for places, view in zip(self._places, views, strict=False):
            blocks = np.array([views.index(_composed(view, other)) for other in views])
            neurons = [np.array(view[: game.inputs])]
            for width in mlp.widths[1:-1]:  # Neurons that fill no whole block are the same in every view.
                each = width // len(views)
                neurons.append(np.append(blocks[:, None] * each + np.arange(each), np.arange(each * len(views), width)))
            neurons.append(np.append(np.array(view[game.inputs :]) - game.inputs, game.outputs))  # and the value
            for number, layer in enumerate(mlp.layers(places)):
                layer[:] = layer[np.append(neurons[number], len(layer) - 1)][:, neurons[number + 1]]
        self._mlp, self._firsts = mlp, self._places.min(axis=0)

    def hold_in(self, parameters: np.ndarray) -> bool:
        """Return whether there are ties, and these parameters have them. The value head aside, as it may be new."""
        agrees = np.isclose(self.tied(parameters), parameters, _TOLERANCE, _TOLERANCE)
        self._mlp.layers(agrees)[-1][:, -1] = True
        return len(self._places) > 1 and bool(agrees.all())

    def tied(self, parameters: np.ndarray) -> np.ndarray:
        """Return parameters in which each has the value of the first of its twins."""
        return np.asarray(parameters[self._firsts])

    def gradient(self, parts: np.ndarray) -> np.ndarray:
        """Return the sum of some gradients, averaged over the views. Shapes: (parts, size) -> (1, size)."""
        twins = np.add.reduce(parts, axis=0).take(self._places)
        return np.asarray(np.add.reduce(twins, axis=0, keepdims=True) / np.float32(len(twins)))

    def inputs(self, inputs: np.ndarray) -> np.ndarray:
        """Return these rows of inputs from every side."""
        return np.concatenate([inputs[:, view[: inputs.shape[1]]] for view in self._views])


def _group(game: BoardGame) -> list[View]:
    """Return the views that the game's symmetries generate, or none if they are too many."""
    declared = [(*features, *(game.inputs + move for move in moves)) for features, moves in game.symmetries]
    views = [tuple(range(game.inputs + game.moves))]
    for view in views:
        views += [new for new in dict.fromkeys(_composed(view, other) for other in declared) if new not in views]
        if len(views) > _MOST_VIEWS:
            return []
    return views


def _composed(first: View, second: View) -> View:
    return tuple(first[at] for at in second)
