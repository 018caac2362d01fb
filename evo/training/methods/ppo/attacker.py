"""A second learner that is always attacking the first, as AlphaStar's main exploiters do (Vinyals et al., 2019)."""

from evo.engine.arena import Arena
from evo.nets.network import Network
from evo.rng import Rng
from evo.training.method import Tree
from evo.training.methods.ppo.defaults import for_attack
from evo.training.methods.ppo.learner import Learner
from evo.training.methods.ppo.settings import PpoSettings
from evo.training.pool import Pool

_SUCCESS = 0.75
_VETERAN_TURNS = 4  # it then starts again from the victim's weights


class Attacker:
    """A turn ends when it scores 0.75, or when its patience is over. It then joins the pool, and trains on."""

    def __init__(self, arena: Arena, victim: Learner, pool: Pool, settings: PpoSettings):
        own = for_attack(settings, trained=True)
        self.learner, self.victim, self.pool, self.settings = Learner(arena, victim.policy, own), victim, pool, settings
        self.turn = self.tries = self.updates = 0
        self.score = 0.0  # of late

    def work(self, victim: Network, rng: Rng) -> None:
        """Train until it has had its share of the run's updates."""
        settings = self.settings
        while self.updates + settings.updates <= settings.attacker_share * (self.updates + self.victim.updates):
            if self.tries == 0 and self.turn % _VETERAN_TURNS == 0:
                self.learner.start_from(self.victim, rng)
            report = self.learner.learn(
                [self.learner.on_equal_terms(victim)] * self.learner.groups, settings.updates, rng
            )
            self.updates, self.tries = self.updates + settings.updates, self.tries + settings.updates
            self.score = float(report.points.sum() / report.matches.sum()) if report.matches.any() else self.score
            if self.score >= _SUCCESS or self.tries >= settings.attacker_patience:
                self.pool.add(self.learner.network(), f"attacker {self.turn}", 1 - self.score)
                self.turn, self.tries = self.turn + 1, 0

    def state(self) -> Tree:
        return {"counts": [self.turn, self.tries, self.updates], "score": self.score, "learner": self.learner.state()}

    def restore(self, state: Tree) -> None:
        (self.turn, self.tries, self.updates), self.score = map(int, state["counts"]), float(state["score"])
        self.learner.restore(state["learner"])
