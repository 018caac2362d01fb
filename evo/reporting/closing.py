"""What `train` and `resume` say at their end: how the champion does, and whether more training still pays."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evo.engine.arena import Arena
from evo.engine.results import Results
from evo.evaluation.scores import Result, result_of, starts
from evo.loading.named import NamedPlayer
from evo.loading.players import load_players, named_bots
from evo.loading.specs import BUILT_IN
from evo.nets.network import Network
from evo.reporting.advice import why_nobody_wins
from evo.reporting.findings import listing
from evo.reporting.sampling import champion_at
from evo.reporting.trend import clear_gain
from evo.store.commands import as_player
from evo.store.layout import is_run
from evo.store.runs import Run
from evo.training.budget import Stopwatch
from sims.contract import SEAT_NAMES
from sims.errors import UserError, command

_MATCHES = 1000  # against each opponent, if there is time
_TIME_SHARE, _LEAST_SECONDS, _MOST_SECONDS = 0.05, 2.0, 10.0  # of the time that training took
_OVERTIME = 3.0  # seconds, after which matches that are still running are given up
_ENOUGH_MATCHES = 40  # to say that a champion is no better than an earlier version
_SMALL_GAIN = 0.55
_SEAT_GAP = 0.25


class Closing(NamedTuple):
    results: list[Result]  # against those of the game's bots that there was time for
    remarks: list[str]
    commands: dict[str, str]  # by their purpose


class _OutOfTime(Exception):
    pass


def close(run: Run, seconds: float, workers: int | None, engine: str | None) -> Closing:
    """Measure the champion of a run that has just trained for `seconds`, in a small share of that time."""
    halfway = champion_at(run, run.steps / 2)
    given = run.game_flag[-1] if run.game_flag else None
    game, (champion, earlier) = load_players([run, f"{as_player(run.path)}@{halfway}"], given, engine=engine)
    bots, is_newer = named_bots(game), halfway < run.versions - 1
    allowed = min(max(_TIME_SHARE * seconds, _LEAST_SECONDS), _MOST_SECONDS)
    try:
        with Arena(game, workers) as arena:
            played = _play(arena, champion, [earlier] * is_newer + bots, allowed)
    except UserError as error:  # The run is saved, and a bot's fault must not look like a failure of training.
        return Closing([], [f"The champion could not be measured. {error}"], {})
    trend = result_of(game, champion, earlier, played[0]) if is_newer and played else None
    measured = list(zip(bots, played[is_newer:], strict=False))
    results = [result_of(game, champion, bot, each) for bot, each in measured]
    folder, flags = as_player(run.path), run.game_flag
    commands = {}
    if game.seeded:
        rival = min(results, key=lambda result: result.score).opponent if results else bots[-1].name
        commands["See it play"] = command("watch", folder, BUILT_IN * is_run(Path(rival)) + rival, *flags)
    if reason := why_nobody_wins(game, played):
        return Closing(results, [reason], commands)
    remarks = [*_weaknesses(results, [each for _, each in measured]), _trend(run, halfway, trend)]
    if len(results) < len(bots):
        remarks.append(f"The game is slow, so not every bot was met. To measure it: {command('eval', folder, *flags)}")
    if game.files and isinstance(champion.player, Network) and champion.player.topology.fits(game):
        commands["Put it into your game"] = command("export", folder, *flags, "--out", "rival.py")
    commands["Read how the run went, and what to try"] = command("report", folder, *flags)
    commands["Look for a weakness"] = command("exploit", folder, *flags)
    commands["Train it further"] = f"{run.resume_command} --minutes 10"
    return Closing(results, remarks, commands)


def _play(arena: Arena, champion: NamedPlayer, opponents: Sequence[NamedPlayer], seconds: float) -> list[Results]:
    """Play the matches of `eval` in growing rounds until the time is up. The last opponents may get none."""
    seeds, rounds = starts(0, _MATCHES), [list[Results]() for _ in opponents]
    with Stopwatch() as clock, contextlib.suppress(_OutOfTime):

        def check_time(_: int) -> None:
            if clock.seconds > seconds + _OVERTIME:
                raise _OutOfTime

        done, pairs = 0, 1
        while pairs > 0:
            began = clock.seconds
            for opponent, own in zip(opponents, rounds, strict=True):
                check_time(0)
                own.append(arena.play([champion.player], [opponent.player], seeds[done : done + pairs], check_time))
            affordable = int(pairs * (seconds - clock.seconds) / max(clock.seconds - began, 1e-9))
            done += pairs
            pairs = min(8 * pairs, affordable, len(seeds) - done)
    return [Results(*(np.concatenate(parts, axis=2) for parts in zip(*own, strict=True))) for own in rounds if own]


def _weaknesses(results: Sequence[Result], played: Sequence[Results]) -> Iterator[str]:
    if beaten := [f"{result.opponent} ({result.score:.2f})" for result in results if result.interval[1] < 0.5]:
        yield f"The champion loses to {listing(beaten)}."
    for result in results:
        matches = result.wins + result.draws + result.losses
        if result.opponent == "idle" and result.interval[1] >= 0.5 and 2 * result.wins <= matches:
            yield f"The champion cannot beat idle, which does nothing: it won {result.wins} of {matches} matches."
    for seat, name in enumerate(SEAT_NAMES):
        weak = [
            f"{result.opponent} ({result.seat_scores[seat]:.2f}, and {result.seat_scores[1 - seat]:.2f} in the other)"
            for result, scores in zip(results, (each.scores[0, 0] for each in played), strict=True)
            if result.seat_scores[seat] <= 0.55 and clear_gain(scores[:, seat], scores[:, 1 - seat]) >= _SEAT_GAP
        ]
        if weak:
            yield f"It is weak in the {name} seat, where it does not beat {listing(weak, 'or')}."


def _trend(run: Run, halfway: int, result: Result | None) -> str:
    """`result` is the champion's against version `halfway`, which was champion after half of the steps."""
    if run.generation < 5 and (result is None or result.interval[0] <= 0.5):
        return "The run is too short to tell whether more training pays."
    if halfway == run.versions - 1:
        return "More training may not pay: the second half of this run found no better player."
    matches = result.wins + result.draws + result.losses if result else 0
    if result is None or (matches < _ENOUGH_MATCHES and result.interval[0] <= 0.5):
        return "There was no time for enough matches to tell whether more training pays."
    evidence = f"the champion scores {result.score:.2f} against version {halfway}, which was champion halfway through"
    if result.interval[0] > 0.5:
        return f"More training still pays{', though little' * (result.score < _SMALL_GAIN)}: {evidence}."
    return f"More training may not pay: {evidence}, and over {matches:,} matches that is no clear gain."
