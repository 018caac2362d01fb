"""Measuring runs for a report. It changes nothing in them."""

import itertools
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evo.engine.arena import Arena
from evo.evaluation.crosstable import play_all
from evo.evaluation.scores import starts
from evo.evaluation.tournaments import Tournament
from evo.loading.named import NamedPlayer
from evo.loading.players import PlayersLike, Rules, is_built_in, listed, load_players, named_bots
from evo.nets.network import Network
from evo.players import Player
from evo.progress import Progress
from evo.reporting.accuracy import measure_accuracy
from evo.reporting.advice import why_nobody_wins
from evo.reporting.behaviour import measure_behaviour
from evo.reporting.measures import Behaviour, Matchup, Survey
from evo.reporting.sampling import (
    DEFAULT_MATCHES,
    SampleSize,
    champion_at,
    fitted_size,
    sample_metrics,
    sample_versions,
)
from evo.search.rules import rules_of
from evo.store.files import check_writable
from evo.store.games import GameLike
from evo.store.runs import Run, open_run
from evo.training.methods.classic import fixed_start
from evo.training.methods.ppo.policy import ActorCritic
from sims.board import BoardGame
from sims.controls import Kind
from sims.errors import UserError, notice
from sims.game import Game, RealTimeGame

MAX_RUNS = 20
MAX_OPPONENTS = 20
MAX_MATCHES = 100_000
_PROBE_MATCHES = 4
# Opponents whose strength is one number.
LADDER = (
    *(f"alphabeta:depth={depth}" for depth in (1, 2, 3, 4, 6, 8)),
    *(f"mcts:sims={simulations}" for simulations in (10, 30, 100, 300, 1000, 3000)),
)
_LADDER_IN_PYTHON = "alphabeta:depth=1", "alphabeta:depth=2", "mcts:sims=10", "mcts:sims=30"
_LADDER_PAIRS_IN_PYTHON = 20

RunLike = Run | str | os.PathLike[str]
RunsLike = RunLike | Iterable[RunLike]

# Is told the share of one run's work that is done, and what is going on.
Show = Callable[[float, str], None]


class Study(NamedTuple):
    surveys: list[Survey]
    champions: Tournament | None  # of several runs


def study(
    runs: RunsLike, against: PlayersLike, matches: int | None, seed: int, game: GameLike, rules: Rules,
    workers: int | None, cluster: object, engine: str | None = None, out: Path | None = None,
) -> Study:  # fmt: skip
    """Measure the runs. Each is read at one save, so it may go on training meanwhile."""
    given = [runs] if isinstance(runs, Run | str | os.PathLike) else runs
    opened = [run if isinstance(run, Run) else open_run(run) for run in given]
    _check_size(opened, DEFAULT_MATCHES if matches is None else matches)
    starts(seed, matches or DEFAULT_MATCHES)  # A wrong seed or count is refused before any work.
    chosen, players = loaded = load_players([*opened, *listed(against)], game, rules, workers=workers, engine=engine)
    if out is not None:
        check_writable(out, loaded.files)
    champions, extra = players[: len(opened)], players[len(opened) :]
    if len(extra) > MAX_OPPONENTS:
        raise UserError(f"A report takes up to {MAX_OPPONENTS} opponents, not {len(extra)}. Use `evoduel tournament`.")
    bots = {e.name: e for e in (*named_bots(chosen), *extra)}
    game_file = game if isinstance(game, str | os.PathLike) else next(iter(chosen.files), "")
    game_argument = _as_argument(os.fspath(game_file)) if chosen.files else None
    surveys: list[Survey] = []
    with Arena(chosen, workers, cluster) as arena, Progress("Measuring") as progress:

        def show(share: float, text: str) -> None:
            progress.update((len(surveys) + share) / len(opened), text)

        size = _sample_size(arena, opened, champions, list(bots.values()), seed, matches)
        seeds = starts(seed, size.matches)
        surveyor = Surveyor(arena, list(bots.values()), seed, seeds, size.versions, game_argument, rules or {}, show)
        for run, champion in zip(opened, champions, strict=True):
            surveys.append(surveyor.survey(run, champion))
        if len(opened) == 1:
            return Study(surveys, None)
        table = play_all(arena, [e.player for e in champions], len(seeds), seed, lambda _: show(0, "the champions"))
    return Study(surveys, Tournament.of([survey.name for survey in surveys], table))


def _sample_size(
    arena: Arena, runs: Sequence[Run], champions: Sequence[NamedPlayer], bots: Sequence[NamedPlayer], seed: int,
    matches: int | None,
) -> SampleSize:  # fmt: skip
    usual = SampleSize(matches=matches or DEFAULT_MATCHES)
    if _is_fast(arena.game):
        return usual
    players, versions = [named.player for named in champions], max(run.versions for run in runs)
    probe = arena.play(players, [players[0], *(bot.player for bot in bots)], starts(seed, _PROBE_MATCHES))
    size = fitted_size(float(probe.steps.mean()), len(bots), versions, matches)
    if size.matches < usual.matches or size.versions < min(usual.versions, versions):
        notice(
            f"{arena.game.name} may be slow to play, so the report measures {min(size.versions, versions)} of the "
            f"versions, with {size.matches} matches a pairing." + " --matches sets another number." * (matches is None)
        )
    return size


def _is_fast(game: Game) -> bool:
    """Whether it can run in SIMD lanes. This does not ask what runs it, as `--engine` must change no result."""
    return game.float32 or (isinstance(game, BoardGame) and game.state_compiles and not rules_of(game).refusals())


