"""The matches that every implementation plays."""

import functools
import itertools
from pathlib import Path
from typing import NamedTuple

import numpy as np

import evo
from evo.nets.network import Network, layered
from evo.rng import Rng
from sims.catalog import load_game
from sims.match import PlainMatch

GAME = load_game("pushoff")
ENCODING = GAME.encoding
HIDDEN = {"small": (16,), "large": (64, 64)}
OPPONENTS = 2
MUTATION = 0.02

Layers = list[tuple[np.ndarray, np.ndarray]]  # weights (networks, outputs, inputs) and biases (networks, outputs)


class Work(NamedTuple):
    """Every player meets every opponent from both seats of every start."""

    widths: tuple[int, ...]
    players: list[Network]
    opponents: list[Network]
    seeds: np.ndarray

    @property
    def shape(self) -> tuple[int, int, int]:
        """Of the scores and the lengths that an implementation returns."""
        return len(self.players), len(self.opponents), 2 * len(self.seeds)

    def starts(self) -> np.ndarray:
        """Shape (matches, 2, 5): the player's ball and then the opponent's. The rules treat both seats alike."""
        balls = np.array([_start(seed) for seed in self.seeds.tolist()], np.float32)
        return np.stack([balls, balls[:, ::-1]], axis=1).reshape(-1, 2, 5)

    def layers(self, networks: list[Network]) -> Layers:
        parameters = np.stack([network.parameters for network in networks])
        layers, bias, weight = [], 0, sum(self.widths[1:])
        for inputs, outputs in itertools.pairwise(self.widths):
            weights = parameters[:, weight : weight + inputs * outputs].reshape(-1, outputs, inputs)
            layers.append((weights.copy(), parameters[:, bias : bias + outputs].copy()))
            bias, weight = bias + outputs, weight + inputs * outputs
        return layers


def work(size: str, per_pairing: int, matches: int) -> Work:
    """As in a generation of training, the networks are mutants of a trained one."""
    trained = evo.load(Path(__file__).with_name(f"{size}.safetensors")).player
    topology, rng = layered(GAME.inputs, HIDDEN[size], GAME.outputs), Rng(0, "peers")
    assert trained.topology.nodes == topology.nodes
    count = OPPONENTS + max(1, matches // OPPONENTS // per_pairing)
    networks = [Network(topology, trained.parameters + MUTATION * row) for row in rng.normal(count, topology.size)]
    widths = (GAME.inputs, *HIDDEN[size], GAME.outputs)
    return Work(widths, networks[OPPONENTS:], networks[:OPPONENTS], Rng(0, "starts").seeds(per_pairing // 2))


@functools.cache
def _start(seed: int) -> tuple:
    return PlainMatch(GAME, seed).state[:2]
