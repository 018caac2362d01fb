"""Rollouts in a program, whose arenas step together, and may be far fewer or more than the matches of an update.

Every step is recorded, in a track for each group of agents, whether or not the learner decided in it.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from evo.engine.program.seating import Seating, Side
from evo.jit.lanes import LANES
from evo.nets.mlp import aligned_zeros
from evo.players import Player
from evo.training.methods.ppo import rollout_kernel as kernel
from evo.training.methods.ppo.rollout import Actor, Matches, Plan, Rollout, Task
from evo.training.methods.ppo.samples import ENDED
from sims.game import DRAW, score_of
from sims.outside.program import Finished
from sims.outside.program_game import ProgramGame


class _RecordingSide(Side):
    """The learner, which writes a slice for each group of agents."""

    def __init__(self, actor: Actor, game: ProgramGame):
        super().__init__(actor.controller, game)
        self._slice, self._rushing = actor.words["slice"], actor.words["rushing"]
        self.rushes = np.zeros(self.plays.size, bool)  # by agent
        self.address = self.stride = 0  # of the first group's slice, and from there to the next group's

    def run(self, group: int) -> None:
        self._slice[0] = self.address + group * self.stride
        self._rushing[0] = (self.rushes.reshape(-1, LANES)[group] << np.arange(LANES)).sum()
        super().run(group)


class ProgramPlayer:
    """Plays one learner's rollouts. Learners share the program, so one may take over another's matches midway.

    It learns from those too, but counts a match only if the same players began it.
    """

    def __init__(self, game: ProgramGame, plan: Plan):
        self.game, self.program, self.plan, self._actor = game, game.program, plan, Actor(game, plan, plan.hold)
        self._counted: dict[int, tuple[int, int, Player | None]] = {}  # by arena: the group, the seat, the opponent
        self._begun = 0

    def play(self, task: Task) -> Rollout:
        self._actor.load(task)
        seeds = ((seed + lap) % 2**31 for lap in itertools.count() for seed in task.seeds.ravel().tolist())
        if self.program.user is not self:
            self._take_over(task, seeds)
        program, learner, plan = self.program, self._learner, self.plan
        groups, arenas = np.zeros(len(task.opponents), kernel.GROUP), program.agents // 2
        length = plan.hold * max(plan.decisions, -(-len(groups) * LANES * plan.decisions // arenas))
        rows, ended = self._actor.rows, []
        tracks = aligned_zeros(len(learner.plays), length, rows.size, LANES)
        rewards, done = np.zeros((2, length, learner.plays.size), np.float32)
        for step in range(length):
            learner.address, learner.stride = tracks[:, step].ctypes.data, tracks.strides[0]
            finished = program.step(self._seating.decide())
            if self.game.reward and plan.dense:
                rewards[step, : program.agents] = program.rewards * task.rewards.scale
            for match in finished:
                agents = slice(2 * match.arena, 2 * match.arena + 2)
                done[step, agents] = ENDED
                if not (self.game.reward and plan.dense):
                    rewards[step, agents] = self._final_rewards(match, task)
                ended.append((match, self._counted.get(match.arena)))
                self._begin(match.arena, task, next(seeds))
        for row, by_agent in ((rows.reward, rewards), (rows.done, done)):
            tracks[:, :, row] = by_agent.reshape(length, -1, LANES).swapaxes(0, 1)
        for match, counted in ended:
            if counted and task.opponents[counted[0]] is counted[2]:
                _count(groups[counted[0]], match, counted[1])
        groups["steps"][0] = length * arenas
        return Rollout(tracks, groups, [Matches()] * len(groups))

    def _take_over(self, task: Task, seeds: Iterator[int]) -> None:
        """A reset for each learner's turn would hide the end of any match that is longer than a turn."""
        if not isinstance(self.program.user, ProgramPlayer):
            self.program.reset(self, next(seeds))
        self.program.user = self
        self._seating, self._learner = Seating(self.game), _RecordingSide(self._actor, self.game)
        for arena in range(self.program.agents // 2):
            self._begin(arena, task, next(seeds))
            if self.program.steps[2 * arena]:
                del self._counted[arena]

    def _begin(self, arena: int, task: Task, seed: int) -> None:
        """Matches go to the groups' opponents in turn, and the learner changes seats after each round."""
        rounds, group = divmod(self._begun, len(task.opponents))
        seat, opponent, self._begun = rounds % 2, task.opponents[group], self._begun + 1
        self._seating.seat(2 * arena + seat, self._learner, seed)
        self._learner.rushes[2 * arena : 2 * arena + 2] = group < task.rushing
        other = self._learner if opponent is None else self._seating.side_of(opponent)
        self._seating.seat(2 * arena + 1 - seat, other, seed)
        self._counted[arena] = group, seat, opponent

    def _final_rewards(self, match: Finished, task: Task) -> list[float]:
        if self.game.reward:
            return [total * task.rewards.scale for total in match.rewards]
        by_score = {1: task.rewards.win, 0.5: task.rewards.draw, 0: -1}
        return [by_score[score_of(match.outcome, seat)] for seat in (0, 1)]


def _count(group: np.void, match: Finished, seat: int) -> None:
    group["matches"] += 1
    group["score"] += score_of(match.outcome, seat)
    group["draws"] += match.outcome == DRAW
    group["squared_rewards"] += match.rewards[seat] ** 2
