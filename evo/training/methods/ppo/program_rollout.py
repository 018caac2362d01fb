"""Rollouts in a program, whose arenas step together, and may be far fewer or more than the matches of an update.

The learner's decisions are recorded agent by agent, laid end to end, and cut into tracks.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from evo.engine.program.seating import Seating, Side
from evo.jit.lanes import LANES, ROW
from evo.nets.mlp import aligned_zeros
from evo.players import Player
from evo.training.methods.ppo import rollout_kernel as kernel
from evo.training.methods.ppo.rollout import Actor, Matches, Plan, Rollout, Task
from sims.game import DRAW, score_of
from sims.outside.program import Finished
from sims.outside.program_game import ProgramGame


class _RecordingSide(Side):
    """The learner, which writes a slice for each group of agents."""

    def __init__(self, actor: Actor, game: ProgramGame):
        super().__init__(actor.controller, game)
        self._slice, self._slice_bytes = actor.words["slice"], actor.rows.size * ROW
        self.address = 0  # of the first group's slice

    def run(self, group: int) -> None:
        self._slice[0] = self.address + group * self._slice_bytes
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
        slices = aligned_zeros(length, len(learner.plays), self._actor.rows.size, LANES)
        played, decided, done = np.zeros((3, length, learner.plays.size), bool)
        rewards, first_slice, ended = np.zeros(played.shape), slices.ctypes.data, []
        for step in range(length):
            learner.address, played[step] = first_slice + step * slices.strides[0], learner.plays.ravel()
            finished = program.step(self._decide(decided[step]))
            if self.game.reward and plan.dense:
                rewards[step, : program.agents] = program.rewards * task.rewards.scale
            for match in finished:
                agents = slice(2 * match.arena, 2 * match.arena + 2)
                done[step, agents] = True
                if not (self.game.reward and plan.dense):
                    rewards[step, agents] = self._final_rewards(match, task)
                ended.append((match, self._counted.get(match.arena)))
                self._begin(match.arena, task, next(seeds))
        decided &= played
        played &= np.logical_or.accumulate(decided)
        tracks = self._tracks(task, slices, decided, rewards * played, done & played)
        for match, counted in ended:
            if counted and task.opponents[counted[0]] is counted[2]:
                _count(groups[counted[0]], match, counted[1])
        groups["steps"][0] = length * arenas
        groups["squared_advantages"][0] = np.square(tracks[:, :, self._actor.rows.advantage], dtype=float).sum()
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
        other = self._learner if opponent is None else self._seating.side_of(opponent)
        self._seating.seat(2 * arena + 1 - seat, other, seed)
        self._counted[arena] = group, seat, opponent

    def _decide(self, due: np.ndarray) -> np.ndarray:
        """Return the controls, and mark the agents that do not just hold theirs. Only their memory moves on."""
        memory = self._learner.scratch[:, self._learner.scratch.shape[1] - self.plan.memory :]
        before, controls = memory.copy(), self._seating.decide()
        np.equal(self._seating.steps % self.plan.hold, 0, out=due)
        if self.plan.memory:
            np.copyto(memory, before, where=~due.reshape(-1, 1, LANES))
        return controls

    def _final_rewards(self, match: Finished, task: Task) -> list[float]:
        if self.game.reward:
            return [total * task.rewards.scale for total in match.rewards]
        by_score = {1: task.rewards.win, 0.5: task.rewards.draw, 0: -1}
        return [by_score[score_of(match.outcome, seat)] for seat in (0, 1)]

    def _tracks(
        self, task: Task, slices: np.ndarray, decided: np.ndarray, rewards: np.ndarray, done: np.ndarray
    ) -> np.ndarray:
        """`slices` is (steps, groups, rows, LANES), and the other arrays are (steps, agents)."""
        rows, decisions, places = self._actor.rows, self.plan.decisions, np.flatnonzero(decided.T)
        agents, steps = np.divmod(places, len(slices))
        samples = slices[steps, agents // LANES, :, agents % LANES]
        samples[:, rows.reward] = np.add.reduceat(rewards.T.ravel(), places)
        samples[:, rows.done] = ends = np.logical_or.reduceat(done.T.ravel(), places)
        # An agent's last decision has no successor, and only lends its value, unless its match ended well before.
        unfinished = np.append(np.diff(agents) != 0, True) & ~(ends & (steps < len(slices) - self.plan.hold))
        values, gains, dones = samples[:, [rows.value, rows.reward, rows.done]].T.tolist()
        samples[:, rows.advantage] = _advantages(task, values, gains, dones, unfinished.tolist())
        samples[:-1, rows.done][unfinished[1:]] = 1  # No memory flows on into the next agent's decisions.
        kept = np.flatnonzero(~unfinished)
        kept = np.resize(kept, (-(-len(kept) // (LANES * decisions)), LANES, decisions))  # The first ones fill it up.
        tracks = aligned_zeros(len(kept), decisions + 1, rows.size, LANES)
        tracks[:, :-1] = samples[kept].transpose(0, 2, 3, 1)
        return tracks


def _count(group: np.void, match: Finished, seat: int) -> None:
    group["matches"] += 1
    group["score"] += score_of(match.outcome, seat)
    group["draws"] += match.outcome == DRAW
    group["squared_rewards"] += match.rewards[seat] ** 2


def _advantages(
    task: Task, values: list[float], rewards: list[float], done: list[float], unfinished: list[bool]
) -> list[float]:
    """Generalised advantage estimation, as in the kernel."""
    discount, trace, later, advantages = task.rewards.discount, task.rewards.gae_lambda, 0.0, []
    for value, reward, ends, last in zip(values[::-1], rewards[::-1], done[::-1], unfinished[::-1], strict=True):
        advantages.append(advantage := 0.0 if last else reward - value if ends else reward + later - value)
        later = discount * (value + trace * advantage)
    return advantages[::-1]
