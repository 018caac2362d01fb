"""What a longer run and a larger population cost, on one core: python experiments/run_scaling.py"""

import logging
import tempfile
import time
from pathlib import Path

import numpy as np

import evo

POPULATION = {"hillclimb": "hillclimb.mutants", "league": "league.population"}


def costs(method: str, population: int, generations: int) -> np.ndarray:
    """For each generation but the first, which compiles: CPU seconds and steps."""
    marks = []
    with tempfile.TemporaryDirectory() as folder:
        evo.train(
            method=method, settings={POPULATION[method]: population}, generations=generations, seed=1, workers=1,
            out=Path(folder, "run"), callback=lambda now: marks.append((time.process_time(), now.steps)),
        )  # fmt: skip
    return np.diff(marks, axis=0)


def per_step(rows: np.ndarray) -> float:
    return rows[:, 0].sum() / rows[:, 1].sum()


logging.getLogger("evoduel").setLevel(logging.ERROR)
for method in POPULATION:
    long, wide = costs(method, 32, 2100), costs(method, 320, 60)
    early, late = long[100:300], long[-200:]
    print(f"{method}, a generation around 2,000 against one around 200: {late[:, 0].sum() / early[:, 0].sum():.2f}x")
    print(f"  a step, over 2,100 generations against 210: {per_step(long) / per_step(long[:209]):.2f}x")
    print(f"  a step, with a population of 320 against 32: {per_step(wide) / per_step(long[:59]):.2f}x", flush=True)
