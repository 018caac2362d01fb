"""A network's decisions, worked out again from a match's observations with the arena's bits."""

import functools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from evo.nets.evaluator import activations
from evo.nets.network import Network, Node, Topology
from evo.players import Player
from evo.players.handicap import handicap_of
from evo.viewer.timeline import DecisionView, OutputView
from sims import draws
from sims.contract import in_float32
from sims.controls import THRESHOLD, Kind
from sims.encoding import Head
from sims.game import MAX_MATCH_STEPS, Game

_LOGISTIC_DEVIATION = math.pi / math.sqrt(3)
_COLDEST = 1e-9  # stands for a temperature of 0
_AXIS_AT_REST = 0.05


class NetworkDecisions:
    """Those of the network in one seat. `observations` has what it saw each time that it acted, and may grow.

    A `step` below is a position in that list. In a game of turns, `match_steps` says when each of them was.
    """

    def __init__(
        self, game: Game, player: Player, seed: int, seat: int, observations: Sequence[np.ndarray],
        match_steps: Sequence[int] = range(MAX_MATCH_STEPS + 1),
    ):  # fmt: skip
        self.game, self.seed, self.seat = game, seed, seat
        self._observations, self._match_steps = observations, match_steps
        self.handicap = handicap_of(player)
        assert isinstance(self.handicap.player, Network)
        self.network = self.handicap.player
        self._inputs: list[np.ndarray] = []
        self._memory = np.zeros(self.network.topology.memory, np.float32)

    def seen(self, step: int) -> np.ndarray:
        """Return the observation on which the controls of this step were decided. A delay leaves the mask as it is."""
        decided = step - step % self.handicap.hold
        seen = self._observations[max(decided - self.handicap.delay, 0)].copy()
        for head in heads_of(self.game, self.seat):
            if head.legal is not None:
                mask = slice(head.legal, head.legal + head.size)
                seen[mask] = self._observations[decided][mask]
        return seen

    def inputs(self, last_step: int) -> list[np.ndarray]:
        """Return the network's inputs for each decision, at least up to this step."""
        topology, hold = self.network.topology, self.handicap.hold
        if steps := range(len(self._inputs) * hold, last_step + 1, hold):
            fed = np.zeros((len(steps), topology.inputs), np.float32)
            fed[:, : self.game.inputs] = self.game.encoding.encode(np.array(list(map(self.seen, steps))), self.seat)
            if topology.takes_noise(self.game):
                fed[:, self.game.inputs] = list(map(self._noise, steps))
            for row in fed if topology.memory else ():
                row[-topology.memory :] = self._memory
                self._memory = _next_memory(self.network, row)
            self._inputs += list(fed)
        return self._inputs

    def at(self, step: int, controls: Sequence[float]) -> DecisionView:
        """Return the decision that was in force in a step in which the seat had these controls."""
        handicap = self.handicap
        values = activations(self.network, self.inputs(step)[step // handicap.hold][None])[0]
        mirrored = bool(self.game.encoding.mirrored(self.seen(step)[None])[0])
        outputs = dict(self._outputs(values, self.seen(step), mirrored, controls))
        if handicap.mistakes and self._noise(step - step % handicap.hold) < np.float32(handicap.mistakes):
            unused = {index: output._replace(push=0) for index, output in outputs.items()}
            return DecisionView(self.network, values, unused, "a random mistake")
        notes = ["mirrored"] * mirrored + [f"{handicap.delay} steps late"] * bool(handicap.delay)
        notes += [f"every {handicap.hold} steps"] * (handicap.hold > 1)
        return DecisionView(self.network, values, outputs, " · ".join(notes))

    def _noise(self, step: int) -> np.float32:
        return np.float32(in_float32(draws.noise)(self.seed, self._match_steps[step], self.seat))

    def _outputs(
        self, values: np.ndarray, seen: np.ndarray, mirrored: bool, controls: Sequence[float]
    ) -> Iterator[tuple[int, OutputView]]:
        topology, encoding = self.network.topology, self.game.encoding
        order = np.array(encoding.mirrored_outputs) if mirrored else np.arange(topology.actions)
        signs = np.array(encoding.mirrored_signs if mirrored else [1] * topology.actions, np.float32)
        answers = values[list(topology.outputs)][order] * signs
        temperatures = np.array(topology.temperatures or [0] * topology.actions)[order] * self.handicap.temperature
        names = output_names(self.game, self.seat)
        for head in heads_of(self.game, self.seat):
            own, taken = range(head.first, head.first + head.size), controls[head.control]
            chances = probabilities(head, answers[own], temperatures[own], seen) if temperatures.any() else None
            for member, at in enumerate(own):
                if head.kind is Kind.AXIS:
                    push = int(np.sign(answers[at] * signs[at])) if abs(answers[at]) > _AXIS_AT_REST else 0
                    spread = float(temperatures[at]) * _LOGISTIC_DEVIATION
                    yield int(order[at]), OutputView(names[at], answers[at], push, spread=spread)
                else:
                    push = int(taken == member if head.kind is Kind.CHOICE else taken)
                    chance = None if chances is None else float(chances[member])
                    yield int(order[at]), OutputView(names[at], answers[at], push, chance)


def heads_of(game: Game, seat: int) -> list[Head]:
    return [head for head in game.encoding.heads if head.seat in (None, seat)]


def input_names(game: Game, topology: Topology, seat: int) -> dict[int, str]:
    """Return the names of the inputs that this seat uses, the memory aside, by their positions."""
    own = {at: each for at, each in enumerate(game.encoding.inputs) if each.seat in (None, seat)}
    names = {at: each.name if each.seat is None else each.name.split(".", 1)[-1] for at, each in own.items()}
    return names | ({game.inputs: "noise"} if topology.takes_noise(game) else {})


def output_names(game: Game, seat: int) -> dict[int, str]:
    """Return the names of the outputs that this seat uses, by their positions."""
    names = game.controls[seat].output_names if game.seats_differ else game.encoding.output_names
    return dict(enumerate(names, heads_of(game, seat)[0].first))


def legal_members(head: Head, observations: np.ndarray) -> np.ndarray:
    """Return which members of a choice may be taken. Shapes: (..., observations) -> (..., members)."""
    if head.legal is None:
        return np.ones((*observations.shape[:-1], head.size), bool)
    return np.asarray(observations[..., head.legal : head.legal + head.size] != 0)


def probabilities(head: Head, outputs: np.ndarray, temperatures: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Return the chance that a button is down, or the chance of each member of a choice."""
    outputs, temperatures = np.nan_to_num(outputs).astype(np.float64), np.maximum(temperatures, _COLDEST)
    if head.kind is not Kind.CHOICE:
        return np.asarray((1 + np.tanh((outputs - THRESHOLD) / temperatures / 2)) / 2)  # a sigmoid that cannot overflow
    legal = legal_members(head, seen)
    legal[0] |= not legal.any()
    logits = np.where(legal, outputs / temperatures, -np.inf)
    weights = np.exp(logits - logits.max())
    return np.asarray(weights / weights.sum())


def _next_memory(network: Network, inputs: np.ndarray) -> np.ndarray:
    topology, size = network.topology, network.topology.memory
    answers = activations(network, inputs[None])[:, topology.outputs[topology.actions :]]
    candidates, gates = activations(_squashing(size), answers)[0, 2 * size :].reshape(2, size)
    return np.asarray(inputs[-size:] + gates * (candidates - inputs[-size:]))


@functools.cache
def _squashing(size: int) -> Network:
    """Return a network that applies the arena's own tanh to the candidates and its sigmoid to the gates."""
    nodes = tuple(Node((at,), "tanh" if at < size else "sigmoid") for at in range(2 * size))
    return Network(Topology(2 * size, nodes, ()), np.repeat([0, 1], 2 * size))
