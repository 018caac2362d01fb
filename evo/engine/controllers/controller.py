"""A player as a routine `(data, side, scratch)` that fills in a side's controls for every lane.

The scheduler calls it through its address, so each game and each player is compiled once, whoever it meets. It is
called in every step, also where its side is WAITING, and returns 0, or 1 + a lane in which the player raised. Its
scratch rows last from step to step.
"""

from dataclasses import dataclass

import numpy as np

from evo.engine.controllers.in_python import PythonController
from evo.jit.compiling import ROUTINE_TYPE


@dataclass(slots=True)
class Controller:
    routine: int
    data: int = 0
    scratch_rows: int = 0
    owns: object = None  # whatever the two addresses point into
    plain: PythonController | None = None  # the player behind it, if that runs in Python

    def __call__(self, side: int, scratch: int) -> int:
        return int(ROUTINE_TYPE(self.routine)(self.data, side, scratch))


def words(*names: str) -> list[tuple[str, type]]:
    """Return the fields of a routine's data that are 64-bit ints. A routine's address is 0 where it is left out."""
    return [(name, np.int64) for name in names]
