"""Who won a program's match, and whether its agents play duels at all. The protocol says neither."""

from collections.abc import Mapping, Sequence

import numpy as np

from sims.errors import UserError
from sims.game import DRAW, FIRST_WINS, SECOND_WINS
from sims.outside.game import Ending, Winner, by_total_reward, follows_totals, outcome_of, win_bonus

_WATCHED_MATCHES = 512  # If these look like duels, the rest are not looked at.
_ENOUGH = 6  # signs of one kind, with none against
_JUMP = 3  # A restart changes an observation so many times as much as a step does.
_PAIRS = "evoduel plays duels, with agents 0 and 1 in one arena, 2 and 3 in the next, and so on"
_SAY_WHO_WON = 'put "won": true or false into each agent\'s info when it is done, or give from_program a `winner`'


class Referee:
    """The total rewards decide only where they are a score. Arrays have a row for each agent."""

    def __init__(self, name: str, winner: Winner | None):
        self.name, self.winner = name, winner
        self._largest = 0.0  # the most that an agent has gained on the other in a step that ended no match
        self._matches, self._is_told = 0, False
        self._shared = self._unshared = 0  # steps with one and the same prize for both agents, and with different ones
        self._paid_in_fours = self._paid_otherwise = 0
        self._lengths_in_fours: set[int] = set()  # of matches that ended together with the next arena's only
        self._ended_in_twos = False
        self._usual_change, self._steps = 0.0, 0
        self._lone: list[tuple[int, np.ndarray]] = []  # agents that were done alone a step ago, and the changes then
        self._restarted_alone = self._restarted_together = 0

    def begin(self, observations: np.ndarray) -> None:
        self._before, self._lone = observations.copy(), []
        self._is_shaped = np.zeros(len(observations) // 2, bool)

    def see(self, observations: np.ndarray, rewards: np.ndarray, done: np.ndarray, steps: np.ndarray) -> None:
        """Take note of a step, before its matches are judged."""
        first, second, over = rewards[::2], rewards[1::2], done[::2] | done[1::2]
        self._largest = float(np.abs(first - second).max(initial=self._largest, where=~over))
        # A cost that both agents bear leaves the lead alone.
        is_points = np.abs(first - second - np.rint(first - second)) < 1e-4
        self._is_shaped |= ~is_points & (np.abs(first + second) > 1e-6 * np.abs(first))
        if self._matches < _WATCHED_MATCHES:
            self._shared += int(np.count_nonzero((first == second) & (first > 0)))
            self._unshared += int(np.count_nonzero(first != second))
            self._look_for_solos(observations, done)
            if len(over) % 2 == 0:
                self._look_for_fours(first + second, over, steps[::2])

    def dismiss(self, arena: int) -> None:
        """Forget a match, which has been judged or was none."""
        self._is_shaped[arena] = False

    def judge(self, arena: int, ending: Ending) -> tuple[int, tuple[float, float]]:
        """Return the outcome, and what training adds to each seat's last reward."""
        self._matches += 1
        if self.winner is None and (told := _told(ending.infos)) is not None:
            self._is_told = True
            return told, win_bonus(told)
        outcome = outcome_of(ending, self.winner)
        if self.winner is None:
            self._check_cooperation()
            (first, second), last = ending.rewards, by_total_reward(ending._replace(rewards=ending.last_rewards))
            is_overruled = abs(ending.last_rewards[0] - ending.last_rewards[1]) > self._largest > 0 and last != outcome
            if is_overruled or self._is_shaped[arena]:
                raise UserError(
                    f"A match of {self.name} ended with total rewards of {first:g} and {second:g}, which are shaped, "
                    f"so they do not tell who won. Either {_SAY_WHO_WON}: sims.outside.by_last_reward if the last "
                    "step pays for the result, or by_total_reward if the totals are the score. "
                    f"Mind that {_PAIRS}."
                )
        return outcome, (0.0, 0.0) if follows_totals(self.winner) else win_bonus(outcome)

    def _refuse(self, evidence: str, fix: str) -> UserError:
        return UserError(f"{self.name} does not look like a duel: {evidence}. {_PAIRS}. {fix}.")

    def _check_cooperation(self) -> None:
        if self._matches > _ENOUGH <= self._shared and not (self._unshared or self._is_told):
            raise self._refuse(
                "both agents of an arena always get the same reward, as in a cooperative game",
                f"Give one the negative of what the other gains, or {_SAY_WHO_WON}",
            )

    def _look_for_solos(self, observations: np.ndarray, done: np.ndarray) -> None:
        """In a duel the end of a match shows in what both agents see, in its last step or in the next."""
        change = np.abs(observations - self._before).sum(axis=1, dtype=float)
        self._before[:], self._steps = observations, self._steps + 1
        self._usual_change += (float(np.median(change)) - self._usual_change) / self._steps
        for agent, earlier in self._lone:
            own, others = np.maximum(earlier, change)[[agent, agent ^ 1]]
            is_alone = own > _JUMP * max(self._usual_change, others) and others <= _JUMP * self._usual_change
            self._restarted_alone += bool(is_alone and not done[agent ^ 1])
            self._restarted_together += bool(done[agent ^ 1] or others > _JUMP * self._usual_change)
        self._lone = [(agent, change) for agent in np.flatnonzero(done).tolist() if not done[agent ^ 1]]
        if self._restarted_alone >= _ENOUGH + 4 * self._restarted_together:
            raise self._refuse(
                "when an agent is done, it starts again and the other one plays on, as in a game for one",
                "Give each arena a second agent, and set `done` on both when their match ends",
            )

    def _look_for_fours(self, sums: np.ndarray, over: np.ndarray, steps: np.ndarray) -> None:
        """Arenas are independent. Two that pay each other, or always end together, are one."""
        unbalanced, in_fours = np.abs(sums[::2]) > 1e-6, np.abs(sums[::2] + sums[1::2]) <= 1e-6
        self._paid_in_fours += int(np.count_nonzero(unbalanced & in_fours))
        self._paid_otherwise += int(np.count_nonzero(~in_fours))
        self._ended_in_twos |= bool((over[::2] != over[1::2]).any())
        if len(over) == 2 or not over.all():
            self._lengths_in_fours.update(steps[over].tolist())
        pay_each_other = self._paid_in_fours >= _ENOUGH and not self._paid_otherwise
        if not self._ended_in_twos and (len(self._lengths_in_fours) >= _ENOUGH or (pay_each_other and over.any())):
            raise self._refuse(
                "its agents finish in groups of four or more, as in a game for four",
                "Put two agents into each arena, and let the game's own code play any others",
            )


def _told(infos: Sequence[object]) -> int | None:
    """Return the outcome, if an agent's info says whether it has won."""
    first, second = (info.get("won") if isinstance(info, Mapping) else None for info in infos)
    if first is None and second is None:
        return None
    first, second = (not other if own is None else bool(own) for own, other in ((first, second), (second, first)))
    return DRAW if first == second else FIRST_WINS if first else SECOND_WINS
