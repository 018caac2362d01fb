"""How fast this machine plays."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from evo.engine.arena import Arena
from evo.loading.players import GameLike, load_players
from evo.nets.network import Network, layered
from evo.progress import Progress
from evo.rng import Rng
from sims.errors import UserError
from sims.game import Game


@dataclass(frozen=True)
class Speed:
    steps_per_second: float
    matches_per_second: float
    workers: int


def random_networks(game: Game, count: int, hidden: tuple[int, ...] = (16,), seed: int = 0) -> list[Network]:
    topology = layered(game.inputs, hidden, game.outputs)
    return [Network(topology, row) for row in 0.5 * Rng(seed, "bench").normal(count, topology.size)]


def bench(
    *,
    seconds: float = 2.0,
    game: GameLike = None,
    rules: Mapping[str, Any] | None = None,
    workers: int | None = None,
    cluster: Any = None,
) -> Speed:
    """Time long series between random networks with 16 hidden neurons. Compiling is not counted."""
    if not 0 < seconds <= 3600:
        raise UserError(f"seconds must be above 0 and at most 3600, not {seconds}.")
    chosen = load_players([], game, rules).game
    networks, rng = random_networks(chosen, 8), Rng(0, "bench starts")
    with Arena(chosen, workers, cluster) as arena, Progress("Measuring") as progress:
        arena.play(networks[:1], networks[1:2], rng.seeds(1))
        arena.steps = arena.matches = 0
        began = time.perf_counter()
        while (elapsed := time.perf_counter() - began) < seconds or not arena.matches:
            progress.update(elapsed / seconds)
            arena.play(networks[:4], networks[4:], rng.seeds(1024 * min(arena.workers, 64)))
        return Speed(arena.steps / elapsed, arena.matches / elapsed, arena.workers)
