"""The controls of many real-time matches, which the arena itself does not keep."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from evo.engine.backends.choice import backend_of
from evo.engine.batch import Batch
from evo.engine.controllers.choice import controller_of
from evo.jit.lanes import LANES
from evo.players import Player
from sims.controls import THRESHOLD, Kind
from sims.game import RealTimeGame


class Trace(NamedTuple):
    actions: np.ndarray
    outcome: int
    final_words: np.ndarray


def packed(numbers: np.ndarray, game: RealTimeGame) -> np.ndarray:
    """Return both seats' controls, (steps, 2, controls), as a replay holds them.

    With buttons only, that is (steps, 2) uint16 with bit i for button i. Otherwise it is the numbers, as float32.
    """
    numbers = np.array(numbers, np.float32).reshape(-1, 2, max(map(len, game.controls)))
    for seat, controls in enumerate(game.controls):
        buttons = [at for at, control in enumerate(controls.fields) if control.kind is Kind.BUTTON]
        numbers[:, seat, buttons] = numbers[:, seat, buttons] > THRESHOLD
    if not all(controls.only_buttons for controls in game.controls):
        return numbers
    return np.asarray((numbers.astype(np.int64) << np.arange(numbers.shape[2])).sum(axis=2), np.uint16)


def unpacked(actions: np.ndarray, game: RealTimeGame) -> np.ndarray:
    """The reverse of `packed`."""
    if actions.ndim == 3:
        return actions
    return np.asarray((actions[:, :, None] >> np.arange(max(map(len, game.controls)))) & 1, np.float32)


def traces(
    game: RealTimeGame, player: Player, opponent: Player, seeds: Sequence[int], seats: Sequence[int]
) -> Iterator[Trace]:
    """Play again matches that the arena has played without fault, with `player` in `seats`."""
    backend = backend_of(game, (player, opponent))
    in_python = [controller_of(side, game, backend).plain for side in (player, opponent)]
    size = 1 if any(plain and plain.one_at_a_time for plain in in_python) else 4 * LANES
    for first in range(0, len(seeds), size):
        own_seats = seats[first : first + size]
        batch, outcomes = Batch(game, len(own_seats), (player, opponent)), np.zeros(len(own_seats), np.int32)
        batch.reset(seeds[first : first + size], own_seats)
        history, steps = [], np.zeros(batch.size, int)
        while not outcomes.all():
            history.append(np.empty((2, batch.size, max(map(len, game.controls))), np.float32))
            for side in range(2):
                batch.decide(side, history[-1][side])
            steps += outcomes == 0
            batch.step(outcomes)
        controls = np.stack(history)
        for match, seat in enumerate(own_seats):
            played = controls[: steps[match], :: -1 if seat else 1, match]
            yield Trace(packed(played, game), int(outcomes[match]), batch.state_words(match))
