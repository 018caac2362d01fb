"""How well whole commands keep the arena's speed: python experiments/speed.py (about two minutes, on a quiet machine).

Speeds on shared machines drift, so each figure is a ratio between measurements taken in turn, and the median of
--repeats such ratios. The comparison with other libraries is in experiments/peers.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import evo


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    with tempfile.TemporaryDirectory() as scratch:
        folders = (Path(scratch, str(number)) for number in range(10_000))
        evo.train(generations=1, out=next(folders))

        def bench(workers: int | None = None) -> float:
            return evo.bench(seconds=1, workers=workers).steps_per_second

        def training(method: str, workers: int | None) -> float:
            began = time.perf_counter()
            run = evo.train(method=method, minutes=0.08, out=next(folders), workers=workers)
            return run.steps / (time.perf_counter() - began)

        def show(what: str, measure, unit: str) -> None:
            print(f"| {what} | {statistics.median(measure() for _ in range(repeats)):.2f}{unit} |", flush=True)

        def first_generation(cache: Path) -> float:
            return command("train", "--generations", "1", "--json", "--out", next(folders), cache=cache)

        print("| what | measured |\n|---|---|")
        show("`bench --workers 1`", lambda: bench(1) / 1e6, " million steps/s")
        show("two workers against one", lambda: bench(2) / bench(1), "x")
        for method in ("hillclimb", "league"):
            show(
                f"`train --method {method}` against `bench`, all cores",
                lambda m=method: training(m, None) / bench(),
                "x",
            )
        cache = next(folders)
        print(f"| first generation, cold cache | {first_generation(cache):.2f} s |")
        show("first generation, warm cache", lambda: first_generation(cache), " s")
        show("`--help`", lambda: command("--help", cache=cache), " s")


def command(*arguments: object, cache: Path) -> float:
    began, environment = time.perf_counter(), os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    subprocess.run(
        [sys.executable, "-m", "evo", *map(str, arguments)], env=environment, check=True, capture_output=True
    )
    return time.perf_counter() - began


if __name__ == "__main__":
    main()
