"""The attackers of `exploit`, by PPO and by OpenAI-ES, and where they start.

The start matters more than how long they train. All of them see their victim only through its actions.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from evo.engine.arena import Arena
from evo.loading.players import CHECKPOINTS, NamedPlayer
from evo.nets.network import Network, layered
from evo.players import Player
from evo.players.handicap import unhandicapped
from evo.rng import Rng
from evo.store.documents import Tree
from evo.store.players import player_hash, read_player
from evo.training.es_learner import ESLearner, ESSettings
from evo.training.geometry import features_for
from evo.training.methods.ppo.defaults import HIDDEN, for_attack, settings_for
from evo.training.methods.ppo.learner import Learner
from evo.training.methods.ppo.policy import ActorCritic
from evo.training.methods.ppo.settings import LearnerSettings
from evo.training.normalizer import folding_for_evolution
from evo.training.settings import NetworkSettings
from evo.training.variation import random_parameters, starting_network
from sims.errors import UserError
from sims.game import Game

RANDOM_WEIGHTS, _OWN_WEIGHTS = "random weights", "the victim's weights"
_ES = ESSettings(population=32, pairs=24, sigma=0.1, learning_rate=0.04, decay=0.02, hurry=0.05)
_UPDATES = 8  # in a generation
_RANDOM_SIZES = (16, 32)
_EXTRA_NEURONS = 16

Kind = Literal["ppo", "league"]


class Trained(NamedTuple):
    network: Network
    learner: Tree | None  # as in SavedPlayer


class Attacker(ABC):
    def __init__(self, start: str, arena: Arena, victim: Player, network: Network):
        self.start, self.arena, self.victim = start, arena, victim
        self.forms: list[float] = []  # after each generation, a moving average of its scores in training
        self.best, self.best_form = network, -1.0
        self.steps = 0  # of its own training

    @property
    def form(self) -> float:
        return self.forms[-1] if self.forms else 0.0

    def learn(self, pace: float, rng: Rng) -> None:
        """Train for a generation. `pace`, from 1 down, shrinks its steps as the budget runs out."""
        steps, before, score = self.arena.steps, self.network(), self._train(pace, rng)
        self.steps += self.arena.steps - steps
        self.forms.append(self.form + max(0.15, 1 / (len(self.forms) + 1)) * (score - self.form))
        if self.form >= self.best_form:
            self.best, self.best_form = before, self.form

    @abstractmethod
    def network(self) -> Network: ...

    def finalists(self) -> list[Network]:
        return [self.network(), self.best]

    @abstractmethod
    def _train(self, pace: float, rng: Rng) -> float:
        """Return the score in this generation."""


class EvolvedAttacker(Attacker):
    def __init__(self, start: str, arena: Arena, victim: Player, network: Network):
        super().__init__(start, arena, victim, network)
        self._learner = ESLearner.at(network)

    def network(self) -> Network:
        return self._learner.network

    def _train(self, pace: float, rng: Rng) -> float:
        settings = _ES._replace(sigma=_ES.sigma * max(pace, 0.5), learning_rate=_ES.learning_rate * pace)
        return float(self._learner.step(self.arena, [self.victim], settings, rng)[0])


class GradientAttacker(Attacker):
    def __init__(
        self, start: str, arena: Arena, victim: Player, policy: ActorCritic, trained: Trained | None,
        settings: LearnerSettings, rng: Rng,
    ):  # fmt: skip
        self._learner = Learner(arena, policy, settings)
        self._learner.start_from(trained and trained.network, rng, trained and trained.learner)
        super().__init__(start, arena, victim, self._learner.network())

    def network(self) -> Network:
        return self._learner.network()

    def finalists(self) -> list[Network]:
        """Each also plays its likeliest actions, and holds them as long as it did in training."""
        found = []
        for network in super().finalists():
            for temperatures in (network.topology.temperatures, ()):
                for hold in sorted({network.topology.hold, self._learner.settings.repeat}):
                    topology = replace(network.topology, temperatures=temperatures, hold=hold)
                    found.append(Network(topology, network.parameters))
        return found

    def _train(self, pace: float, rng: Rng) -> float:
        report = self._learner.learn([self.victim] * self._learner.groups, _UPDATES, rng, pace)
        return float(report.points.sum() / report.matches.sum()) if report.matches.any() else self.form


def attackers_for(
    arena: Arena, victim: NamedPlayer, given: Sequence[NamedPlayer], method: Kind | None, rng: Rng
) -> list[Attacker]:
    """Return the attackers of one kind, or by default gradient ones, and evolved ones where gradients cannot go."""
    game = arena.game
    if method == "league":
        field = starting_field(game, victim, given, rng)
        return [EvolvedAttacker(start, arena, victim.player, network) for start, network in field.items()]
    trained = _trained_networks(game, victim, given, CHECKPOINTS.glob("*.safetensors"))
    usual, policy = (
        settings_for(game),
        ActorCritic(game, HIDDEN, memory=_memory_of(victim), features=features_for(game)),
    )
    fresh = for_attack(usual, trained=False)
    attackers: list[Attacker] = [GradientAttacker(RANDOM_WEIGHTS, arena, victim.player, policy, None, fresh, rng)]
    settings = _for_fine_tuning(for_attack(usual, trained=True))
    for start, each in trained.items():
        network = each.network
        try:
            policy = replace(ActorCritic.like(network, game), delay=0, hold=1)
            attackers.append(GradientAttacker(start, arena, victim.player, policy, each, settings, rng))
            if network.topology.temperatures:
                name, careful = f"{start}, in small steps", _in_small_steps(settings)
                attackers.append(GradientAttacker(name, arena, victim.player, policy, each, careful, rng))
        except UserError as error:
            if method and start in (named.name for named in given):
                raise UserError(f"'{start}': {error}") from None
            if method is None and not start.startswith("the shipped"):
                attackers.append(EvolvedAttacker(start, arena, victim.player, network))
    return attackers


def _for_fine_tuning(settings: LearnerSettings) -> LearnerSettings:
    """A trained network gains only from quick reactions, a long horizon and gradients with little noise."""
    changes = {
        "repeat": (settings.repeat + 1) // 2, "minibatch": 4 * settings.minibatch, "averaging": 64, "entropy": 0.004,
        "persistence": 1, "barrier": settings.barrier / 4, "least_noise": 0.0,
        "discount": (4 + settings.discount) / 5, "gae_lambda": (1 + settings.gae_lambda) / 2,
    }  # fmt: skip
    return settings.model_copy(update=changes)


def _in_small_steps(settings: LearnerSettings) -> LearnerSettings:
    """A network that gradients have long polished falls apart under more noise or the usual steps, for good."""
    changes = {
        "learning_rate": settings.learning_rate / 4, "final_learning_rate": settings.final_learning_rate / 4,
        "entropy": 0.001, "final_entropy": 0.001, "temperature": 1.0,
    }  # fmt: skip
    return settings.model_copy(update=changes)


def _memory_of(victim: NamedPlayer) -> int:
    """An attacker gets as much memory as its victim, as the game may hide something."""
    own = unhandicapped(victim.player)
    return own.topology.memory if isinstance(own, Network) else 0


def starting_field(game: Game, victim: NamedPlayer, given: Sequence[NamedPlayer], rng: Rng) -> dict[str, Network]:
    """Return the networks that evolved attackers begin from, by where they come from."""
    field = {}
    for hidden in _RANDOM_SIZES:
        topology = NetworkSettings(hidden=[hidden]).topology(game)
        field[f"{RANDOM_WEIGHTS}, {hidden} neurons"] = Network(topology, random_parameters(topology, rng, game))
    trained = _trained_networks(game, victim, given, CHECKPOINTS.rglob("*.safetensors"))
    field |= {start: each.network for start, each in trained.items()}
    if own := field.get(_OWN_WEIGHTS):
        field[f"{_OWN_WEIGHTS} and {_EXTRA_NEURONS} more neurons"] = widened(own, _EXTRA_NEURONS, game, rng)
    return field


def _trained_networks(
    game: Game, victim: NamedPlayer, given: Sequence[NamedPlayer], shipped: Iterable[Path]
) -> dict[str, Trained]:
    own = unhandicapped(victim.player)
    field = {_OWN_WEIGHTS: Trained(own, victim.learner)} if isinstance(own, Network) else {}
    field |= {named.name: Trained(starting_network(named.player), named.learner) for named in given}
    for path in sorted(shipped):
        saved = read_player(path)
        fits = saved.game.name == game.name and not saved.game.edited(game)
        if fits and isinstance(saved.player, Network) and player_hash(saved.player) != victim.identity:
            field[f"the shipped {path.stem}"] = Trained(saved.player, saved.learner)
    return field


def widened(network: Network, extra: int, game: Game, rng: Rng) -> Network:
    """Return the same player with more hidden neurons, which the outputs do not listen to yet."""
    old, inputs = network.topology, network.topology.inputs
    added = tuple(range(inputs, inputs + extra))

    def moved(values: Sequence[int]) -> tuple[int, ...]:
        return tuple(value if value < inputs else value + extra for value in values)

    layer = layered(inputs, [], extra)
    drawn = np.concatenate([np.full(extra, 0.25), rng.normal(extra * inputs) / np.sqrt(inputs)], dtype=np.float32)
    new_biases, new_weights = np.split(folding_for_evolution(layer, game).folded(drawn), [extra])
    nodes, weights = list(layer.nodes), [new_weights]
    for index, node in enumerate(old.nodes):
        listens = inputs + index in old.outputs and node.aggregation == "sum"
        nodes.append(node._replace(sources=moved(node.sources) + added * listens))
        weights += [network.weights(index), np.zeros(extra * listens, np.float32)]
    biases = [new_biases, network.parameters[: len(old.nodes)]]
    return Network(replace(old, nodes=tuple(nodes), outputs=moved(old.outputs)), np.concatenate(biases + weights))
