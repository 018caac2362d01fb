"""The handicaps that make a player easier, and how much of them gives a chosen score against its full strength."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from evo.engine.arena import Arena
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
MAX_EASE = 3.0

# At an ease of 1, a player is about as late as a quick person. Beyond that only its lapses and imprecision grow.
_DELAY_SECONDS, _HOLD_SECONDS, _LAPSES_A_SECOND = 0.08, 0.14, 0.4
# The search stops this close to the target, on a score with this standard error. The rest of the tolerance is slack.
_CLOSE, _ERROR = 0.02, 0.014
_FIRST_PAIRS, _MOST_PAIRS = 16, 1024
_FIRST_EASE, _TRIALS = 0.125, 10


class Handicaps(NamedTuple):
    """The options of a spec that make a player easier."""

    delay: int
    hold: int
    mistakes: float = 0.0
    temperature: float = 1.0
    lapses: float = 0.0
    reluctance: float = 0.0

    @classmethod
    def of(cls, player: Player) -> Self:
        handicap = handicap_of(player)
        return cls(handicap.delay, handicap.hold, handicap.mistakes, handicap.temperature, handicap.lapses)

    def applied(self, player: Unhandicapped, game: Game) -> Handicapped:
        player = _reluctant(player, self.reluctance, game) if self.reluctance else player
        return Handicapped(player, self.delay, self.mistakes, self.hold, self.temperature, self.lapses)

    def eased(self, ease: float, player: Unhandicapped, game: Game, lateness: float | None = None) -> Self:
        """Return these handicaps with more on top, by `ease` from 0 to MAX_EASE. `lateness` is its part in the timing.

        Lapses come first, as they cost about as much against a weak opponent as against a strong one. Imprecision
        comes last, when a longer hold keeps it from looking like a twitch. In a game of turns only imprecision serves.
        """
        eased = self
        if isinstance(game, RealTimeGame):
            steps = game.steps_per_second * min(ease if lateness is None else lateness, 1)
            hold = min(max(self.hold, round(_HOLD_SECONDS * steps)), MAX_HOLD)
            eased = self._replace(
                delay=min(max(self.delay, round(_DELAY_SECONDS * steps)), MAX_DELAY),
                hold=hold,
                lapses=_rounded(min(self.lapses + _LAPSES_A_SECOND * ease * hold / game.steps_per_second, 1)),
            )
        if isinstance(player, Network) and player.topology.temperatures and self.temperature:
            return eased._replace(temperature=_rounded(max(self.temperature, 1 + 20 * ease * ease * ease)))
        return eased._replace(mistakes=_rounded(max(self.mistakes, ease * ease / (MAX_EASE * MAX_EASE))))

    def __str__(self) -> str:
        given = self._asdict().items()
        return ",".join(f"{name}={value:g}" for name, value in given if value != self._field_defaults.get(name))


def _rounded(number: float) -> float:
    """Return a number that is printed exactly, so that the printed options give the same player."""
    return float(f"{number:.4g}")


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

    The same player and game always give the same answer.
    """
    if not EASIEST <= target <= HARDEST:
        raise UserError(f"In '{name}': difficulty must be from {EASIEST} to {HARDEST}, not {target}.")
    with Arena(game, workers) as arena, Progress("Finding the difficulty") as progress:
        search = _Search(arena, player, target, progress)
        ease = search.bisect(lambda ease: least.eased(ease, player, game))
        found = least.eased(ease, player, game)
        if search.excess(found) > _CLOSE:  # One more step of delay or hold costs too much, so go on without it.
            lateness, ease = ease, search.bisect(lambda more: least.eased(more, player, game, ease))
            found = least.eased(ease, player, game, lateness)
        score = search.score(found, exactly=True)
    if abs(score - target) > TOLERANCE:
        hint = "Give fewer handicaps beside it." if score < target else "It may not win enough yet: train it further."
        raise UserError(
            f"No handicaps give '{name}' a score of {target:g} against its full strength. "
            f"The nearest is {score:.2f}, with {found}. {hint}"
        )
    notice(f"'{name}' plays with {found}, and scores {score:.2f} against its full strength.")
    return found


class _Search:
    """Every trial plays the same starts, and only as many as it takes to tell on which side of the target it is."""

    def __init__(self, arena: Arena, player: Unhandicapped, target: float, progress: Progress):
        self._arena, self._player, self._target, self._progress = arena, player, target, progress
        self._seeds = Rng(0, "difficulty").seeds(_MOST_PAIRS)
        self._pair_scores = {Handicaps.of(player): np.full(_MOST_PAIRS, 0.5)}

    def bisect(self, handicaps_at: Callable[[float], Handicaps]) -> float:
        """Return an ease that meets the target, or else the largest found that is too strong."""
        strong, weak = 0.0, None
        for _ in range(_TRIALS):
            if self.excess(handicaps_at(strong)) <= _CLOSE:
                break
            ease = min(max(2 * strong, _FIRST_EASE), MAX_EASE) if weak is None else (strong + weak) / 2
            strong, weak = (ease, weak) if self.excess(handicaps_at(ease)) >= -_CLOSE else (strong, ease)
        return strong

    def excess(self, handicaps: Handicaps) -> float:
        return self.score(handicaps) - self._target

    def score(self, handicaps: Handicaps, *, exactly: bool = False) -> float:
        """Return the score against full strength. Unless `exactly`, one that is far from the target is rough."""
        scores = self._pair_scores.get(handicaps, np.zeros(0))
        while len(scores) < _MOST_PAIRS and not self._is_settled(scores, exactly):
            seeds = self._seeds[len(scores) : len(scores) + max(_FIRST_PAIRS, len(scores) // 2)]
            player = handicaps.applied(self._player, self._arena.game)
            results = self._arena.play([player], [self._player], seeds, lambda _: self._show(handicaps))
            scores = self._pair_scores[handicaps] = np.concatenate([scores, results.pair_scores[0, 0]])
            self._show(handicaps)
        return float(scores.mean())

    def _is_settled(self, scores: np.ndarray, exactly: bool) -> bool:
        if not len(scores):
            return False
        error = float(estimate(scores.sum(), (scores * scores).sum(), len(scores), 2.0).error)
        return error <= _ERROR or (not exactly and abs(scores.mean() - self._target) > _CLOSE + 1.5 * error)

    def _show(self, handicaps: Handicaps) -> None:
        trials = len(self._pair_scores)  # How many it will take is not known; it is seldom more than ten.
        self._progress.update(trials / (trials + 4), f"trying {handicaps}")
