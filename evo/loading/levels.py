"""Ten levels of one player, evenly spaced in rating from a beginner's match to its full strength."""

import contextlib
import functools

import numpy as np

from evo.engine.arena import Arena
from evo.loading.difficulty import MAX_EASE, Handicaps
from evo.nets.network import Network
from evo.players import Player
from evo.players.bots import built_in_bots
from evo.players.handicap import Unhandicapped
from evo.progress import Progress
from evo.rng import Rng
from evo.store import cache
from evo.store.documents import tree_hash
from evo.store.games import GameStamp
from evo.store.players import player_hash
from evo.version import VERSION
from sims.catalog import built_in_games
from sims.errors import UserError, notice
from sims.game import Game
from sims.outside.game import OutsideGame

LEVELS = 10

# Ratings are in logits: a lead of 1 scores 0.73, and is 174 points on the Elo scale.
# Level 1 is above `random` by a third of the player's own lead, or by this if that is less.
_BEGINNERS_LEAD = 3.5
# A player can have levels if it leads by this, or by as little as the second where many matches can show it.
_CLEAR_LEAD, _LEAST_LEAD = 0.4, 0.15
_FIRST_EASES = (0.0, 0.06, 0.15, 0.3, 0.5, 0.75, 1.0, 1.4, 2.0, MAX_EASE)
_ROUNDS, _STEPS_A_ROUND = 3, 2_000_000
_STEPS_A_SLOW_ROUND = 200_000  # in a script or a program, which is never compiled
_FEWEST_PAIRS, _MOST_PAIRS = 8, 512
_RIVALS = 3  # each level meets so many of those above it
_CERTAIN = 5.0  # A bot that is rated this far from a level is not worth its matches.


def next_level(level: float, score: float, share: float = 0.5) -> float:
    """Return the level after a match in which a person had `score`: 1, 0.5 or 0. Play at the nearest whole level.

    This is the weighted up-down rule (Kaernbach, 1991). It settles where the person's mean score is `share`.
    """
    return min(max(level + 2 * (score - share), 1), LEVELS)


@functools.lru_cache(maxsize=32)
def levels_of(player: Unhandicapped, game: Game, workers: int | None) -> tuple[Handicaps, ...]:
    """Return the handicaps of levels 1 to 10. A network's are measured once, and kept in the user's cache."""
    key, eases = "", list[float]()
    if isinstance(player, Network) and (game.source_hash or game.name in built_in_games()):
        key = tree_hash([VERSION, player_hash(player), GameStamp.of(game).to_tree()])
        with contextlib.suppress(ValueError):
            eases = [float(word) for word in (cache.recall("levels", key) or "").split()]
    if len(eases) != LEVELS or not all(0 <= ease <= MAX_EASE for ease in eases):
        with Arena(game, workers) as arena, Progress("Finding the levels") as progress:
            eases = _even_eases(_Field(arena, player, progress))
        if key:
            cache.remember("levels", key, " ".join(map(repr, eases)))
    return tuple(Handicaps.of(player).eased(ease, player, game) for ease in eases)


def _even_eases(field: "_Field") -> list[float]:
    """Each round rates a ladder, and places the next by interpolating among all the rungs that are rated so far."""
    from scipy.optimize import isotonic_regression

    eases = list(_FIRST_EASES)
    for number in range(_ROUNDS):
        pairs = field.play(eases, number)
        known = sorted(field.eases, reverse=True)
        ratings = isotonic_regression([field.ratings[ease] for ease in known]).x
        if (lead := ratings[-1] - field.ratings["random"]) < np.clip(3 / np.sqrt(pairs), _LEAST_LEAD, _CLEAR_LEAD):
            raise UserError(
                "Levels lie between `random` and full strength, and this player is hardly the better: "
                f"it would score about {1 / (1 + np.exp(-lead)):.2f} against `random`. Train it further."
            )
        lowest = max(ratings[-1] - lead + min(_BEGINNERS_LEAD, lead / 3), ratings[0])
        targets = np.linspace(ratings[-1], lowest, LEVELS)
        # Rungs that chance has put in the wrong order now share a rating, and stand as one.
        distinct, blocks = np.unique(ratings, return_inverse=True)
        middles = np.bincount(blocks, known) / np.bincount(blocks)
        eases = [0.0, *np.interp(targets[1:], distinct, [*middles[:-1], 0]).round(4).tolist()]
    notice(f"By their ratings, level 1 scores about {1 / (1 + np.exp(ratings[-1] - lowest)):.2f} against level 10.")
    return eases[::-1]