def _as_argument(path: str) -> str:
    return f"./{path}" if path.startswith("-") else path


def _suits_ppo(champion: Player, game: Game) -> bool:
    if not isinstance(champion, Network) or champion.topology.actions != len(game.encoding.output_names):
        return False
    try:
        ActorCritic.like(champion, game)
    except UserError:
        return False
    return not champion.topology.takes_noise(game)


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
    most_versions: int
    game_argument: str | None
    rules: Mapping[str, object]
    show: Show

    def survey(self, run: Run, champion: NamedPlayer) -> Survey:
        game, reference = self.arena.game, champion_at(run, run.steps * 2 / 3)
        numbers = sample_versions(run, reference, self.most_versions)
        saved = [run.version(number) for number in numbers]
        specs = [f"{run.path}@{number}" for number in numbers]  # Loading by name fits them to a game that has changed.
        edited = run.stamp.edited(game)
        players = [each.player for each in (load_players(specs, game, game.rule_values).players if edited else saved)]
        bots = self._matchups(players, self.bots, champion, self.seeds, 0, 0.4)
        itself = self._against_itself(players)
        table, on_training_start, no_winner = None, None, ""
        behaviour, ladders, accuracy = Behaviour(), {}, None
        if len(players) > 1:
            table = play_all(self.arena, players, len(self.seeds), self.seed, self._stage(0.5, 0.7, "the versions"))
        if all((matchup.scores == 0.5).all() for matchup in (*bots, itself)):
            sample = self.arena.play(players[-1:], [bot.player for bot in self.bots], self.seeds[:16])
            no_winner = why_nobody_wins(game, [sample])
        if isinstance(game, RealTimeGame):
            opponents = [*zip((bot.player for bot in self.bots), bots, strict=True), (players[-1], itself)]
            behaviour = measure_behaviour(game, players[-1], opponents, self.seeds, self._stage(0.7, 1, "how it plays"))
        elif isinstance(game, BoardGame) and game.encode:
            ladders = self._ladders(champion)
            accuracy = measure_accuracy(game, players, self._stage(0.9, 1, "best moves"))
        if run.method == "classic" and table:
            start = fixed_start(run.config["seed"])
            on_training_start = self.arena.play(players[-1:], players[:-1], start).mean_scores[0]
        return Survey(
            name=str(run.path), spec=self._spec(run), opponent_flags=tuple(run.opponent_flags),
            method=run.method, game=game.name, game_argument=self.game_argument,
            rules=self.rules, seed=self.seed, settings=run.config.get(run.method, {}), edited=edited,
            has_reward=game.reward is not None,
            suits_ppo=_suits_ppo(players[-1], game), generation=run.generation, steps=run.steps, seconds=run.seconds,
            versions=[version.origin for version in saved], reference=numbers.index(reference),
            bots=bots, itself=itself, table=table, metrics=sample_metrics(run),
            on_training_start=on_training_start, no_winner=no_winner, behaviour=behaviour, ladders=ladders,
            accuracy=accuracy, board=isinstance(game, BoardGame), symmetric=game.has_even_seats,
            in_program=not game.seeded, has_axes=any(head.kind is Kind.AXIS for head in game.encoding.heads),
        )  # fmt: skip

    def _stage(self, first: float, last: float, text: str, total: float = 1) -> Callable[[float], None]:
        return lambda done: self.show(first + (last - first) * done / total, text)

    def _matchups(
        self, players: list[Player], opponents: list[NamedPlayer], champion: NamedPlayer, seeds: np.ndarray,
        first: float, last: float,
    ) -> list[Matchup]:  # fmt: skip
        """Play each opponent, while the progress goes from `first` to `last`."""
        matchups, edges = [], itertools.pairwise(np.linspace(first, last, len(opponents) + 1))
        for opponent, (begin, end) in zip(opponents, edges, strict=True):
            show = self._stage(begin, end, f"against {opponent.name}", 2 * len(seeds) * len(players))
            show(0)
            results = self.arena.play(players, [opponent.player], seeds, show)
            seen, named = champion.has_met(opponent), not opponent.identity.startswith("object:")
            matchups.append(Matchup(opponent.name, results.scores[:, 0], results.steps[:, 0], seen, named))
        return matchups

    def _ladders(self, champion: NamedPlayer) -> dict[str, list[Matchup]]:
        """Return the champion's matches against each search, by what its rungs count, such as "alphabeta:depth"."""
        game, ladders = self.arena.game, dict[str, list[Matchup]]()
        specs, pairs = (LADDER, None) if _is_fast(game) else (_LADDER_IN_PYTHON, _LADDER_PAIRS_IN_PYTHON)
        rungs = load_players(specs, game).players
        for matchup in self._matchups([champion.player], rungs, champion, self.seeds[:pairs], 0.7, 0.9):
            ladders.setdefault(matchup.opponent.partition("=")[0], []).append(matchup)
        return ladders

    def _spec(self, run: Run) -> str:
        """Return the run as a command takes it. A bare `classic` would be ambiguous."""
        name = str(run.path)
        return f"./{name}" if is_built_in(name, self.arena.game) else _as_argument(name)

    def _against_itself(self, players: list[Player]) -> Matchup:
        edges = itertools.pairwise(np.linspace(0.4, 0.5, len(players) + 1))
        results = [
            self.arena.play([player], [player], self.seeds, self._stage(*edge, "against itself", 2 * len(self.seeds)))
            for player, edge in zip(players, edges, strict=True)
        ]
        return Matchup(
            "itself", np.array([r.scores[0, 0] for r in results]), np.array([r.steps[0, 0] for r in results])
        )
