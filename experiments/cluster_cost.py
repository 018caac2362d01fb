"""Two one-core Dask workers against two local threads, what a task costs, and how far that lets a run scale.

    python experiments/cluster_cost.py
    python experiments/cluster_cost.py --only ppo

The scheduler, the workers and the client are processes on this machine, listening on 127.0.0.1, so they share its
cores. The runs take turns, and the first generations of each, which compile, are not timed. There are no
exploiters, as their small batches would be played by the client and flatter the cluster.
"""

import argparse
import logging
import statistics
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np
from distributed import Client, LocalCluster
from quick import parsed

import evo
from evo.engine.arena import Arena
from evo.engine.remote import serving
from evo.engine.remote.cluster import Cluster
from evo.engine.remote.orders import OrderWriter
from evo.evaluation.bench import random_networks
from evo.rng import Rng
from evo.training.methods.ppo.defaults import settings_for
from evo.training.methods.ppo.learner import Learner
from evo.training.methods.ppo.policy import ActorCritic
from sims.catalog import load_game

UNTIMED = 2
CORES = 8  # of each machine, on paper
BYTES_PER_SECOND = 1.25e9  # 10 Gbit/s
HOCKEY = Path(__file__).parents[1] / "examples" / "hockey.py"


def train(population: int, generations: int, **where) -> tuple[float, float, float, str]:
    """Per generation: seconds, steps and this thread's CPU seconds. Then the digest."""
    marks = []
    with tempfile.TemporaryDirectory() as folder:
        run = evo.train(
            method="league", settings={"league.population": population, "league.exploiter_share": 0}, seed=1,
            generations=UNTIMED + generations, out=Path(folder, "run"), **where,
            callback=lambda report: marks.append((time.perf_counter(), report.steps, time.thread_time())),
        )  # fmt: skip
        seconds, steps, cpu = (np.array(marks[-1]) - marks[UNTIMED - 1]) / generations
        return seconds, steps, cpu, run.digest


def task_costs(client: Client, tasks: int = 100) -> tuple[float, float]:
    """Seconds for the round trip of a lone task, and CPU seconds per task here, in the client and the scheduler."""
    game, link = load_game("pushoff"), Cluster(client)
    networks, trips = random_networks(game, 2), []
    batch = networks[:1], networks[1:], np.zeros((1, 1), np.int32)
    order = OrderWriter(game, False).order(serving.play, batch)
    for _ in range(min(tasks, 30)):
        began = time.perf_counter()
        ((_, answer),) = link.run([order], lambda: None, False)
        trips.append(time.perf_counter() - began - answer.seconds)
    began = time.process_time()
    list(link.run([order] * tasks, lambda: None, False))
    return statistics.median(trips), (time.process_time() - began) / tasks


def learner_on(arena: Arena) -> Learner:
    learner = Learner(arena, ActorCritic(arena.game, (64, 64)), settings_for(arena.game))
    learner.start_from(None, Rng(0))
    learner.learn([None] * learner.groups, 1, Rng(1))
    return learner


def update_costs(game, client: Client, updates: int = 4) -> tuple[int, np.ndarray]:
    """Its groups, and for one update of self-play: CPU seconds of play and of learning, trips, bytes out and back."""
    costs, exchange, mapped = np.zeros(5), Cluster.exchange, Arena.map

    def timed(arena, function, tasks):
        began, answers = time.process_time(), mapped(arena, function, tasks)
        costs[0] += time.process_time() - began
        return answers

    def counted(link, requests, waiting):
        costs[2:4] += 1, sum(len(request) for request, _ in requests)
        for number, reply in exchange(link, requests, waiting):
            costs[4] += len(reply)
            yield number, reply

    with Arena(game, 1) as arena:
        learner, began = learner_on(arena), time.process_time()
        with mock.patch.object(Arena, "map", timed):
            learner.learn([None] * learner.groups, updates, Rng(2))
        costs[1] = time.process_time() - began - costs[0]
    with Arena(game, 1, client) as arena:
        learner = learner_on(arena)
        with mock.patch.object(Cluster, "exchange", counted):
            learner.learn([None] * learner.groups, updates, Rng(2))
    return learner.groups, costs / updates


