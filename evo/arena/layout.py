"""The memory of a *group*: LANES matches, played side by side.

A group is rows, a field to a row and a match to a lane: one side for each player, then the status, then the state.
A side holds all that its player may read and write. Which seat a side has differs from lane to lane.
"""

from typing import NamedTuple

from evo.players.bots import MEMORY_SIZE
from sims import records
from sims.game import RealTimeGame

# The rows of a side. The first three are int32. MEMORY is laid out lane by lane. Observations follow the buttons.
SEED, STEP, SEAT, MEMORY = range(4)
BUTTONS = MEMORY + MEMORY_SIZE


class Layout(NamedTuple):
    """Row numbers for one game."""

    observations: int  # within a side
    side: int  # the rows of a side, and so the start of the second one
    outcome: int
    points: int  # the margin, then the reward, of the first side
    state: int
    rows: int


def layout_of(game: RealTimeGame) -> Layout:
    side = BUTTONS + game.outputs + game.inputs
    state = 2 * side + 3
    return Layout(BUTTONS + game.outputs, side, 2 * side, 2 * side + 1, state, state + records.size(game.state))
