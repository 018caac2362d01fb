"""The memory of a *group*: LANES matches, played side by side.

A group is rows, a field to a row and a match to a lane: one side for each player, then the status, then the state.
A side holds all that its player may read and write. Which seat a side has differs from lane to lane.
"""

from typing import NamedTuple

from evo.jit.lanes import LANES
from evo.players.bots import MEMORY_SIZE
from sims.game import Game

# The rows of a side. Those before MEMORY are int32, and MEMORY, a bot's, is laid out lane by lane. The observations
# follow the controls.
# SKIPPED is 1 in a lane whose match does not count, and WAITING is not 0 while the side's player does not decide.
# Machine code may play such lanes all the same, or set any controls there, and Python passes over them.
SEED, STEP, SEAT, SKIPPED, WAITING, MEMORY = range(6)
CONTROLS = MEMORY + MEMORY_SIZE
# Why a side is WAITING. A back end writes the first, in a game of turns, and a player's `hold` the second.
NOT_ITS_TURN, HOLDING = 1, 2
ALL_LANES = (1 << LANES) - 1


class Layout(NamedTuple):
    """Row numbers for one game."""

    observations: int  # within a side
    position: int  # likewise: where the observations end, and a board's position follows if the back end keeps it there
    side: int  # the rows of a side, and so the start of the second one
    outcome: int
    points: int  # the margin, then the reward of each side
    state: int
    rows: int


def layout_of(game: Game, state_rows: int = 0, position_rows: int = 0) -> Layout:
    """Where the seats differ, a side has room for the longer of their controls and of their observations."""
    observations = CONTROLS + max(map(len, game.controls))
    position = observations + max(map(len, game.observations))
    side = position + position_rows
    state = 2 * side + 4
    return Layout(observations, position, side, 2 * side, 2 * side + 1, state, state + state_rows)
