"""One player against a list of opponents."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evo.engine.arena import Arena
from evo.engine.results import Results
from evo.evaluation.recording import MAX_RECORDED, check_folder, record_matches
from evo.loading.named import NamedPlayer
from evo.loading.players import PlayerLike, PlayersLike, Rules, listed, load_players, named_bots, single
from evo.progress import Progress
from evo.rng import Rng
from evo.statistics import score_interval
from evo.store.games import GameLike
from sims.errors import UserError
from sims.game import Game

MAX_MATCHES = 20_000_000


@dataclass(frozen=True)
class Result:
    """How a player did against one opponent."""

    opponent: str
    wins: int
    draws: int
    losses: int
    score: float  # (wins + draws / 2) / matches
    interval: tuple[float, float]  # of the score, at 95 %
    steps: int
    seen: bool  # whether this opponent took part in the player's training
    margin: float  # the mean lead in points; 0 where the game has none
    seat_scores: tuple[float, float]  # the score in the first seat, and in the second
    symmetric: bool  # false for a game whose seats differ, or have unequal chances


def starts(seed: int, matches: float) -> np.ndarray:
    """Return the seeds of an evaluation. Match `i` has start `i // 2`, with the first-named player in seat `i % 2`."""
    if not 2 <= matches <= MAX_MATCHES:
        raise UserError(f"matches must be from 2 to {MAX_MATCHES:,}, not {matches}.")
    if matches % 1:
        raise UserError(f"matches must be a whole number, not {matches}.")
    if matches % 2:
        raise UserError(f"matches must be even, as each start is played from both sides. Try {matches + 1}.")
    return Rng(seed, "evaluation").seeds(int(matches) // 2)


def start_of(seed: int, match: int) -> int:
    """Return the seed of one match. It does not depend on how many matches the evaluation has."""
    if not 0 <= match < MAX_MATCHES:
        raise UserError(f"match must be from 0 to {MAX_MATCHES - 1:,}, not {match}.")
    return int(starts(seed, match // 2 * 2 + 2)[-1])


def evaluate(
    player: PlayerLike,
    against: PlayersLike = None,
    *,
    matches: int = 1000,
    seed: int = 0,
    game: GameLike = None,
    rules: Rules = None,
    workers: int | None = None,
    cluster: object = None,
    engine: str | None = None,
    record: str | Path | None = None,
    only_losses: bool = False,
) -> list[Result]:
    """Play `matches` against each opponent (default: the built-in bots), half from each side.

    `record` is a folder that gets a replay of every match, or with `only_losses` of those that `player` lost.
    """
    seeds = starts(seed, matches)
    _check_recording(record, only_losses, matches)
    chosen, (named, *opponents) = load_players(
        [single(player), *listed(against)], game, rules, workers=workers, engine=engine
    )
    if record is not None and not chosen.seeded:
        raise UserError(f"{chosen.name} runs as a program, which picks its own starts, so it has no replays to record.")
    opponents = opponents or named_bots(chosen)
    evaluation = []
    with Arena(chosen, workers, cluster) as arena, Progress("Playing") as progress:
        for index, opponent in enumerate(opponents):

            def show(done: int, index: int = index, name: str = opponent.name) -> None:
                progress.update((index + done / matches) / len(opponents), f"against {name}")

            show(0)
            results = arena.play([named.player], [opponent.player], seeds, show)
            evaluation.append(result_of(chosen, named, opponent, results))
            if record is not None:
                scores = results.scores.ravel()
                kept = np.flatnonzero(scores == 0).tolist() if only_losses else range(len(scores))
                wanted = {match: float(scores[match]) for match in kept}
                written = record_matches(Path(record), chosen, (named, opponent), seed, seeds, wanted)
                for done, _ in enumerate(written):
                    progress.update((index + 1) / len(opponents), f"recording {done:,} of {len(wanted):,}")
    return evaluation


def _check_recording(record: str | Path | None, only_losses: bool, matches: int) -> None:
    if record is None:
        if only_losses:
            raise UserError("--only-losses says which matches to record. Add --record DIR.")
        return
    if matches > MAX_RECORDED:
        raise UserError(f"Up to {MAX_RECORDED:,} matches per opponent can be recorded, not {matches:,}. Play fewer.")
    check_folder(Path(record))


def result_of(game: Game, named: NamedPlayer, opponent: NamedPlayer, results: Results) -> Result:
    wins, draws, losses = (int((results.scores == score).sum()) for score in (1, 0.5, 0))
    first, second = results.scores[0, 0].mean(axis=0, dtype=np.float64).tolist()
    return Result(
        opponent.name,
        wins,
        draws,
        losses,
        score=(wins + draws / 2) / results.scores.size,
        interval=score_interval(results.pair_scores[0, 0]),
        steps=results.total_steps,
        seen=named.has_met(opponent),
        margin=float(results.margins.mean(dtype=np.float64)),
        seat_scores=(first, second),
        symmetric=game.has_even_seats,
    )