class _Field:
    """The player at many eases, and the game's bots, with Bradley-Terry ratings from all their matches."""

    def __init__(self, arena: Arena, player: Unhandicapped, progress: Progress):
        self._arena, self._player, self._progress = arena, player, progress
        self._bots = built_in_bots(arena.game)
        self._results: list[tuple[float | str, float | str, float, int]] = []  # who, against whom, points, matches
        self.eases: set[float] = set()
        self.ratings: dict[float | str, float] = {}
        sample = arena.play([self._entrant(0.5)], [player], Rng(0, "levels").seeds(_FEWEST_PAIRS))
        self._match_steps = float(sample.steps.mean())

    def play(self, eases: list[float], number: int) -> int:
        """Play round `number` for a ladder, strongest first. Return how many pairs of matches each pairing had."""
        rivals: list[list[float | str]] = [
            [*eases[max(at - _RIVALS, 0) : at], *self._bots_near(ease)] for at, ease in enumerate(eases)
        ]
        steps = _STEPS_A_SLOW_ROUND if isinstance(self._arena.game, OutsideGame) else _STEPS_A_ROUND
        pairs = steps / (2 * self._match_steps * sum(map(len, rivals)))
        pairs, rng = min(max(round(pairs), _FEWEST_PAIRS), _MOST_PAIRS), Rng(0, "levels", number)
        for at, (ease, others) in enumerate(zip(eases, rivals, strict=True)):
            show = functools.partial(self._show, (number + at / len(eases)) / _ROUNDS)
            seeds = rng.seeds(len(others), pairs)
            scores = self._arena.play([self._entrant(ease)], list(map(self._entrant, others)), seeds, show).scores
            points = scores[0].sum(axis=(1, 2)).tolist()
            self._results += [(ease, other, own, 2 * pairs) for other, own in zip(others, points, strict=True)]
            show(0)
        self.eases.update(eases)
        self._rate()
        return pairs

    def _show(self, share: float, _: int) -> None:
        self._progress.update(share)

    def _entrant(self, key: float | str) -> Player:
        if isinstance(key, str):
            return self._bots[key]
        game = self._arena.game
        return Handicaps.of(self._player).eased(key, self._player, game).applied(self._player, game)

    def _bots_near(self, ease: float) -> list[str]:
        if not self.ratings:
            return list(self._bots)
        rating = self.ratings[min(self.eases, key=lambda other: (abs(other - ease), other))]
        return [name for name in self._bots if abs(self.ratings[name] - rating) < _CERTAIN]

    def _rate(self) -> None:
        """Newton's method. A small part of a draw in each pairing keeps a player that always wins finite."""
        first, second, points, matches = zip(*self._results, strict=True)
        keys = list(dict.fromkeys(first + second))
        signs = np.array([[(key == a) - (key == b) for key in keys] for a, b in zip(first, second, strict=True)])
        won, played, ratings = np.array(points) + 0.01, np.array(matches) + 0.02, np.zeros(len(keys))
        for _ in range(100):
            chances = 1 / (1 + np.exp(-(signs @ ratings)))
            information = signs.T * (played * chances * (1 - chances)) @ signs + 1e-3 * np.eye(len(keys))
            ratings += np.linalg.solve(information, signs.T @ (won - played * chances)).clip(-1, 1)
        # Rounded, as the last bits differ between machines.
        self.ratings = dict(zip(keys, ratings.round(2).tolist(), strict=True))
