"""Finding the handicaps with which a player reaches a chosen score against its own full strength."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, Self

import numpy as np

from evo.engine.arena import Arena
from evo.engine.tracing import traces, unpacked
from evo.nets.network import MAX_DELAY, MAX_HOLD, Network
from evo.players import Player
from evo.players.handicap import Handicapped, Unhandicapped, handicap_of
from evo.progress import Progress
from evo.rng import Rng
from evo.statistics import estimate
from sims.controls import Kind
from sims.errors import UserError, notice
from sims.game import Game, RealTimeGame

EASIEST, HARDEST = 0.05, 0.5
TOLERANCE = 0.07
MAX_RELUCTANCE = 1000

# The search stops this close to the target, on a score with this standard error. The rest of the tolerance is slack.
_CLOSE, _ERROR = 0.02, 0.014
_FIRST_PAIRS, _MOST_PAIRS = 16, 1024
_TRACED_MATCHES = 48
_CALMER = 0.97  # of the changes at full strength, which allows for the error in counting them
_TOP_RUNG = 32
_FINE_STEPS = 9


class Handicaps(NamedTuple):
    """The options of a spec that make a player easier."""

    delay: int
    hold: int
    mistakes: float = 0.0
    temperature: float = 1.0
    reluctance: float = 0.0

    @classmethod
    def of(cls, player: Player) -> Self:
        handicap = handicap_of(player)
        return cls(handicap.delay, handicap.hold, handicap.mistakes, handicap.temperature)

    def applied(self, player: Unhandicapped, game: Game) -> Handicapped:
        player = _reluctant(player, self.reluctance, game) if self.reluctance else player
        return Handicapped(player, self.delay, self.mistakes, self.hold, self.temperature)

    def __str__(self) -> str:
        given = self._asdict().items()
        return ",".join(f"{name}={value:g}" for name, value in given if value != self._field_defaults.get(name))


def _reluctant(player: Unhandicapped, reluctance: float, game: Game) -> Network:
    """Return the network with lower biases for its buttons, and for each choice's members but the first."""
    if not 0 <= reluctance <= MAX_RELUCTANCE:
        raise UserError(f"reluctance must be from 0 to {MAX_RELUCTANCE}, not {reluctance}.")
    if not (isinstance(player, Network) and player.topology.fits(game)):
        raise UserError(f"reluctance is for a trained network of {game.name}.")
    topology, parameters = player.topology, player.parameters.copy()
    for head in game.encoding.heads:
        first = head.first + (head.kind is not Kind.BUTTON)
        for value in topology.outputs[first : head.first + head.size]:
            if value >= topology.inputs:
                parameters[value - topology.inputs] -= np.float32(reluctance)
    return Network(topology, parameters)


def find_handicaps(
    name: str, player: Unhandicapped, least: Handicaps, target: float, game: Game, workers: int | None
) -> Handicaps:
    """Return `least`, with enough more for the player to score about `target` against its full strength.

    Delay and hold do what they can. One step of either may cost too much, so mistakes or reluctance fill the gap. The
    player changes its controls no more often than before. The same player and game always give the same answer.
    """
    if not EASIEST <= target <= HARDEST:
        raise UserError(f"In '{name}': difficulty must be from {EASIEST} to {HARDEST}, not {target}.")
    with Arena(game, workers) as arena, Progress("Finding the difficulty") as progress:
        search = _Search(arena, game, player, target, progress)
        found = search.run(least)
        score, calm = search.score(found, exactly=True), search.is_calm(found)
    if abs(score - target) > TOLERANCE:
        hint = "Give fewer handicaps beside it." if score < target else "It may not win enough yet: train it further."
        raise UserError(
            f"No handicaps give '{name}' a score of {target:g} against its full strength. "
            f"The nearest is {score:.2f}, with {found}. {hint}"
        )
    jitter = "" if calm else " It may change its controls more often than that does, as no calmer handicaps came near."
    notice(f"'{name}' plays with {found}, and scores {score:.2f} against its full strength.{jitter}")
    return found


