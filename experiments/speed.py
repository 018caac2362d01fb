"""How well whole commands keep the arena's speed: python experiments/speed.py (four minutes, on a quiet machine).

Speeds on shared machines drift, so ratios are between measurements taken in turn, and short ones are the median of
--repeats. The comparison with other libraries is in experiments/peers.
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

        def show(what: str, measure, unit: str) -> None:
            print(f"| {what} | {statistics.median(measure() for _ in range(repeats)):.2f}{unit} |", flush=True)

        def first_generation(cache: Path) -> float:
            return command("train", "--generations", "1", "--json", "--out", next(folders), cache=cache)

        print("| what | measured |\n|---|---|")
        show("`bench --workers 1`", lambda: bench(1) / 1e6, " million steps/s")
        show("two workers against one: `bench`", lambda: bench(2) / bench(1), "x")
        for name in ("ppo", "league"):
            show(f"and `{name}`", lambda m=name: pace(m, 2, next(folders)) / pace(m, 1, next(folders)), "x")
        for method in ("hillclimb", "league"):
            print(f"| a minute of `{method}` against `bench`, all cores | {training(method, next(folders)):.2f}x |")
        cache = next(folders)
        print(f"| first generation, cold cache | {first_generation(cache):.2f} s |")
        show("first generation, warm cache", lambda: first_generation(cache), " s")
        show("`--help`", lambda: command("--help", cache=cache), " s")


def pace(method: str, workers: int, out: Path) -> float:
    """Steps a second, from the end of the first generation."""
    rows = evo.train(method=method, minutes=0.07, workers=workers, out=out).metrics()
    return (rows[-1]["steps"] - rows[0]["steps"]) / (rows[-1]["seconds"] - rows[0]["seconds"])


def training(method: str, out: Path) -> float:
    """The run is broken up by benchmarks, so that both see the same drift. Starting and saving count against it."""
    speeds, seconds = [], 0.0
    for part in range(4):
        began = time.perf_counter()
        run = evo.resume(out, minutes=0.25) if part else evo.train(method=method, minutes=0.25, out=out)
        seconds += time.perf_counter() - began
        speeds.append(evo.bench(seconds=1.5).steps_per_second)
    return run.steps / seconds / statistics.mean(speeds)


def command(*arguments: object, cache: Path) -> float:
    began, environment = time.perf_counter(), os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    subprocess.run(
        [sys.executable, "-m", "evo", *map(str, arguments)], env=environment, check=True, capture_output=True
    )
    return time.perf_counter() - began


if __name__ == "__main__":
    main()
