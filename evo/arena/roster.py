"""One side of a batch, as the table that the scheduler reads."""

import contextlib
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from evo.arena.bots import PlainBot, bot_controller
from evo.arena.controllers import Controller, handicapped_controller, network_controller, unrolled_routine
from evo.arena.unrolled import layers_of
from evo.nets.network import Brood, Network, Topology
from evo.players import Player
from evo.players.bots import Bot
from evo.players.handicap import Handicapped
from sims.errors import UserError
from sims.game import RealTimeGame


class Roster(NamedTuple):
    table: np.ndarray  # a row for each player: the scheduler's ROUTINE, DATA and CARRIED
    scratch_rows: int
    carried_rows: int
    plain: list[PlainBot]
    owns: Any  # whatever the table's addresses point into


def controller_of(player: Player, game: RealTimeGame, *, plain: bool = False) -> Controller:
    """With `plain`, a bot runs as Python even if it compiles."""
    if isinstance(player, Network):
        _check_fit(player.topology, game)
        return network_controller(player, game)
    if isinstance(player, Bot):
        return PlainBot(player, game).controller() if plain else bot_controller(player, game)
    if isinstance(player, Handicapped):
        return handicapped_controller(player, controller_of(player.player, game, plain=plain), game)
    raise UserError(f"{type(player).__name__} players need a board game, and {game.name} is a real-time game.")


def roster_of(players: Sequence[Player], game: RealTimeGame, room: int = 0, *, plain: bool = False) -> Roster:
    """Lanes will carry the parameters of those networks that have no more than `room`."""
    if isinstance(players, Brood) and (routine := _carrying_routine(players.topology, game, room)):
        table = np.full((len(players), 3), (routine, players.parameters.ctypes.data, players.topology.size), np.int64)
        table[:, 1] += np.arange(len(players)) * players.parameters.strides[0]
        return Roster(table, 1, players.topology.size, [], players)
    controllers = [controller_of(player, game, plain=plain) for player in players]
    rows = []
    for player, controller in zip(players, controllers, strict=True):
        if isinstance(player, Network) and (routine := _carrying_routine(player.topology, game, room)):
            rows.append((routine, controller.data, player.topology.size))
        else:
            rows.append((controller.routine, controller.data, 0))
    scratch_rows = max(controller.scratch_rows for controller in controllers)
    bots = [controller.plain for controller in controllers if controller.plain]
    return Roster(np.array(rows, np.int64), scratch_rows, max(row[2] for row in rows), bots, controllers)


@functools.cache
def nearest_cache_bytes() -> int:
    """The size of a core's L1 data cache, or a common one where the system does not tell."""
    with contextlib.suppress(OSError, ValueError):
        return 1024 * int(Path("/sys/devices/system/cpu/cpu0/cache/index0/size").read_text().strip().removesuffix("K"))
    return 32 * 1024


def _carrying_routine(topology: Topology, game: RealTimeGame, room: int) -> int | None:
    if topology.size > room or not (layers := layers_of(topology)):
        return None
    _check_fit(topology, game)
    return unrolled_routine(layers, game, per_lane=True)


def _check_fit(topology: Topology, game: RealTimeGame) -> None:
    if topology.inputs - game.inputs not in (0, 1) or len(topology.outputs) != game.outputs:
        raise UserError(
            f"A network with {topology.inputs} inputs and {len(topology.outputs)} outputs cannot "
            f"play {game.name}, which has {game.inputs} observations and {game.outputs} buttons."
        )
