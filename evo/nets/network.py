"""The one graph type. Layered, cascade and NEAT networks are all this."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, overload

import numpy as np

from evo.nets.functions import ACTIVATIONS, AGGREGATIONS
from sims.errors import UserError, suggestion
from sims.game import Game

MAX_INPUTS = 4096
MAX_NODES = 8192
MAX_CONNECTIONS = 1_000_000
MAX_MEMORY = 256
MAX_DELAY = MAX_HOLD = 600


class Node(NamedTuple):
    """One neuron. `sources` are positions in the list of values: the inputs, then the nodes.

    A `sum` node is `activation(bias + w0 * x0 + w1 * x1 + ...)`, added from the left in float32.
    Any other is `activation(bias + gain * aggregation(w0 * x0, w1 * x1, ...))`.
    """

    sources: tuple[int, ...]
    activation: str = "clamp"
    aggregation: str = "sum"
    gain: float = 1.0


@dataclass(frozen=True, eq=False)
class Topology:
    """All of a network but its parameters. A node reads only values that come before it, so there are no cycles.

    The inputs are the game's, then `noise` if it has that, then the memory. The outputs are the game's, then a
    candidate for each number of the memory, then a gate for each. docs/formats.md says how they are used.
    """

    inputs: int
    nodes: tuple[Node, ...]
    outputs: tuple[int, ...]  # positions in the list of values
    memory: int = 0  # numbers that it carries from one decision to the next
    delay: int = 0  # it sees this many steps late
    hold: int = 1  # it decides once in this many steps
    temperatures: tuple[float, ...] = ()  # if it draws its actions: the size of the noise on each of the game's outputs

    def __post_init__(self) -> None:
        check_size(self.inputs, len(self.nodes), self.connections)
        for position, node in enumerate(self.nodes, self.inputs):
            if node.sources and max(node.sources) >= position:
                raise UserError(f"The network has a cycle: value {position} reads itself or a later one.")
            if node.sources and min(node.sources) < 0:
                raise UserError(f"Value {position} of the network reads a negative position.")
            for name, known in ((node.activation, ACTIVATIONS), (node.aggregation, AGGREGATIONS)):
                if name not in known:
                    raise UserError(f"The network has an unknown function '{name}'. {suggestion(name, known)}")
            if not abs(node.gain) < 1e38 or (node.aggregation == "sum" and node.gain != 1):
                raise UserError("A node's gain must be finite, and 1 for a sum.")
        if not all(0 <= output < self.values for output in self.outputs):
            raise UserError("An output of the network is not one of its values.")
        check_steps(self.delay, self.hold)
        if type(self.memory) is not int or not 0 <= self.memory <= min(MAX_MEMORY, self.inputs, len(self.outputs) // 2):
            raise UserError(f"A network's memory is up to {MAX_MEMORY} numbers, each with an input and two outputs.")
        if len(self.temperatures) not in (0, self.actions) or not all(0 <= t < 1e6 for t in self.temperatures):
            raise UserError("A network that draws its actions needs a temperature, 0 or more, for each output.")

    @property
    def actions(self) -> int:
        """How many of the outputs are the game's."""
        return len(self.outputs) - 2 * self.memory

    def fits(self, game: Game) -> bool:
        """Whether it has a real-time game's inputs, with or without `noise`, and its outputs."""
        return self.inputs - self.memory - game.inputs in (0, 1) and self.actions == game.outputs

    def takes_noise(self, game: Game) -> bool:
        return self.inputs - self.memory > game.inputs

    @functools.cached_property
    def connections(self) -> int:
        return sum(len(node.sources) for node in self.nodes)

    @property
    def values(self) -> int:
        return self.inputs + len(self.nodes)

    @property
    def size(self) -> int:
        """How many parameters it takes."""
        return len(self.nodes) + self.connections

    @functools.cached_property
    def first_weights(self) -> list[int]:
        """Where each node's weights start among the parameters, and where the last one's end."""
        return list(itertools.accumulate((len(node.sources) for node in self.nodes), initial=len(self.nodes)))


@dataclass(frozen=True, eq=False)
class Network:
    """A topology and its float32 parameters: every node's bias, then every node's weights."""

    topology: Topology
    parameters: np.ndarray

    def __post_init__(self) -> None:
        object.__setattr__(self, "parameters", np.ascontiguousarray(self.parameters, np.float32))
        if self.parameters.shape != (self.topology.size,):
            raise UserError(f"The network needs {self.topology.size} parameters, not {self.parameters.shape}.")

    def bias(self, node: int) -> np.float32:
        return np.float32(self.parameters[node])

    def weights(self, node: int) -> np.ndarray:
        """One for each of the node's sources."""
        return self.parameters[self.topology.first_weights[node] : self.topology.first_weights[node + 1]]


@dataclass(frozen=True, eq=False)
class Offspring(Sequence[Network]):
    """Networks of one topology, with a row of `parameters` each. The arena takes them in at once."""

    topology: Topology
    parameters: np.ndarray

    def __post_init__(self) -> None:
        object.__setattr__(self, "parameters", np.ascontiguousarray(self.parameters, np.float32))
        if self.parameters.shape[1:] != (self.topology.size,):
            raise UserError(f"Each network needs {self.topology.size} parameters, not {self.parameters.shape[1:]}.")

    def __len__(self) -> int:
        return len(self.parameters)

    @overload
    def __getitem__(self, index: int) -> Network: ...
    @overload
    def __getitem__(self, index: slice) -> "Offspring": ...
    def __getitem__(self, index: int | slice) -> "Network | Offspring":
        return (Offspring if isinstance(index, slice) else Network)(self.topology, self.parameters[index])


def check_steps(delay: int, hold: int) -> None:
    for name, steps, least, most in (("delay", delay, 0, MAX_DELAY), ("hold", hold, 1, MAX_HOLD)):
        if type(steps) is not int or not least <= steps <= most:
            raise UserError(f"{name} must be a whole number of steps from {least} to {most}, not {steps}.")


def check_size(inputs: int, nodes: int, connections: int) -> None:
    for what, count, limit in (
        ("inputs", inputs, MAX_INPUTS), ("neurons", nodes, MAX_NODES), ("connections", connections, MAX_CONNECTIONS),
    ):  # fmt: skip
        if not 0 <= count <= limit:
            raise UserError(f"A network may have up to {limit:,} {what}; this one has {count:,}.")


def layered(
    inputs: int, hidden: Sequence[int], outputs: int, activation: str = "clamp", output_activation: str = "clamp"
) -> Topology:
    """Each layer reads the whole layer before it."""
    widths = [inputs, *hidden, outputs]
    check_size(inputs, sum(widths[1:]), sum(a * b for a, b in itertools.pairwise(widths)))
    nodes: list[Node] = []
    previous = tuple(range(inputs))
    for layer, width in enumerate(widths[1:]):
        first = inputs + len(nodes)
        nodes += [Node(previous, activation if layer < len(hidden) else output_activation)] * width
        previous = tuple(range(first, first + width))
    return Topology(inputs, tuple(nodes), previous)


def cascade(
    inputs: int, hidden: int, outputs: int, activation: str = "clamp", output_activation: str = "clamp"
) -> Topology:
    """Each neuron reads every input and every neuron before it. The outputs come last."""
    count = hidden + outputs
    check_size(inputs, count, count * inputs + count * (count - 1) // 2)
    nodes = (Node(tuple(range(inputs + i)), activation if i < hidden else output_activation) for i in range(count))
    return Topology(inputs, tuple(nodes), tuple(range(inputs + hidden, inputs + count)))
