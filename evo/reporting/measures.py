"""What a report knows about a run, as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from evo.evaluation.crosstable import CrossTable
from evo.statistics import score_interval
from evo.store.documents import Tree
from evo.store.players import Origin

_FEWEST_GENERATIONS = 5


@dataclass(frozen=True)
class Matchup:
    """Some of a run's versions against one opponent, all on the same starts. The last one is the champion."""

    opponent: str
    scores: np.ndarray  # (versions, pairs, 2)
    steps: np.ndarray  # the same shape
    seen: bool = False  # whether the champion met this opponent in training
    can_be_named: bool = True  # in a command, which a function given from Python cannot

    @property
    def pair_scores(self) -> np.ndarray:
        return np.asarray(self.scores.mean(axis=2, dtype=np.float64))

    @property
    def means(self) -> np.ndarray:
        return np.asarray(self.pair_scores.mean(axis=1))

    @property
    def seat_means(self) -> np.ndarray:
        """The mean score in the first seat and in the second. Shape (versions, 2)."""
        return np.asarray(self.scores.mean(axis=1, dtype=np.float64))

    @property
    def results(self) -> list[int]:
        """The champion's wins, draws and losses."""
        return [int((self.scores[-1] == score).sum()) for score in (1, 0.5, 0)]

    @property
    def intervals(self) -> np.ndarray:
        """The 95 % interval of each mean. Shape (versions, 2)."""
        return np.array([score_interval(row) for row in self.pair_scores])

    def shares(self, score: float) -> np.ndarray:
        """Return the share of each version's matches that ended with this score."""
        return np.asarray((self.scores == score).mean(axis=(1, 2)))


@dataclass(frozen=True)
class Behaviour:
    """How a real-time champion plays. A part is empty where the game or the player does not offer it."""

    places: dict[str, np.ndarray] = field(default_factory=dict)  # two observations, at every step traced
    controls: dict[str, float] = field(default_factory=dict)  # the share of steps on which each is used
    defeats: dict[str, dict[str, int]] = field(default_factory=dict)  # opponent -> cause -> count, in a sample
    importance: dict[str, float] = field(default_factory=dict)  # input -> the share of decisions that it changes


class Accuracy(NamedTuple):
    """How often a run picks a best move, over every unfinished position of a solved game."""

    positions: int
    shares: np.ndarray  # for each version, where it picks a best move
    by_chance: float  # the same for a player that moves at random
    assured: tuple[float, float]  # the champion's score from the initial position against any line, in each seat
    possible: tuple[float, float]  # the same for a perfect player
    flawless: bool  # whether no match under these rules can show the champion to be less than perfect


@dataclass(frozen=True, kw_only=True)
class Survey:
    """All that was measured of one run."""

    name: str
    spec: str  # the name as a command takes it
    method: str
    game: str
    game_argument: str | None = None  # what `--game` needs, for a game that the run cannot load by itself
    opponent_flags: tuple[str, ...] = ()  # what `resume` needs besides
    rules: Mapping[str, object] = field(default_factory=dict)  # those that the report was told to change
    seed: int = 0  # the report's
    settings: Mapping[str, float] = field(default_factory=dict)  # the method's own; advice reads only numbers
    edited: bool = False  # whether the game has changed since the run was saved
    suits_ppo: bool = False  # whether `ppo` can go on from the champion
    board: bool = False
    in_program: bool = False  # whether the game is a program of its own, which the viewer cannot show
    symmetric: bool = True  # whether the seats are alike
    has_axes: bool = False
    has_reward: bool = False
    no_winner: str = ""  # why an environment's matches are all draws, if they are
    generation: int
    steps: int
    seconds: float = 0.0
    versions: list[Origin]  # the sample, oldest first; the last is the champion
    reference: int  # the place in the sample of the version that was champion when the last third began
    bots: list[Matchup]
    itself: Matchup  # each version against itself
    table: CrossTable | None  # of the sample; None for a single version
    on_training_start: np.ndarray | None = None  # classic: the champion's scores against the earlier ones there
    behaviour: Behaviour = field(default_factory=Behaviour)
    ladders: dict[str, list[Matchup]] = field(default_factory=dict)  # the champion alone, weakest opponent first
    accuracy: Accuracy | None = None
    metrics: list[Tree] = field(default_factory=list)  # rows of the log, evenly spaced

    @property
    def champion(self) -> Origin:
        return self.versions[-1]

    @property
    def matches(self) -> int:
        return int(self.itself.scores[0].size)

    @property
    def is_young(self) -> bool:
        """Whether it is too early to call the run stalled. `ppo` is given until its learning rate is halfway down."""
        if self.method == "ppo":
            return self.generation * self.settings["updates"] < self.settings["annealing"]
        return self.generation < _FEWEST_GENERATIONS

    def logged(self, column: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the steps of training and the values, for the rows of the log that have this column."""
        rows = [(row["steps"], row[column]) for row in self.metrics if row.get(column) is not None]
        steps, values = np.array(rows, np.float64).reshape(-1, 2).T
        return steps, values
