"""Do memory and speed stay flat? Trains with the defaults, and prints both for each tenth of the time.

python experiments/long_run.py [MINUTES [METHOD]]
"""

import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import evo


def peak_megabytes() -> float:
    if sys.platform == "win32":
        return float("nan")
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main(minutes: float = 60, method: str = "hillclimb") -> None:
    marks: list[tuple[float, float, int]] = []  # the clock, the CPU's clock and the steps, at each row

    def watch(now: Any) -> None:
        mark = time.monotonic(), time.process_time(), now.steps
        if marks and mark[0] - marks[-1][0] >= 5.9 * minutes:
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
        evo.train(out=Path(folder), method=method, minutes=minutes, callback=watch)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:2]), *sys.argv[2:])
