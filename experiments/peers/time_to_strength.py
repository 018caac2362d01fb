"""Seconds from a cold start until self-play on push-off scores 0.85 against `champion`, on all cores.

    python experiments/peers/time_to_strength.py [--seed 1] [--limit 120 600]

evoduel is `train --method ppo` with its defaults and an empty compile cache. The fastest peer, PPO all in JAX, is given
the same moving average of its weights and the same temperature. Players are scored afterwards, on 1,000 matches each.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace

import jax
from ppo_arrays import S, as_player
from ppo_jax import Learner

import evo
from evo.nets.network import Network

TARGET, EVERY = 0.85, 5  # a score; seconds between the peer's players


def ours(seed, limit):
    """Yield each version with its time, which is the run's own clock plus all that came before and after it."""
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--method", "ppo", "--seed", str(seed), "--minutes", str(limit / 60), "--out", f"{folder}/run"]
        began, cold = time.perf_counter(), os.environ | {"NUMBA_CACHE_DIR": folder}
        subprocess.run(
            [sys.executable, "-m", "evo", "train", *flags, "--json"], env=cold, check=True, capture_output=True
        )
        run = evo.info(f"{folder}/run")
        outside, rows = time.perf_counter() - began - run.seconds, run.metrics()
        for number in range(1, run.versions):
            row = next(row for row in rows if row["versions"] > number)
            yield outside + row["seconds"], f"{run.path}@{number}"


def peer(seed, limit):
    began, learner, updates, players = time.perf_counter(), Learner(seed), 0, []
    average, blend = (
        learner.carry[0],
        jax.jit(lambda old, new, span: jax.tree.map(lambda a, b: a + (b - a) / span, old, new)),
    )
    while (seconds := time.perf_counter() - began) < limit:
        learner.update()
        updates += 1
        average = blend(average, learner.carry[0], min(S.averaging, 1 + updates / 20))
        if seconds >= EVERY * (len(players) + 1):
            warm = as_player(average)
            players.append(
                (seconds, Network(replace(warm.topology, temperatures=(S.temperature,) * 4), warm.parameters))
            )
    return players


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--limit", type=float, nargs=2, default=[120, 600], help="seconds for evoduel and for the peer")
    options = parser.parse_args()
    for name, players, limit in zip(("evoduel", "JAX"), (ours, peer), options.limit, strict=True):
        best, verdict = 0.0, f"not within {limit:g} s"
        for seconds, player in players(options.seed, limit):
            if (best := max(best, evo.evaluate(player, "champion", game="pushoff")[0].score)) >= TARGET:
                verdict = f"after {seconds:.0f} s"
                break
        print(f"{name}: {verdict}, with a score of {best:.2f}", flush=True)
