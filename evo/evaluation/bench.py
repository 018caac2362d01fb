"""How fast this machine plays."""

import time
from dataclasses import dataclass
from typing import cast

from evo.engine.arena import Arena
from evo.loading.players import GameLike, Rules, load_players
from evo.nets.network import Network, layered
from evo.progress import Progress
from evo.rng import Rng
from evo.training.config import for_game, resolve_config
from evo.training.method import Context
from evo.training.methods.ppo.method import Ppo
from evo.training.methods.ppo.settings import PpoSettings
from sims.errors import UserError, choose
from sims.game import Game


@dataclass(frozen=True)
class Speed:
    steps_per_second: float
    matches_per_second: float
    workers: int
    samples_per_second: float | None = None  # for ppo: decisions that were played and learned from


def random_networks(game: Game, count: int, hidden: tuple[int, ...] = (16,), seed: int = 0) -> list[Network]:
    topology = layered(game.inputs, hidden, game.outputs)
    return [Network(topology, row) for row in 0.5 * Rng(seed, "bench").normal(count, topology.size)]


def bench(
    *,
    seconds: float = 2.0,
    method: str | None = None,
    game: GameLike = None,
    rules: Rules = None,
    workers: int | None = None,
    cluster: object = None,
    engine: str | None = None,
) -> Speed:
    """Time long series between random networks of 16 hidden neurons, or with `method="ppo"`, a default run's learning.

    Compiling is not counted.
    """
    if not 0 < seconds <= 3600:
        raise UserError(f"seconds must be above 0 and at most 3600, not {seconds}.")
    chosen = load_players([], game, rules, engine=engine).game
    if method is not None:
        choose("method to time", method, ["ppo"])
        with Arena(chosen, workers, cluster) as arena:
            return _learning_speed(arena, seconds)
    networks, rng = random_networks(chosen, 8), Rng(0, "bench starts")
    with Arena(chosen, workers, cluster) as arena, Progress("Measuring") as progress:
        arena.play(networks[:1], networks[1:2], rng.seeds(1))
        arena.steps = arena.matches = 0
        began, pairs = time.perf_counter(), 1
        while (elapsed := time.perf_counter() - began) < seconds or not arena.matches:
            progress.update(elapsed / seconds)
            arena.play(networks[:4], networks[4:], rng.seeds(pairs))
            if time.perf_counter() - began < seconds / 8:  # A slow game must not get a batch that takes minutes.
                pairs = min(4 * pairs, 1024 * min(arena.workers, 64))
        return Speed(arena.steps / elapsed, arena.matches / elapsed, arena.workers)


def _learning_speed(arena: Arena, seconds: float) -> Speed:
    game = arena.game
    config = for_game(resolve_config({"method": "ppo"}), game)
    method = Ppo(Context(arena, 0, cast(PpoSettings, config.settings), config.network, config.gauntlet, []))
    method.begin(None, rng := Rng(0, "bench"))
    with Progress("Measuring") as progress:
        method.propose(rng)
        arena.steps, matches, samples, began = 0, 0.0, 0, time.perf_counter()
        while (elapsed := time.perf_counter() - began) < seconds or not samples:
            progress.update(elapsed / seconds)
            method.propose(rng)
            method.context.generation += 1
            matches, samples = matches + method.report.matches.sum(), samples + method.report.samples
    return Speed(arena.steps / elapsed, float(matches) / elapsed, arena.workers, samples / elapsed)
