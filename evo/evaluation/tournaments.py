"""A round robin, with ratings and the cycles that they hide."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from evo.engine.arena import Arena
from evo.evaluation.crosstable import CrossTable, play_all
from evo.evaluation.cycles import find_cycles, scores_around
from evo.evaluation.ratings import rate
from evo.evaluation.scores import starts
from evo.loading.players import PlayersLike, Rules, listed, load_players
from evo.progress import Progress
from evo.store.games import GameLike
from sims.errors import UserError

MAX_PLAYERS = 2000


@dataclass(frozen=True)
class Standing:
    name: str
    elo: float  # the field's mean is 0
    interval: tuple[float, float]  # of the rating, at 95 %
    score: float  # the mean over its opponents


@dataclass(frozen=True)
class Cycle:
    """Each player beats the next with the score in the same place, and the last beats the first."""

    players: list[str]
    scores: list[float]

    def __str__(self) -> str:
        beaten = [*self.players[1:], self.players[0]]
        wins = (f"beats {name} ({score:.2f})" for name, score in zip(beaten, self.scores, strict=True))
        return f"{self.players[0]} {', which '.join(wins)}"


@dataclass(frozen=True, eq=False)
class Tournament:
    players: list[Standing]  # in the order given
    scores: np.ndarray  # the row's score against the column; 0.5 on the diagonal
    cycles: list[Cycle]  # the clearest first
    matches: int  # in each pairing

    @classmethod
    def of(cls, names: Sequence[str], table: CrossTable) -> Self:
        elo, intervals = (part.tolist() for part in rate(table))
        means = ((table.scores.sum(axis=1) - 0.5) / (len(names) - 1)).tolist()
        standings = [Standing(name, elo[i], tuple(intervals[i]), means[i]) for i, name in enumerate(names)]
        cycles = [Cycle([names[i] for i in ring], scores_around(table, ring)) for ring in find_cycles(table)]
        return cls(standings, table.scores, cycles, 2 * table.pairs)


def tournament(
    players: PlayersLike,
    *,
    matches: int = 200,
    seed: int = 0,
    game: GameLike = None,
    rules: Rules = None,
    workers: int | None = None,
    cluster: object = None,
    engine: str | None = None,
) -> Tournament:
    """Play `matches` between every two of `players`, half from each side. `"runs/a@all"` enters every version."""
    pairs = len(starts(seed, matches))
    chosen, field = load_players(listed(players), game, rules, workers=workers, engine=engine)
    if len(field) < 2:
        raise UserError(f"A tournament needs two players or more, not {len(field)}. Add others, such as random.")
    if len(field) > MAX_PLAYERS:
        raise UserError(
            f"A tournament takes up to {MAX_PLAYERS:,} players, and these are {len(field):,}. "
            "Name fewer, or use `evoduel report`, which samples a run's versions."
        )
    with Arena(chosen, workers, cluster) as arena, Progress("Playing") as progress:
        size = f"{len(field)} players"
        table = play_all(
            arena, [named.player for named in field], pairs, seed, lambda share: progress.update(share, size)
        )
    return Tournament.of([named.name for named in field], table)
