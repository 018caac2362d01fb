"""The buttons of many real-time matches, which the arena itself does not keep."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from evo.arena.duel import Duel
from evo.arena.layout import BUTTONS, SEAT, SEED, layout_of
from evo.arena.physics import physics_of
from evo.arena.roster import controller_of
from evo.native.compiling import aligned_rows
from evo.native.lanes import LANES, ROW
from evo.players import Player
from sims import records
from sims.game import RealTimeGame


class Trace(NamedTuple):
    actions: np.ndarray
    outcome: int
    final_words: np.ndarray


def packed(buttons: Any, count: int) -> np.ndarray:
    """Shapes: (steps, 2, count) -> (steps, 2) uint16, with bit i for button i."""
    return (np.array(buttons, bool).reshape(-1, 2, count) << np.arange(count)).sum(axis=2).astype(np.uint16)


def traces(
    game: RealTimeGame, player: Player, opponent: Player, seeds: Sequence[int], seats: Sequence[int]
) -> Iterator[Trace]:
    """Play again matches that the arena has played without fault, with `player` in `seats`."""
    controllers = [controller_of(side, game) for side in (player, opponent)]
    if not any(controller.plain for controller in controllers):
        for first in range(0, len(seeds), LANES):
            yield from _side_by_side(game, controllers, seeds[first : first + LANES], seats[first : first + LANES])
        return
    for seed, seat in zip(seeds, seats, strict=True):
        duel = Duel(game, opponent, player, seed) if seat else Duel(game, player, opponent, seed)
        buttons = [moment.buttons for moment in duel.trace()]
        yield Trace(packed(buttons, game.outputs), duel.outcome, records.to_words(duel.state))


def _side_by_side(
    game: RealTimeGame, controllers: Sequence[Any], seeds: Sequence[int], seats: Sequence[int]
) -> Iterator[Trace]:
    layout, physics, rules = layout_of(game), physics_of(game), records.to_words(records.narrowed(game.rules))
    rows, scratch = aligned_rows(layout.rows), [aligned_rows(controller.scratch_rows) for controller in controllers]
    words, group = rows.view(np.int32), (rows.ctypes.data, rules.ctypes.data)
    words[SEED], words[SEAT] = np.resize(seeds, LANES), np.resize(seats, LANES)
    for lane in range(LANES):
        physics.begin(*group, lane)
    button_rows = np.add.outer([BUTTONS, layout.side + BUTTONS], np.arange(game.outputs))
    pressed: list[np.ndarray] = []
    ends: dict[int, tuple[int, int, np.ndarray]] = {}
    while len(ends) < LANES:
        for side, controller in enumerate(controllers):
            controller(group[0] + side * layout.side * ROW, scratch[side].ctypes.data)
        pressed.append(rows[button_rows] > 0.5)
        if physics.advance(*group, 0):
            for lane in np.flatnonzero(words[layout.outcome]).tolist():
                end = len(pressed), int(words[layout.outcome, lane]), words[layout.state :, lane].copy()
                ends.setdefault(lane, end)
                physics.begin(*group, lane)  # A game need not cope with steps after its end.
    history = np.stack(pressed)
    for lane, seat in enumerate(seats):
        steps, outcome, final_words = ends[lane]
        yield Trace(packed(history[:steps, :: -1 if seat else 1, :, lane], game.outputs), outcome, final_words)
