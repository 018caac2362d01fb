"""A bounded set of opponents, drawn by prioritised fictitious self-play (Vinyals et al., 2019)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from evo.players import Player
from evo.players.handicap import handicap_of
from evo.rng import Rng
from evo.store.documents import Tree
from evo.store.players import player_from_tree, player_to_tree
from evo.training.baselines import BASELINES
from evo.training.gauntlet import Verdict

_FOUND_BY_LABEL = ("version ", "opponent ", "baseline ")
_LEARNING_RATE = 0.3
_LEAST_TROUBLE = 0.02  # so that a beaten member is still checked now and then
# An opponent that wins every match shows no way forward, so it is made to slip until the learner scores this much.
_LEAST_SCORE, _EASING, _MOST_MISTAKES = 0.2, 0.2, 0.95


@dataclass
class Member:
    player: Player
    score: float  # the learner's recent score against it
    label: str  # such as "version 3"; no two members share one
    mistakes: float = 0.0  # that one of the user's opponents is made to make in training

    @property
    def opponent(self) -> Player:
        """The player to train against."""
        own = handicap_of(self.player)
        return replace(own, mistakes=self.mistakes) if self.mistakes > own.mistakes else self.player


class Pool:
    """`fixed` are the user's opponents, which never leave."""

    def __init__(self, capacity: int, fixed: Sequence[Player]):
        self.capacity, self._fixed = capacity, len(fixed)
        self.members = [Member(player, 0.5, f"opponent {number}") for number, player in enumerate(fixed)]

    def add(self, player: Player, label: str, score: float = 0.5) -> None:
        """When the pool is full, the member that gives the least trouble leaves."""
        for member in self.members:
            if member.label == label:
                member.score = min(member.score, score)
                return
        if len(self.members) - self._fixed >= self.capacity:
            del self.members[max(range(self._fixed, len(self.members)), key=lambda i: self.members[i].score)]
        self.members.append(Member(player, score, label))

    def add_versions(self, archive: Sequence[Player], numbers: Sequence[int], score: float = 0.5) -> None:
        for number in numbers:
            self.add(archive[number], f"version {number}", score)

    def add_baselines(self, names: Sequence[str], score: float = 0.5) -> None:
        for name in names:
            self.add(BASELINES[name], f"baseline {name}", score)

    def hear(self, verdict: Verdict, archive: Sequence[Player]) -> None:
        """A new version joins. So do those that stopped a candidate, which have shown that they give trouble."""
        self.add_versions(archive, verdict.stopped_by, 0.4)
        self.add_baselines(verdict.forgotten, 0.0)
        if verdict.promoted is not None:
            self.add_versions(archive, [len(archive) - 1])

    def draw(self, count: int, rng: Rng) -> list[Member]:
        """In proportion to (1 - score) squared. If the user gave opponents, the first is always one of them."""
        if not count:
            return []
        shortfall = 1 - np.array([member.score for member in self.members])
        trouble = shortfall * shortfall + _LEAST_TROUBLE
        required = rng.draw(trouble[: self._fixed], 1).tolist() if self._fixed else []
        return [self.members[index] for index in (*required, *rng.draw(trouble, count - len(required)))]

    @staticmethod
    def record(members: Sequence[Member], scores: np.ndarray) -> None:
        for member, score in zip(members, scores.tolist(), strict=True):
            member.score += _LEARNING_RATE * (score - member.score)
            if member.label.startswith("opponent "):
                member.mistakes = min(max(member.mistakes + _EASING * (_LEAST_SCORE - score), 0.0), _MOST_MISTAKES)

    def state(self) -> list[Tree]:
        """Only the label is kept of a player that can be found again by it."""
        return [
            {"label": member.label, "score": member.score, "mistakes": member.mistakes}
            | ({} if member.label.startswith(_FOUND_BY_LABEL) else {"player": player_to_tree(member.player)})
            for member in self.members
        ]

    def restore(self, state: list[Tree], archive: Sequence[Player]) -> None:
        known = {member.label: member.player for member in self.members[: self._fixed]}
        known |= {f"version {number}": player for number, player in enumerate(archive)}
        known |= {f"baseline {name}": player for name, player in BASELINES.items()}
        self.members = []
        for entry in state:
            player = player_from_tree(entry["player"]) if "player" in entry else known[entry["label"]]
            self.members.append(Member(player, entry["score"], entry["label"], float(entry["mistakes"])))