def print_ppo(client: Client, trip: float, per_task: float) -> None:
    """The matches are shared out in groups of 16, and the learning stays on the client's machine."""
    costs = {name: update_costs(load_game(game), client) for name, game in (("pushoff",) * 2, ("hockey", HOCKEY))}
    print("\n| one update | matches | play | learning | round trips | sent | received |\n|---|" + "--:|" * 6)
    for name, (groups, (play, learning, trips, out, back)) in costs.items():
        sizes = f"{out / 1e6:.2f} MB | {back / 1e6:.2f} MB"
        print(f"| {name} | {16 * groups} | {play * 1e3:.0f} ms | {learning * 1e3:.0f} ms | {trips:g} | {sizes} |")
    print("\n| ppo on | matches | 10 machines | 100 machines | fastest on |\n|---|" + "--:|" * 4)
    machines = np.arange(1, 1001)
    slow = costs["hockey"][0], costs["hockey"][1] * [50, 1, 1, 1, 1]
    for name, (groups, (play, learning, trips, out, back)) in (costs | {"a game 50 times as slow": slow}).items():
        for matches in (16 * groups, 16_384):
            times, tasks = matches / (16 * groups), np.minimum(CORES * machines, matches // 16)
            unshared = trips * trip + tasks * per_task + times * (learning / CORES + (out + back) / BYTES_PER_SECOND)
            gain = times * (play + learning) / CORES / (times * play / tasks + unshared)
            print(f"| {name} | {matches:,} | {gain[9]:.1f}x | {gain[99]:.1f}x | {machines[gain.argmax()]} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--population", type=int, default=2048)
    parser.add_argument("--generations", type=int, default=6)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", choices=["league", "ppo"])
    options = parsed(parser, population=8, generations=1, repeats=1, only="league")
    logging.getLogger("evoduel").setLevel(logging.ERROR)
    loopback = {
        "host": "127.0.0.1",
        "protocol": "tcp",
        "processes": not options.quick,
        "dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster, Client(cluster) as client:
        trip, per_task = task_costs(client, 1 if options.quick else 100)
        print(f"round trip {trip * 1e3:.1f} ms; client and scheduler {per_task * 1e3:.2f} ms a task")
        if options.only != "league":
            print_ppo(client, trip, per_task)
        if options.only == "ppo":
            return
        size = options.population, options.generations
        runs = [(train(*size, workers=2), train(*size, cluster=client)) for _ in range(options.repeats)]
    if len({run[3] for pair in runs for run in pair}) != 1:
        raise SystemExit("The digests differ.")
    print(f"league, population {options.population:,}; the digests are equal")
    for local, remote in runs:
        speeds = [steps / seconds / 1e6 for seconds, steps, *_ in (local, remote)]
        print("2 threads {:.1f}, 2 workers {:.1f} million steps/s: {:.2f}x".format(*speeds, speeds[1] / speeds[0]))

    # A generation on n cores takes work / n, and then what cannot be shared out: trip + n * per_task + serial.
    work = statistics.median(2 * local[0] for local, _ in runs) / options.population
    serial = statistics.median(remote[2] for _, remote in runs) / options.population
    print(f"for each member of the population: {work * 1e3:.2f} ms of matches, {serial * 1e3:.3f} ms in the client\n")
    print("| population | pairs, times the default | cores used to 80 % | fastest on | speed-up there |")
    print("|--:|--:|--:|--:|--:|")
    cores = np.arange(1, 100_000)
    for population, more_pairs in ((64, 1), (2048, 1), (2048, 16), (16384, 16)):
        total = population * work * more_pairs
        gain = total / (total / cores + trip + cores * per_task + population * serial)
        efficient, best = int((gain >= 0.8 * cores).sum()), int(gain.argmax())
        print(f"| {population:,} | {more_pairs} | {efficient} | {cores[best]:,} | {gain[best]:.0f}x |")


if __name__ == "__main__":
    main()
