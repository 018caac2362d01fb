"""A bounded set of opponents, drawn by prioritised fictitious self-play (Vinyals et al., 2019)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evo.players import Player
from evo.rng import Rng
from evo.store.players import player_from_tree, player_to_tree
from evo.training.gauntlet import Verdict

_LEARNING_RATE = 0.3
_LEAST_TROUBLE = 0.02  # so that a beaten member is still checked now and then


@dataclass
class Member:
    player: Player
    score: float  # the learner's recent score against it
    label: str  # such as "version 3"; no two members share one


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

    def hear(self, verdict: Verdict, archive: Sequence[Player]) -> None:
        """A new version joins. So do those that stopped a candidate, which have shown that they give trouble."""
        self.add_versions(archive, verdict.stopped_by, 0.4)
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

    def state(self) -> list[dict[str, Any]]:
        """Versions and the user's opponents are stored elsewhere, so only their labels are kept."""
        return [
            {"label": member.label, "score": member.score}
            | ({} if member.label.startswith(("version ", "opponent ")) else {"player": player_to_tree(member.player)})
            for member in self.members
        ]

    def restore(self, state: list[dict[str, Any]], archive: Sequence[Player]) -> None:
        known = {"version": archive, "opponent": [member.player for member in self.members[: self._fixed]]}
        self.members = []
        for entry in state:
            kind, _, number = entry["label"].partition(" ")
            player = player_from_tree(entry["player"]) if "player" in entry else known[kind][int(number)]
            self.members.append(Member(player, entry["score"], entry["label"]))