class _Search:
    """Every trial plays the same starts, and only as many as it takes to tell on which side of the target it is."""

    def __init__(self, arena: Arena, game: Game, player: Unhandicapped, target: float, progress: Progress):
        self._arena, self._game, self._player, self._target, self._progress = arena, game, player, target, progress
        self._full, self._seeds = Handicaps.of(player), Rng(0, "difficulty").seeds(_MOST_PAIRS)
        self._pair_scores = {self._full: np.full(_MOST_PAIRS, 0.5)}
        self._changes: dict[Handicaps, np.ndarray] = {}

    def run(self, least: Handicaps) -> Handicaps:
        for found in self._candidates(least):
            if self._miss(found) <= _CLOSE and self.is_calm(found):
                return found
        tried = sorted(self._pair_scores.keys() - {self._full} | {least}, key=lambda each: (self._miss(each), each))
        near = (each for each in tried if self._miss(each) <= TOLERANCE - _ERROR)
        sure = (each for each in near if abs(self.score(each, exactly=True) - self._target) <= TOLERANCE - _ERROR)
        return next(filter(self.is_calm, sure), tried[0])

    def _candidates(self, least: Handicaps) -> Iterator[Handicaps]:
        """Climb by hold and delay in turn, and failing that by each alone. In a game of turns only mistakes serve."""
        if self._game.takes_turns:  # A late or a repeated move is seldom legal.
            yield least if self._excess(least) <= _CLOSE else self._tuned(least, "mistakes")
            return
        only_axes = all(head.kind is Kind.AXIS for head in self._game.encoding.heads)
        can_be_reluctant = isinstance(self._player, Network) and not only_axes
        for holds, delays in ((1, 1), (2, 0), (0, 2)):
            ladder = [
                least._replace(
                    hold=min(least.hold + (rung * holds + 1) // 2, MAX_HOLD),
                    delay=min(least.delay + rung * delays // 2, MAX_DELAY),
                )
                for rung in range(_TOP_RUNG + 1)
            ]
            yield (strong := self._last_strong_enough(ladder))
            if self._excess(strong) > _CLOSE:
                if strong.hold > self._full.hold:  # Only a longer hold leaves room for the changes that mistakes add.
                    yield self._tuned(strong, "mistakes")
                if can_be_reluctant:
                    yield self._tuned(strong, "reluctance")
                yield self._tuned(strong, "mistakes")

    def _last_strong_enough(self, ladder: Sequence[Handicaps]) -> Handicaps:
        """Search by doubling, and then by halving."""
        low, high = 0, len(ladder)
        while high - low > 1 and self._excess(ladder[low]) > _CLOSE:
            rung = min(max(2 * low, 1), high - 1) if high == len(ladder) else (low + high) // 2
            low, high = (rung, high) if self._excess(ladder[rung]) >= -_CLOSE else (low, rung)
        return ladder[low]

    def _tuned(self, strong: Handicaps, lever: Literal["mistakes", "reluctance"]) -> Handicaps:
        """Raise the lever until the player is too weak, and then interpolate (regula falsi)."""
        first, most = (0.05, 1.0) if lever == "mistakes" else (0.25, MAX_RELUCTANCE)
        weak, trial = None, strong
        for _ in range(_FINE_STEPS):
            amount = getattr(strong, lever)
            if weak is None:
                amount = min(max(first, 3 * amount), most)
            else:
                part = self._excess(strong) / (self._excess(strong) - self._excess(weak))
                amount += min(max(part, 0.2), 0.8) * (getattr(weak, lever) - amount)
            trial = strong._replace(**{lever: float(f"{amount:.3g}")})  # type: ignore[arg-type]
            if self._miss(trial) <= _CLOSE:
                break
            strong, weak = (trial, weak) if self._excess(trial) > 0 else (strong, trial)
        return trial

    def _excess(self, handicaps: Handicaps) -> float:
        return self.score(handicaps) - self._target

    def _miss(self, handicaps: Handicaps) -> float:
        return abs(self._excess(handicaps))

    def score(self, handicaps: Handicaps, *, exactly: bool = False) -> float:
        """Return the score against full strength. Unless `exactly`, one that is far from the target is rough."""
        scores = self._pair_scores.get(handicaps, np.zeros(0))
        while len(scores) < _MOST_PAIRS and not self._is_settled(scores, exactly):
            seeds = self._seeds[len(scores) : len(scores) + max(_FIRST_PAIRS, len(scores) // 2)]
            player = handicaps.applied(self._player, self._game)
            results = self._arena.play([player], [self._player], seeds, lambda _: self._show(handicaps))
            scores = self._pair_scores[handicaps] = np.concatenate([scores, results.pair_scores[0, 0]])
            self._show(handicaps)
        return float(scores.mean())

    def _is_settled(self, scores: np.ndarray, exactly: bool) -> bool:
        if not len(scores):
            return False
        error = float(estimate(scores.sum(), (scores * scores).sum(), len(scores), 2.0).error)
        return error <= _ERROR or (not exactly and abs(scores.mean() - self._target) > _CLOSE + 1.5 * error)

    def is_calm(self, handicaps: Handicaps) -> bool:
        if handicaps == self._full:
            return True
        if self._game.takes_turns:  # Each turn has a choice of its own, so nothing can look jittery.
            return True
        if not self._game.seeded:  # Its matches cannot be traced, so this is a guess.
            return not handicaps.mistakes and handicaps.temperature <= self._full.temperature
        return bool((self._changes_with(handicaps) <= _CALMER * self._changes_with(self._full)).all())

    def _changes_with(self, handicaps: Handicaps) -> np.ndarray:
        """Return, against full strength, the share of steps with a change of controls, and the changes in a step."""
        assert isinstance(self._game, RealTimeGame)
        if handicaps not in self._changes:
            seeds, seats = self._seeds[:_TRACED_MATCHES].tolist(), [0, 1] * (_TRACED_MATCHES // 2)
            player, changed = handicaps.applied(self._player, self._game), []
            for trace, seat in zip(traces(self._game, player, self._player, seeds, seats), seats, strict=True):
                own = unpacked(trace.actions, self._game)[:, seat]
                changed.append(np.diff(own, axis=0, prepend=own[:1]) != 0)
                self._show(handicaps)
            steps = np.concatenate(changed)
            self._changes[handicaps] = np.array([steps.any(axis=1).mean(), steps.sum(axis=1).mean()])
        return self._changes[handicaps]

    def _show(self, handicaps: Handicaps) -> None:
        trials = len(self._pair_scores)  # How many it will take is not known; it is seldom more than ten.
        self._progress.update(trials / (trials + 4), f"trying {handicaps}")
