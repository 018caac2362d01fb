"""What many matches show of any game: its draws, its seats, its speed and the size of its observations."""

import itertools
import time
from collections.abc import Sequence

import numpy as np

from evo.authoring.findings import Finding, Place, place_of_role, place_of_setting
from evo.engine.arena import Arena
from evo.evaluation.bench import random_networks
from evo.nets.network import Network, layered
from evo.players import Player
from evo.rng import Rng
from sims.game import RealTimeGame
from sims.outside.program_game import ProgramGame

MOST_DRAWS = 0.95
LARGEST_INPUT, SMALLEST_INPUT = 10.0, 0.02
STEPS_A_TEST, TIMED_SECONDS = 4e6, 0.25
_PYTHON_SHARE = 1 / 400  # of those steps
_LEAST_Z, _LEAST_BIAS = 4.5, 0.02


class Balance:
    def __init__(self, arena: Arena, at_random: Player, seed: int, *, in_python: bool):
        """The first matches are played here, and raise if they never end."""
        self.arena, self.game, self._at_random = arena, arena.game, at_random
        self._rng, self._networks = Rng(seed, "balance"), random_networks(arena.game, 6, seed=seed)
        self._fewest_pairs = 1 if in_python else 8
        arena.play([at_random, self._networks[0]], [at_random, self._networks[1]], self._rng.seeds(self._fewest_pairs))
        self._matches = STEPS_A_TEST * (_PYTHON_SHARE if in_python else 1) / max(1.0, arena.steps / arena.matches)

    def _play(self, players: Sequence[Player], opponents: Sequence[Player], share: float = 1) -> np.ndarray:
        pairs = int(np.clip(share * self._matches / (2 * len(players) * len(opponents)), self._fewest_pairs, 2048))
        return self.arena.play(players, opponents, self._rng.seeds(len(opponents), pairs)).scores

    def steps_per_second(self) -> float:
        """By this process's own time, so that other work on the machine does not count, unless a program plays."""
        clock = time.perf_counter if isinstance(self.game, ProgramGame) else time.process_time
        steps, began = self.arena.steps, clock()
        while (elapsed := clock() - began) < TIMED_SECONDS or self.arena.steps == steps:
            self._play(self._networks[:2], self._networks[2:4], 0.25)
        return (self.arena.steps - steps) / elapsed

    def draws(self) -> list[Finding]:
        players = [self._at_random, *self._networks]
        share = float((self._play(players[:4], [players[0], *players[4:]], 0.25) == 0.5).mean())
        if share < MOST_DRAWS:
            return []
        fix = "If training finds no wins, decide a match that runs out of time, or give the game a `reward`."
        fix = "Its `reward` must then show the way." if getattr(self.game, "reward", None) else fix
        message = f"{share:.1%} of matches between untrained players are draws, which teach nothing. "
        place = place_of_role(self.game, "outcome")
        return [Finding("draws", "warning", *place, message + fix * isinstance(self.game, RealTimeGame))]

    def seats(self) -> list[Finding]:
        """Both tests use players that favour no button, so in a fair game the first seat scores 0.5."""
        game = self.game
        if not (isinstance(game, RealTimeGame) and game.symmetric) or game.seats_differ or game.legal:
            return []
        tests: dict[str, Sequence[Player]] = {"press at random": [self._at_random]}
        if game.controls[0].only_buttons and (self._fewest_pairs > 1 or 2 * len(_holders(game)) ** 2 < self._matches):
            tests["hold buttons down"] = _holders(game)
        for who, players in tests.items():
            by_start = self._play(players, players)[..., 0].mean(axis=0, dtype=np.float64).ravel()
            bias, error = by_start.mean() - 0.5, (by_start.std() + 1 / len(by_start)) / np.sqrt(len(by_start))
            if abs(bias) > max(_LEAST_Z * error, _LEAST_BIAS):
                message = (
                    f"The seats are unfair: between players that {who}, the first seat scores {0.5 + bias:.2f}. Make "
                    "`start`, `step` and `outcome` treat both alike, or say symmetric=False."
                )
                return [Finding("seats", "error", *place_of_setting(game, "symmetric"), message)]
        return []


def _holders(game: RealTimeGame) -> list[Network]:
    """Return a player for each way to hold a few buttons for a whole match."""
    topology, buttons = layered(game.inputs, (), game.outputs), range(game.outputs)
    counts = range(3 if game.outputs <= 5 else 2)
    holds = (held for count in counts for held in itertools.combinations(buttons, count))
    return [Network(topology, np.append(np.isin(buttons, held), np.zeros(topology.connections))) for held in holds]


def check_scales(
    names: Sequence[str], values: np.ndarray, factors: np.ndarray, place: Place, fix: str
) -> list[Finding]:
    """`values` is (cases, names). `fix` may use {name} and {factor}."""
    findings = []
    for name, column, factor in zip(names, np.abs(values.T), factors, strict=True):
        typical = float(np.quantile(column[column > 0], 0.9)) if column.any() else 0.0
        fed = typical * abs(factor)
        if fed > LARGEST_INPUT or (0 < fed < SMALLEST_INPUT and column.min() < column.max()):
            message = f"'{name}' is badly scaled: networks get values of about {fed:.3g}, but learn best from about 1. "
            findings.append(Finding("scale", "warning", *place, message + fix.format(name=name, factor=1 / typical)))
    return findings
