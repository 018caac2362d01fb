"""Do memory and speed stay flat? Trains, and prints both for each tenth of the time.

python experiments/long_run.py [CONFIG] [--minutes 60] [--workers N] [--out FOLDER]
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from quick import parsed

import evo


def peak_megabytes() -> float:
    if sys.platform == "win32":
        return float("nan")
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("config", nargs="?")
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--out", type=Path)
    arguments = parsed(parser, minutes=0.005, workers=1)
    marks: list[tuple[float, float, int]] = []  # the clock, the CPU's clock and the steps, at each row

    def watch(now) -> None:
        mark = time.monotonic(), time.process_time(), now.steps
        if marks and mark[0] - marks[-1][0] >= 5.9 * arguments.minutes:
            wall, cpu, steps = (new - old for new, old in zip(mark, marks[-1], strict=True))
            counts = f"{now.generation:>10,} {now.versions:>8,}"
            print(
                f"{counts} {steps / wall / 1e6:>9.1f} {steps / cpu / 1e6:>13.1f} {peak_megabytes():>7.0f}", flush=True
            )
            marks.append(mark)
        elif not marks:
            marks.append(mark)

    print("generation versions M steps/s M steps/CPU s peak MB")
    with tempfile.TemporaryDirectory() as folder:
        out = arguments.out or folder
        evo.train(arguments.config, out=out, minutes=arguments.minutes, workers=arguments.workers, callback=watch)


if __name__ == "__main__":
    main()
