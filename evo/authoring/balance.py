"""What many matches show of any game: its draws, its seats, its speed and the size of its observations."""

import itertools
import time
from collections.abc import Sequence

import numpy as np

from evo.authoring.findings import Finding, place_of_role, place_of_setting
from evo.authoring.sampling import Sample
from evo.engine.arena import Arena
from evo.evaluation.bench import random_networks
from evo.nets.network import Network, layered
from evo.players import Player
from evo.players.bots import Baseline
from evo.rng import Rng
from sims.game import Game

MOST_DRAWS = 0.95
LARGEST_INPUT, SMALLEST_INPUT = 10.0, 0.02
STEPS_A_TEST, TIMED_SECONDS = 4e6, 0.25
_SHARES = {"lanes": 1, "compiled": 1 / 20, "python": 1 / 400}  # of those steps, by engine
_LEAST_Z, _LEAST_BIAS = 4.5, 0.02


class Balance:
    def __init__(self, arena: Arena, seed: int, engine: str):
        """The first matches are played here, and raise if they never end."""
        at_random = Baseline(random=True)
        self.arena, self.game, self._at_random = arena, arena.game, at_random
        self._rng, self._networks = Rng(seed, "balance"), random_networks(arena.game, 6, seed=seed)
        self._fewest_pairs = 8 if engine == "lanes" else 1
        arena.play([at_random, self._networks[0]], [at_random, self._networks[1]], self._rng.seeds(self._fewest_pairs))
        self._matches = STEPS_A_TEST * _SHARES[engine] / max(1.0, arena.steps / arena.matches)

    def _play(self, players: Sequence[Player], opponents: Sequence[Player], share: float = 1) -> np.ndarray:
        pairs = int(np.clip(share * self._matches / (2 * len(players) * len(opponents)), self._fewest_pairs, 2048))
        return self.arena.play(players, opponents, self._rng.seeds(len(opponents), pairs)).scores

    def steps_per_second(self) -> float:
        """Measure in CPU time, which other work on the machine does not change. A program needs the wall clock."""
        clock = time.process_time if self.game.seeded else time.perf_counter
        steps, began = self.arena.steps, clock()
        while (elapsed := clock() - began) < TIMED_SECONDS or self.arena.steps == steps:
            self._play(self._networks[:2], self._networks[2:4], 0.25)
        return (self.arena.steps - steps) / elapsed

    def draws(self) -> list[Finding]:
        players: list[Player] = [self._at_random, *self._networks]
        share = float((self._play(players[:4], [players[0], *players[4:]], 0.25) == 0.5).mean())
        if share < MOST_DRAWS:
            return []
        fix = "If training finds no wins, decide a match that runs out of time, or give the game a `reward`."
        fix = "Its `reward` must then show the way." if self.game.reward else fix
        message = f"{share:.1%} of matches between untrained players are draws, which teach nothing. "
        place = place_of_role(self.game, "outcome")
        return [Finding("draws", "warning", *place, message + fix)]

    def seats(self) -> list[Finding]:
        """Both tests use players that favour no button, so in a fair game the first seat scores 0.5."""
        game = self.game
        if not game.has_even_seats or game.takes_turns or game.has_mask:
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


def _holders(game: Game) -> list[Network]:
    """Return a player for each way to hold a few buttons for a whole match."""
    topology, buttons = layered(game.inputs, (), game.outputs), range(game.outputs)
    counts = range(3 if game.outputs <= 5 else 2)
    holds = (held for count in counts for held in itertools.combinations(buttons, count))
    return [Network(topology, np.append(np.isin(buttons, held), np.zeros(topology.connections))) for held in holds]


def check_scales(game: Game, sample: Sample) -> list[Finding]:
    """Look at the observations that `scale` names. Training normalises the others."""
    findings, place = [], place_of_setting(game, "scale")
    declared = {(seat, at) for seat in (0, 1) for name in game.scale for at in game.observations[seat].positions(name)}
    for each in game.encoding.inputs:
        if each.member is not None or each.source is None or (each.seat or 0, each.source) not in declared:
            continue
        sizes = np.abs(sample.before[:, slice(None) if each.seat is None else each.seat, :, each.source])
        typical = float(np.quantile(sizes[sizes > 0], 0.9)) if sizes.any() else 0.0
        fed, name = typical * abs(each.scale), game.observations[each.seat or 0].names[each.source]
        if fed > LARGEST_INPUT or (0 < fed < SMALLEST_INPUT and sizes.min() < sizes.max()):
            message = (
                f"'{name}' is badly scaled: networks get values of about {fed:.3g}, but learn best from about 1. "
                f'In `scale`, give it "{name}": {1 / typical:.2g}.'
            )
            findings.append(Finding("scale", "warning", *place, message))
    return findings
