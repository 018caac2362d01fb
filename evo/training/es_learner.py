"""A network that learns by OpenAI-ES in the arena, as `league` and the evolved attackers do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from evo.engine.arena import Arena
from evo.engine.results import Results
from evo.nets.network import Network, Offspring, Topology
from evo.players import Player
from evo.rng import Rng
from evo.store.documents import Tree
from evo.store.players import player_to_tree
from evo.training.normalizer import folding_for_evolution
from evo.training.openai_es import OpenAIES
from evo.training.variation import network_from_tree
from sims.board import BoardGame
from sims.game import Game

_STORED_KEYS = ("mean", "velocity", "power", "age", "warmth")  # for the fields of OpenAIES, in order


class ESSettings(NamedTuple):
    population: int
    pairs: int  # for each sample, against each opponent
    sigma: float
    learning_rate: float
    decay: float = 0.0
    hurry: float = 0.0
    practice: float = 0.0


def asks_for_lanes(game: Game) -> bool:
    """Return whether a game is written for SIMD lanes, where a generation can afford many matches."""
    return game.state_compiles if isinstance(game, BoardGame) else game.float32


def training_starts(game: Game, opponents: int, pairs: int, practice: float, rng: Rng) -> np.ndarray:
    """Seeds for the arena. If the game has practice starts, they are this share of the pairs."""
    seeds = rng.seeds(opponents, pairs)
    if game.contract.practice:
        seeds[:, : round(practice * pairs)] ^= -1
    return seeds


def fitness(results: Results, hurry: float = 0.0) -> np.ndarray:
    """Mean rewards. With `hurry`, quick wins and slow losses count more, so a hopeless field has a slope."""
    length = results.steps / np.float32(results.steps.max())
    shaped = results.rewards + np.float32(hurry) * (1 - 2 * results.scores) * length
    return np.asarray(shaped.mean(axis=(1, 2, 3), dtype=np.float64))


@dataclass
class ESLearner:
    topology: Topology
    strategy: OpenAIES

    @classmethod
    def at(cls, network: Network) -> Self:
        return cls(network.topology, OpenAIES.at(network.parameters))

    @property
    def network(self) -> Network:
        return Network(self.topology, self.strategy.mean)

    def step(self, arena: Arena, opponents: Sequence[Player], settings: ESSettings, rng: Rng) -> np.ndarray:
        """Returns the score against each opponent of the network as it was before the step."""
        folding = folding_for_evolution(self.topology, arena.game)
        directions, samples = self.strategy.ask(settings.population, settings.sigma, rng, folding.mutation)
        players = Offspring(self.topology, np.concatenate([self.strategy.mean[None], samples]))
        seeds = training_starts(arena.game, len(opponents), settings.pairs, settings.practice, rng)
        results = arena.play(players, opponents, seeds)
        ratings = fitness(results, settings.hurry)[1:]
        self.strategy.tell(
            directions, ratings, settings.learning_rate, settings.decay * folding.is_free, folding.mutation
        )
        return np.asarray(results.mean_scores[0])

    def state(self) -> Tree:
        stored = dict(zip(_STORED_KEYS, vars(self.strategy).values(), strict=True))
        return {"network": player_to_tree(self.network), "strategy": stored}

    @classmethod
    def restored(cls, state: Tree) -> Self:
        return cls(
            network_from_tree(state["network"]).topology, OpenAIES(*(state["strategy"][k] for k in _STORED_KEYS))
        )
