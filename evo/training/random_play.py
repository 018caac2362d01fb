"""What a few matches between `random` and `idle` show about a game, before anything is learnt."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from evo.engine.batch import Batch
from evo.engine.program.seating import Seating
from evo.players.bots import Baseline
from evo.rng import Rng
from sims.game import Game
from sims.outside.program_game import ProgramGame

MOST_STEPS = 200  # Longer matches are not played out, as the game may be slow.
_MATCHES, _MORE_MATCHES = 16, 128
_RANDOM, _IDLE = Baseline(random=True), Baseline(random=False)

# In one step: the observations of `random` and of `idle`, (2, matches, numbers), and which matches are still on.
Moment = tuple[np.ndarray, np.ndarray]


class RandomPlay(NamedTuple):
    longest: int  # in steps. Not the mean, as `random` may destroy itself at once in a game that is long for others
    inputs: np.ndarray  # what a network would have been fed, (samples, inputs)
    change: float  # of the median input in one step, as 1 less its autocorrelation: near 0 where things move smoothly
    steps: np.ndarray  # how the inputs of `random` changed in a step, (samples, inputs)
    seats: tuple[np.ndarray, np.ndarray]  # of each sample of the inputs, and of the steps

    def of_seat(self, seat: int | None) -> tuple[np.ndarray, np.ndarray]:
        """Return the inputs and the steps of one seat, or of both. A seat that saw nothing gets all of them."""
        own = [seats == seat if (seats == seat).any() else slice(None) for seats in self.seats]
        return self.inputs[own[0]], self.steps[own[1]]


@functools.lru_cache(maxsize=8)
def random_play(game: Game) -> RandomPlay:
    moments = _in_program(game) if isinstance(game, ProgramGame) else _in_batch(game, (_RANDOM, _IDLE), _MATCHES)
    seen, playing = map(np.array, zip(*moments, strict=True))
    fed = np.zeros((*seen.shape[:3], game.inputs))
    for side, parity in np.ndindex(2, 2):  # `random` has the first seat in even matches.
        own = seen[:, side, parity::2]
        encoded = game.encoding.encode(own.reshape(-1, own.shape[-1]), side ^ parity)
        fed[:, side, parity::2] = encoded.reshape(*own.shape[:2], game.inputs)
    counted = playing[:, None] & (seen.any(axis=-1) | (not game.takes_turns))  # A board shows zeros to one who waits.
    counted[0, 0] |= not counted.any()
    inputs, steps = fed[counted], np.diff(fed[:, 0], axis=0)[playing[1:]]
    seats = np.nonzero(counted)[1] ^ np.nonzero(counted)[2] % 2, np.nonzero(playing[1:])[1] % 2
    squares = np.add.reduce(steps * steps, axis=0) / max(len(steps), 1)
    changes = squares[squares > 0] / (2 * inputs.var(axis=0)[squares > 0] + 1e-30)
    longest = len(seen)
    if not (isinstance(game, ProgramGame) or game.takes_turns):  # Either player may have ended those matches at once.
        for players, matches in (((_IDLE, _IDLE), _MATCHES), ((_RANDOM, _RANDOM), _MORE_MATCHES)):
            if longest < MOST_STEPS // 4:
                longest = max(longest, sum(1 for _ in _in_batch(game, players, matches)))
    return RandomPlay(longest, inputs, float(np.median(changes)) if len(changes) else 0.0, steps, seats)


def _in_batch(game: Game, players: tuple[Baseline, Baseline], matches: int) -> Iterator[Moment]:
    batch, outcomes = Batch(game, matches, players), np.zeros(matches, np.int32)
    batch.reset(Rng(0, "random play").seeds(matches), np.arange(matches) % 2)
    for _ in range(MOST_STEPS):
        seen = np.zeros((2, matches, max(map(len, game.observations))), np.float32)
        for side in (0, 1):
            batch.observe(side, seen[side])
            batch.decide(side)
        yield seen, outcomes == 0
        batch.step(outcomes)
        if outcomes.all():
            return


def _in_program(game: ProgramGame) -> Iterator[Moment]:
    program, players = game.program, (_RANDOM, _IDLE)
    program.reset(players, 0)
    seating, arenas = Seating(game), np.arange(program.agents // 2)
    agents, playing = np.stack([2 * arenas + arenas % 2, 2 * arenas + 1 - arenas % 2]), np.ones(len(arenas), bool)
    try:
        for player, own in zip(players, agents.tolist(), strict=True):
            for agent in own:
                seating.seat(agent, seating.side_of(player), agent)
        for _ in range(MOST_STEPS):
            yield program.observations[agents], playing.copy()
            playing[[match.arena for match in program.step(seating.decide())]] = False
            if not playing.any():
                return
    finally:
        program.stop()
