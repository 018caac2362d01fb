"""The memory of a *group*: LANES matches, played side by side.

A group is rows, a field to a row and a match to a lane: one side for each player, then the status, then the state.
A side holds all that its player may read and write. Which seat a side has differs from lane to lane.
"""

from typing import NamedTuple

from evo.players.bots import MEMORY_SIZE
from sims.game import RealTimeGame

# The rows of a side. Those before MEMORY are int32, and MEMORY, a bot's, is laid out lane by lane.
# SKIPPED is 1 in a lane whose match does not count, and HOLDING while its player keeps its controls. Machine code
# may play such lanes all the same, or set any controls there, and Python passes over them.
# The observations follow the controls.
SEED, STEP, SEAT, SKIPPED, HOLDING, MEMORY = range(6)
CONTROLS = MEMORY + MEMORY_SIZE


class Layout(NamedTuple):
    """Row numbers for one game."""

    observations: int  # within a side
    side: int  # the rows of a side, and so the start of the second one
    outcome: int
    points: int  # the margin, then the reward of each side
    state: int
    rows: int


def layout_of(game: RealTimeGame, state_rows: int = 0) -> Layout:
    """Where the seats differ, a side has room for the longer of their controls and of their observations."""
    observations = CONTROLS + max(map(len, game.controls))
    side = observations + max(map(len, game.observations))
    state = 2 * side + 4
    return Layout(observations, side, 2 * side, 2 * side + 1, state, state + state_rows)
