"""Two one-core Dask workers against two local threads, what a task costs, and how far that lets a run scale.

    python experiments/cluster_cost.py

The scheduler, the workers and the client are processes on this machine, listening on 127.0.0.1, so they share its
cores. The runs take turns, and the first generations of each, which compile, are not timed. There are no
exploiters, as their small batches would be played by the client and flatter the cluster.
"""

import argparse
import logging
import pickle
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from distributed import Client, LocalCluster

import evo
from evo.engine.cluster.link import Link
from evo.engine.cluster.tasks import Shipper
from evo.evaluation.bench import random_networks
from sims.catalog import load_game

UNTIMED = 2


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


def task_costs(client: Client, tasks: int = 200) -> tuple[float, float]:
    """Seconds for the round trip of a lone task, and CPU seconds per task here, in the client and the scheduler."""
    game, link = load_game("pushoff"), Link(client)
    shipper, networks = Shipper(game), random_networks(game, 2)
    (order,) = shipper.orders(networks[:1], networks[1:], np.zeros((1, 1), np.int32), [(slice(0, 1),) * 3])
    request = pickle.dumps(shipper.filled(order, None))
    trips = []
    for _ in range(30):
        began = time.perf_counter()
        ((_, answer),) = link.run([request], lambda: None)
        trips.append(time.perf_counter() - began - pickle.loads(answer).seconds)
    began = time.process_time()
    list(link.run([request] * tasks, lambda: None))
    return statistics.median(trips), (time.process_time() - began) / tasks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--population", type=int, default=2048)
    parser.add_argument("--generations", type=int, default=6)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    logging.getLogger("evoduel").setLevel(logging.ERROR)
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "processes": True, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster, Client(cluster) as client:
        size = options.population, options.generations
        runs = [(train(*size, workers=2), train(*size, cluster=client)) for _ in range(options.repeats)]
        trip, per_task = task_costs(client)
    if len({run[3] for pair in runs for run in pair}) != 1:
        raise SystemExit("The digests differ.")
    print(f"league, population {options.population:,}; the digests are equal")
    for local, remote in runs:
        speeds = [steps / seconds / 1e6 for seconds, steps, *_ in (local, remote)]
        print("2 threads {:.1f}, 2 workers {:.1f} million steps/s: {:.2f}x".format(*speeds, speeds[1] / speeds[0]))

    # A generation on n cores takes work / n, and then what cannot be shared out: trip + n * per_task + serial.
    work = statistics.median(2 * local[0] for local, _ in runs) / options.population
    serial = statistics.median(remote[2] for _, remote in runs) / options.population
    print(f"\nround trip {trip * 1e3:.1f} ms; client and scheduler {per_task * 1e3:.2f} ms a task")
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
