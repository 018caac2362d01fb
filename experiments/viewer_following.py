"""How fast a run trains on all cores while `evoduel watch` follows it, against its speed alone.

python experiments/viewer_following.py [SECONDS]

With no display, the frames are drawn but not shown.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import evo


def speed(folder: Path, seconds: float) -> float:
    before, began = evo.info(folder).steps, time.perf_counter()
    return (evo.resume(folder, minutes=seconds / 60).steps - before) / (time.perf_counter() - began)


def main(seconds: float = 8) -> None:
    headless = sys.platform == "linux" and not os.environ.get("DISPLAY")
    environment = os.environ | ({"SDL_VIDEODRIVER": "dummy"} if headless else {})
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary, "run")
        evo.train(out=folder, method="league", seed=1, minutes=seconds / 120)
        alone = [speed(folder, seconds)]
        viewer = subprocess.Popen([sys.executable, "-m", "evo", "watch", str(folder)], env=environment)
        try:
            time.sleep(seconds / 2)
            watched = speed(folder, seconds)
            if viewer.poll() is not None:
                sys.exit("The viewer stopped early.")
        finally:
            viewer.kill()
            viewer.wait()
        alone.append(speed(folder, seconds))
    print(f"million steps/s: {alone[0] / 1e6:.1f} before, {watched / 1e6:.1f} watched, {alone[1] / 1e6:.1f} after")
    print(f"it keeps {2 * watched / sum(alone):.0%} of its speed")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
