"""The actor-critic network that PPO trains, and its conversion to and from the networks that play."""

import functools
import itertools
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evo.nets.features import NO_FEATURES, Features
from evo.nets.mlp import CEILINGS, Mlp, aligned_zeros, padded
from evo.nets.network import Network, Topology, layered
from evo.rng import Rng
from evo.training.normalizer import Normalization, no_normalization
from evo.training.sparring import output_kinds
from sims import math
from sims.controls import THRESHOLD, Kind
from sims.errors import UserError
from sims.game import Game

_FIRST_AXIS_NOISE = 0.35
_SQUARINGS = 26
_SHARPENING = 8.0  # turns the outputs of a network that does not draw into logits that mostly agree with it


@dataclass(frozen=True)
class ActorCritic:
    """The shape: a network with one more output, the value. The log of each output's noise follows its parameters."""

    game: Game
    hidden: tuple[int, ...]
    activation: str = "relu"
    memory: int = 0
    delay: int = 0
    hold: int = 1
    features: Features = NO_FEATURES

    def __post_init__(self) -> None:
        if self.activation not in CEILINGS:
            raise UserError(
                f"ppo trains {' and '.join(CEILINGS)} neurons, so network.activation cannot be {self.activation}."
            )

    @classmethod
    def like(cls, network: Network, game: Game) -> Self:
        """Return the shape of a layered network."""
        features, head = Features.split(network, game.inputs)
        topology, previous = head.topology, range(head.topology.inputs)
        layers = [(node, len(list(run))) for node, run in itertools.groupby(topology.nodes)]
        is_layered = bool(layers) and layers[-1][0].activation in ("identity", *CEILINGS)
        for node, width in layers:
            is_layered &= node.sources == tuple(previous) and node.aggregation == "sum"
            previous = range(previous.stop, previous.stop + width)
        activations = {node.activation for node, _ in layers[:-1]} or {"relu"}
        if not (
            is_layered
            and topology.outputs == tuple(previous)
            and len(activations & CEILINGS.keys()) == len(activations) == 1
        ):
            raise UserError(f"ppo can only go on from a layered network of {' or '.join(CEILINGS)} neurons.")
        if not network.topology.fits(game):
            raise UserError(f"The network to begin from does not fit {game.name}.")
        hidden = tuple(width for _, width in layers[:-1])
        return cls(game, hidden, activations.pop(), topology.memory, topology.delay, topology.hold, features)

    @property
    def inputs(self) -> int:
        """How many numbers the first layer is fed, memory aside."""
        return self.game.inputs + len(self.features.outputs)

    @functools.cached_property
    def mlp(self) -> Mlp:
        outputs = self.game.outputs + 2 * self.memory + 1
        return Mlp((self.inputs + self.memory, *self.hidden, outputs), self.activation)

    @property
    def size(self) -> int:
        return self.mlp.size + padded(self.game.outputs)

    @functools.cached_property
    def kinds(self) -> np.ndarray:
        """The kind of control that each of the game's outputs belongs to."""
        return np.array(output_kinds(self.game))

    @functools.cached_property
    def _topology(self) -> Topology:
        widths = self.mlp.widths
        wiring = layered(widths[0], self.hidden, widths[-1] - 1, self.activation, "identity")
        return self.features.joined(replace(wiring, memory=self.memory, delay=self.delay, hold=self.hold))

    def temperatures(self, parameters: np.ndarray) -> np.ndarray:
        """Return the size of each output's noise. Squaring gives the same bits on every CPU, as `np.exp` may not."""
        powers = 1 + parameters[self.mlp.size :][: len(self.kinds)].astype(np.float64) / 2**_SQUARINGS
        for _ in range(_SQUARINGS):
            powers *= powers
        return powers.astype(np.float32)

    def keep_noise_above(self, parameters: np.ndarray, least_log: float) -> None:
        """Only an axis learns the size of its noise. The others' logs stay at 0."""
        logs = parameters[self.mlp.size :]
        np.maximum(logs, np.float32(least_log), out=logs)

    def random_parameters(self, rng: Rng) -> np.ndarray:
        """He initialisation, and outputs that start close to even chances."""
        parameters = aligned_zeros(self.size)
        *hidden, last = self.mlp.layers(parameters)
        for layer in (*hidden, last):
            layer[:-1] = rng.normal(*layer[:-1].shape) * np.float32(np.sqrt((1 + (layer is not last)) / len(layer)))
        actions = len(self.kinds)
        last[:, :actions] *= np.float32(0.01)
        last[:, -1] *= np.float32(0.1)
        last[-1, :actions] = np.where(self.kinds == Kind.BUTTON, THRESHOLD, 0)
        # Gates from half open to nearly shut, so that some of the memory lasts from the start.
        last[-1, actions + self.memory : -1] = np.arange(self.memory) * np.float32(-4 / max(self.memory, 1))
        parameters[self.mlp.size :][:actions] = np.where(self.kinds == Kind.AXIS, math.log(_FIRST_AXIS_NOISE), 0)
        return parameters

    def parameters_of(self, network: Network, rng: Rng, temperature: float = 1.0) -> np.ndarray:
        """Return parameters that play like `network`, on inputs that are not normalised.

        One that was saved at a low `temperature` gets its noise back, or it would not explore.
        """
        takes_noise, network = network.topology.takes_noise(self.game), Features.split(network, self.game.inputs)[1]
        parameters, topology, node = self.random_parameters(rng), network.topology, 0
        layers = self.mlp.layers(parameters)
        for layer in layers:
            own = layer[:, : layer.shape[1] - (layer is layers[-1])]
            weights = np.stack([network.weights(node + column) for column in range(own.shape[1])], axis=1)
            own[-1] = network.parameters[node : node + own.shape[1]]
            if node == 0 and takes_noise:  # It is replaced by its mean.
                own[-1] += weights[self.inputs] / 2
                weights = np.delete(weights, self.inputs, axis=0)
            own[:-1], node = weights, node + own.shape[1]
        actions, axes = layers[-1][:, : len(self.kinds)], self.kinds == Kind.AXIS
        threshold = np.where(self.kinds == Kind.BUTTON, THRESHOLD, 0).astype(np.float32)
        temperatures = np.array(topology.temperatures or [1 / _SHARPENING] * len(axes), np.float32).clip(0.01)
        if topology.temperatures:
            most = np.where(axes, np.float32(_FIRST_AXIS_NOISE), np.float32(1))
            temperatures = np.maximum(temperatures, np.minimum(temperatures / np.float32(temperature), most))
        actions[-1] -= threshold
        actions /= np.where(axes, np.float32(1), temperatures)
        actions[-1] += threshold
        parameters[self.mlp.size :][: len(axes)] = np.where(axes, [math.log(t) for t in temperatures.tolist()], 0)
        return parameters

    def network(self, parameters: np.ndarray, normalization: Normalization, temperature: float = 1.0) -> Network:
        """Return the player. The normalisation is folded into its first layer, so saves and exports carry it."""
        layers = self._folded_layers(parameters, normalization)
        layers[-1] = layers[-1][:, :-1]
        flat = np.concatenate([*(layer[-1] for layer in layers), *(layer[:-1].T.ravel() for layer in layers)])
        temperatures = self.temperatures(parameters) * np.float32(temperature)
        topology = _drawing(self._topology, tuple(temperatures.tolist()))
        return Network(topology, self.features.with_parameters(sum(self.mlp.widths[1:]) - 1, flat))

    def value(self, parameters: np.ndarray, normalization: Normalization) -> np.ndarray:
        """Return the value head: a weight for each of the player's inputs and nodes, and then a bias."""
        head, weights = self._folded_layers(parameters, normalization)[-1][:, -1], np.zeros(self._topology.values + 1)
        weights[self._read_by_value] = head
        return weights.astype(np.float32)

    def set_value(self, parameters: np.ndarray, weights: np.ndarray) -> None:
        """The reverse of `value`, for parameters whose inputs are not normalised."""
        self.mlp.layers(parameters)[-1][:, -1] = weights.reshape(self._topology.values + 1)[self._read_by_value]

    def renormalize(self, parameters: np.ndarray, old: Normalization, new: Normalization) -> None:
        """Change the first layer so that it computes under the new normalisation what it did under the old one."""
        layer = self.mlp.layers(parameters)[0]
        weights = layer[: self.inputs]
        weights *= (old.scale / new.scale)[:, None]
        shift = (new.mean.astype(np.float64) - old.mean) * new.scale
        layer[-1] += np.add.reduce(weights * shift[:, None], axis=0)

    @property
    def _read_by_value(self) -> list[int]:
        return [*self._topology.nodes[-1].sources, -1]

    def _folded_layers(self, parameters: np.ndarray, normalization: Normalization) -> list[np.ndarray]:
        self.renormalize(folded := parameters.copy(), normalization, no_normalization(self.inputs))
        return self.mlp.layers(folded)


@functools.lru_cache(maxsize=16)
def _drawing(topology: Topology, temperatures: tuple[float, ...]) -> Topology:
    """Networks that share a topology share its program."""
    return replace(topology, temperatures=temperatures)
