"""The first minute: seconds from a command's start until it has learnt for one generation, with nothing cached.

    python experiments/compile_times.py [GAME ...] [--workers N]

It is given as a multiple of the time of `import numba` too, which allows for the machine's speed.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from quick import parsed

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
IMPORT = "import time; began = time.perf_counter(); import numba; print(time.perf_counter() - began)"
# It prints the clock after the first generation, and how long the second takes, which compiles nothing.
TRAIN = """
import sys, time, evo
marks = []
game, workers = sys.argv[1], int(sys.argv[2]) or None
evo.train(game=game, workers=workers, generations=2, callback=lambda _: marks.append(time.time()))
print(marks[0], marks[1] - marks[0])
"""


def numbers_from(*words, **options):
    done = subprocess.run([sys.executable, "-c", *words], stdout=subprocess.PIPE, check=True, **options)
    return list(map(float, done.stdout.splitlines()[-1].split()))  # A game may have printed before it.


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("games", nargs="*", default=["tanks.py", "shooter.py", "pushoff"])
    parser.add_argument("--workers", default="0", help="default: all cores")
    options = parsed(parser, games=["pushoff"], workers="1")
    unit = statistics.median(numbers_from(IMPORT)[0] for _ in range(1 if options.quick else 5))
    print(f"`import numba` takes {unit:.2f} s.\n\n| game | cache | seconds | imports | of which learning |")
    print("|---|---|--:|--:|--:|")
    for name in options.games:
        game = str(EXAMPLES / name) if name.endswith(".py") else name
        with tempfile.TemporaryDirectory() as folder:
            environment = os.environ | ({} if options.quick else {"NUMBA_CACHE_DIR": folder})
            for cache in ["as it is"] if options.quick else ["empty", "filled"]:
                began = time.time()
                ended, learning = numbers_from(TRAIN, game, options.workers, cwd=folder, env=environment)
                cells = name, cache, f"{ended - began:.1f}", f"{(ended - began) / unit:.0f}", f"{learning:.1f} s"
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
