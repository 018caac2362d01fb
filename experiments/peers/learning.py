"""PPO self-play on push-off with a 13-64-64 network, on one core, in evoduel and in what you might use instead.

    pip install jax stable-baselines3
    python experiments/peers/learning.py [--seconds 20]

A sample is a decision that was played and learned from. All have the same game, network and batch sizes; each
ppo_*.py file says what was done for its speed. They take turns in slices of CPU time, and the median slice counts.
The last column, from one seed, is noisy. The limit is this core's rate of fused multiply-adds, over those
of one forward pass to play and of a forward and a backward pass to learn.
"""

import argparse
import importlib
import itertools
import runpy
import statistics
import time
from pathlib import Path

SHARED = runpy.run_path(str(Path(__file__).with_name("__main__.py")))
NAMES = {"stable_baselines3": "Stable-Baselines3", "numpy": "NumPy", "jax": "JAX", "evoduel": "evoduel"}
SLICES = 5


def samples_per_second(learner, seconds: float) -> float:
    began = time.process_time()
    samples = learner.update()
    while (spent := time.process_time() - began) < seconds:
        samples += learner.update()
    return samples / spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=float, default=20, help="of training, for each")
    parser.add_argument("--peers", nargs="+", choices=list(NAMES)[:-1], default=list(NAMES)[:-1])
    parser.add_argument("--quick", action="store_true", help="only see that the script runs")
    if (options := parser.parse_args()).quick:
        options.seconds, options.peers = 0.01, ["numpy"]
    else:
        SHARED["one_core"](avx2=False)
    import limit
    from ppo_arrays import WIDTHS

    import evo

    learners = {name: importlib.import_module(f"ppo_{name}").Learner(1) for name in [*options.peers, "evoduel"]}
    for learner in learners.values():
        learner.update()  # It compiles.
    slices, peak = {name: [] for name in learners}, 0.0
    for _ in range(SLICES):
        peak = max(peak, limit.operations_per_second(fused=True) / 2)
        for name, learner in learners.items():
            slices[name].append(samples_per_second(learner, options.seconds / SLICES))
    speeds = {name: statistics.median(values) for name, values in slices.items()}
    scores = {name: evo.evaluate(one.player(), "tactician", game="pushoff")[0].score for name, one in learners.items()}
    SHARED["print_table"](
        ["", "million samples/s", "evoduel is", f"against `tactician` after {options.seconds:g} s"],
        *(
            [NAMES[name], f"{speed / 1e6:.2f}", f"{speeds['evoduel'] / speed:.1f}x", f"{scores[name]:.2f}"]
            for name, speed in speeds.items()
        ),
    )
    weights = sum(inputs * outputs for inputs, outputs in itertools.pairwise(WIDTHS))
    most = peak / (4 * weights - WIDTHS[0] * WIDTHS[1])
    print(f"The limit is {most / 1e6:.2f} million samples/s, and evoduel reaches {speeds['evoduel'] / most:.0%} of it.")


if __name__ == "__main__":
    main()
