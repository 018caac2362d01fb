"""evoduel's learner, in plain self-play as the peers are."""

from ppo_arrays import WIDTHS, S
from work import GAME

from evo.engine.arena import Arena
from evo.rng import Rng
from evo.training.methods.ppo import learner
from evo.training.methods.ppo.policy import ActorCritic


class Learner:
    def __init__(self, seed):
        self.rng, self.learner = Rng(seed), learner.Learner(Arena(GAME, 1), ActorCritic(GAME, WIDTHS[1:-1]), S)
        self.learner.start_from(None, self.rng)

    def player(self):
        return self.learner.network(averaged=False)

    def update(self):
        return self.learner.learn([None] * self.learner.groups, 1, self.rng).samples
