"""Measuring runs for a report. Nothing measured here reaches the runs."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from evo.engine.arena import Arena
from evo.evaluation.crosstable import play_all
from evo.evaluation.scores import starts
from evo.evaluation.tournaments import Tournament
from evo.loading.players import GameLike, NamedPlayer, is_built_in, listed, load_players, named_bots
from evo.players import Player
from evo.progress import Progress
from evo.reporting.accuracy import measure_accuracy
from evo.reporting.behaviour import measure_behaviour
from evo.reporting.measures import Matchup, Survey
from evo.reporting.sampling import champion_at, sample_metrics, sample_versions
from evo.store.runs import Run, open_run
from evo.training.methods.classic import fixed_start
from sims.board import BoardGame
from sims.errors import UserError
from sims.game import RealTimeGame

MAX_RUNS = 20
MAX_OPPONENTS = 20
MAX_MATCHES = 100_000
DEFAULT_MATCHES = 400
# Opponents whose strength is one number.
LADDER = (
    *(f"alphabeta:depth={depth}" for depth in (1, 2, 3, 4, 6, 8)),
    *(f"mcts:sims={simulations}" for simulations in (10, 30, 100, 300, 1000, 3000)),
)

# Is told the share of one run's work that is done, and what is going on.
Show = Callable[[float, str], None]


class Study(NamedTuple):
    surveys: list[Survey]
    champions: Tournament | None  # of several runs


def study(
    runs: Any, against: Any, matches: int, seed: int, game: GameLike, rules: Mapping[str, Any] | None,
    workers: int | None, cluster: Any,
) -> Study:  # fmt: skip
    """Measure the runs. Each is read at one save, so it may go on training meanwhile."""
    opened = [run if isinstance(run, Run) else open_run(run) for run in listed(runs)]
    _check_size(opened, matches)
    seeds = starts(seed, matches)
    chosen, players = load_players([*opened, *listed(against)], game, rules)
    champions, extra = players[: len(opened)], players[len(opened) :]
    if len(extra) > MAX_OPPONENTS:
        raise UserError(f"A report takes up to {MAX_OPPONENTS} opponents, not {len(extra)}. Use `evoduel tournament`.")
    bots = {e.name: e for e in (*named_bots(chosen), *extra)}
    game_argument = os.fspath(game) if chosen.files and isinstance(game, str | os.PathLike) else None
    surveys: list[Survey] = []
    with Arena(chosen, workers, cluster) as arena, Progress("Measuring") as progress:

        def show(share: float, text: str) -> None:
            progress.update((len(surveys) + share) / len(opened), text)

        surveyor = Surveyor(arena, list(bots.values()), seed, seeds, game_argument, show)
        for run, champion in zip(opened, champions, strict=True):
            surveys.append(surveyor.survey(run, champion))
        if len(opened) == 1:
            return Study(surveys, None)
        table = play_all(arena, [e.player for e in champions], len(seeds), seed, lambda _: show(0, "the champions"))
    return Study(surveys, Tournament.of([survey.name for survey in surveys], table))


def _check_size(runs: Sequence[Run], matches: int) -> None:
    if not 1 <= len(runs) <= MAX_RUNS:
        raise UserError(f"A report takes 1 to {MAX_RUNS} runs, not {len(runs)}.")
    if not 2 <= matches <= MAX_MATCHES:
        raise UserError(f"A report's matches must be from 2 to {MAX_MATCHES:,}, not {matches}.")
    folders = [run.path.resolve() for run in runs]
    for run, folder in zip(runs, folders, strict=True):
        if folders.count(folder) > 1:
            raise UserError(f"'{run.path}' is named twice. Name each run once.")


@dataclass(frozen=True)
class Surveyor:
    arena: Arena
    bots: list[NamedPlayer]
    seed: int
    seeds: np.ndarray  # those of `evaluate`, so that it repeats any score against a bot
    game_argument: str | None
    show: Show

    def survey(self, run: Run, champion: NamedPlayer) -> Survey:
        game, reference = self.arena.game, champion_at(run, run.steps * 2 / 3)
        numbers = sample_versions(run, reference)
        saved = [run.version(number) for number in numbers]
        players = [version.player for version in saved]
        bots = [self._record(players, bot, 0.3 * i / len(self.bots), champion) for i, bot in enumerate(self.bots)]
        itself = self._against_itself(players)
        table, details = None, dict[str, Any]()
        if len(players) > 1:
            table = play_all(self.arena, players, len(self.seeds), self.seed, self._stage(0.3, 0.6, "the versions"))
        if isinstance(game, RealTimeGame):
            opponents = [*zip((bot.player for bot in self.bots), bots, strict=True), (players[-1], itself)]
            details["behaviour"] = measure_behaviour(
                game, players[-1], opponents, self.seeds, self._stage(0.6, 1, "how it plays")
            )
        if isinstance(game, BoardGame):
            details["ladders"] = self._ladders(champion)
            details["accuracy"] = measure_accuracy(game, players, self._stage(0.8, 1, "best moves"))
        if run.method == "classic" and table:
            start = fixed_start(run.config["seed"])
            details["on_training_start"] = self.arena.play(players[-1:], players[:-1], start).mean_scores[0]
        return Survey(
            name=str(run.path), spec=self._spec(run),
            method=run.method, game=game.name, game_argument=self.game_argument,
            board=not isinstance(game, RealTimeGame), generation=run.generation, steps=run.steps, seconds=run.seconds,
            versions=[version.origin for version in saved], reference=numbers.index(reference),
            bots=bots, itself=itself, table=table, metrics=sample_metrics(run), **details,
        )  # fmt: skip

    def _stage(self, first: float, last: float, text: str) -> Callable[[float], None]:
        return lambda done: self.show(first + (last - first) * done, text)

    def _record(self, players: list[Player], opponent: NamedPlayer, done: float, champion: NamedPlayer) -> Matchup:
        text = f"against {opponent.name}"
        self.show(done, text)
        results = self.arena.play(players, [opponent.player], self.seeds, lambda _: self.show(done, text))
        return Matchup(opponent.name, results.scores[:, 0], results.steps[:, 0], champion.has_met(opponent))

    def _ladders(self, champion: NamedPlayer) -> dict[str, list[Matchup]]:
        """Return the champion's matches against each search, by what its rungs count, such as "alphabeta:depth"."""
        ladders: dict[str, list[Matchup]] = {}
        for index, rung in enumerate(load_players(LADDER, self.arena.game).players):
            record = self._record([champion.player], rung, 0.6 + 0.2 * index / len(LADDER), champion)
            ladders.setdefault(rung.name.partition("=")[0], []).append(record)
        return ladders

    def _spec(self, run: Run) -> str:
        """Return the run as a command takes it. A bare `classic` would mean the shipped player."""
        name = str(run.path)
        return f"./{name}" if is_built_in(name, self.arena.game) or name.startswith("-") else name

    def _against_itself(self, players: list[Player]) -> Matchup:
        results = [self.arena.play([player], [player], self.seeds) for player in players]
        return Matchup(
            "itself", np.array([r.scores[0, 0] for r in results]), np.array([r.steps[0, 0] for r in results])
        )
