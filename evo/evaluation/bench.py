"""How fast this machine plays."""

import time
from dataclasses import dataclass

from evo.engine.arena import Arena
from evo.loading.players import GameLike, Rules, load_players
from evo.nets.network import Network, layered
from evo.progress import Progress
from evo.rng import Rng
from evo.training.methods.ppo.defaults import HIDDEN, settings_for
from evo.training.methods.ppo.learner import Learner
from evo.training.methods.ppo.policy import ActorCritic
from sims.errors import UserError, choose
from sims.game import Game, RealTimeGame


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
) -> Speed:
    """Time long series between random networks with 16 hidden neurons, or with `method="ppo"`, its self-play.

    Compiling is not counted.
    """
    if not 0 < seconds <= 3600:
        raise UserError(f"seconds must be above 0 and at most 3600, not {seconds}.")
    chosen = load_players([], game, rules).game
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
    if not isinstance(game := arena.game, RealTimeGame):
        raise UserError(f"ppo learns real-time games, and {game.name} is a board game.")
    learner, rng = Learner(arena, ActorCritic(game, HIDDEN), settings_for(game)), Rng(0, "bench")
    learner.start_from(None, rng)
    with Progress("Measuring") as progress:
        learner.learn([None] * learner.groups, 1, rng)
        arena.steps, matches, samples, began = 0, 0.0, 0, time.perf_counter()
        while (elapsed := time.perf_counter() - began) < seconds or not samples:
            progress.update(elapsed / seconds)
            report = learner.learn([None] * learner.groups, 4, rng)
            matches, samples = matches + report.matches.sum(), samples + report.samples
    return Speed(arena.steps / elapsed, float(matches) / elapsed, arena.workers, samples / elapsed)
