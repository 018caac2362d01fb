"""One side of a batch, as the table that the scheduler reads."""

import contextlib
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evo.engine.backends.base import Backend
from evo.engine.controllers.choice import controller_of
from evo.engine.controllers.in_python import PythonController
from evo.engine.controllers.networks import unrolled_routine
from evo.engine.scheduler import ENTRY
from evo.nets.network import Network, Offspring, Topology
from evo.players import Player
from sims.game import Game


class Lineup(NamedTuple):
    table: np.ndarray  # an ENTRY for each player
    scratch_rows: int
    carried_rows: int
    plain: list[PythonController]
    owns: object  # whatever the table's addresses point into


def lineup_of(players: Sequence[Player], backend: Backend, room: int = 0, *, plain: bool = False) -> Lineup:
    """Lanes will carry the parameters of those networks that have no more than `room`."""
    game = backend.game
    if isinstance(players, Offspring) and (routine := _carrying_routine(players.topology, game, room)):
        table = np.empty(len(players), ENTRY)
        table["routine"], table["carried"] = routine, players.topology.size
        table["data"] = players.parameters.ctypes.data + np.arange(len(players)) * players.parameters.strides[0]
        return Lineup(table, 1, players.topology.size, [], players)
    controllers = [controller_of(player, game, backend, plain=plain) for player in players]
    rows = []
    for player, controller in zip(players, controllers, strict=True):
        if isinstance(player, Network) and (routine := _carrying_routine(player.topology, game, room)):
            rows.append((routine, controller.data, player.topology.size))
        else:
            rows.append((controller.routine, controller.data, 0))
    scratch_rows = max(controller.scratch_rows for controller in controllers)
    bots = [controller.plain for controller in controllers if controller.plain]
    return Lineup(np.array(rows, ENTRY), scratch_rows, max(row[2] for row in rows), bots, controllers)


@functools.cache
def nearest_cache_bytes() -> int:
    """The size of a core's L1 data cache, or a common one where the system does not tell."""
    with contextlib.suppress(OSError, ValueError):
        return 1024 * int(Path("/sys/devices/system/cpu/cpu0/cache/index0/size").read_text().strip().removesuffix("K"))
    return 32 * 1024


def _carrying_routine(topology: Topology, game: Game, room: int) -> int | None:
    if topology.size > room or topology.delay or topology.hold > 1 or not game.encoding.is_direct:
        return None
    return unrolled_routine(topology, game, per_lane=True)
