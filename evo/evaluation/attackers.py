"""The two kinds of attacker, by PPO and by OpenAI-ES. Both see their victim only through its actions."""

from abc import ABC, abstractmethod
from dataclasses import replace

from evo.engine.arena import Arena
from evo.nets.network import Network
from evo.players import Player
from evo.rng import Rng
from evo.training.es_learner import ESLearner, ESSettings
from evo.training.methods.ppo.learner import Learner
from evo.training.methods.ppo.policy import ActorCritic
from evo.training.methods.ppo.settings import LearnerSettings

_ES = ESSettings(population=32, pairs=24, sigma=0.1, learning_rate=0.04, decay=0.02, hurry=0.05)
_UPDATES = 8  # in a generation


class Attacker(ABC):
    def __init__(self, start: str, arena: Arena, victim: Player, network: Network):
        self.start, self.arena, self.victim = start, arena, victim
        self.forms: list[float] = []  # after each generation, a moving average of its scores in training
        self.best, self.best_form = network, -1.0

    @property
    def form(self) -> float:
        return self.forms[-1] if self.forms else 0.0

    def learn(self, pace: float, rng: Rng) -> None:
        """Train for a generation. `pace`, from 1 down, shrinks its steps as the budget runs out."""
        before, score = self.network(), self._train(pace, rng)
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
        self, start: str, arena: Arena, victim: Player, policy: ActorCritic, network: Network | None,
        settings: LearnerSettings, rng: Rng,
    ):  # fmt: skip
        self._learner = Learner(arena, policy, settings)
        self._learner.start_from(network, rng)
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
