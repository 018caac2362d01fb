"""The same push-off matches on one core, in evoduel and in what you might use instead.

    pip install jax neat-python
    python experiments/peers [--avx2]

The work is a generation of training: mutants of a trained network, each against two others, from both seats of each
start. The networks are small (13-16-4) or large (13-64-64-4). Fewer matches per pairing mean more mutants, so that
the total stays about the same. Only the steps of live matches count.

The process is pinned to one core where the system allows it, and CPU time is measured. The implementations take
turns, and each keeps its best repeat, which leaves compiling out. The peers may fuse and reorder their arithmetic,
and are given their weights and starts ready in their own layout. Each with_*.py file says what else was done for it.

A last bit that differs can change the course of a match, so agreement is a share: of the matches with evoduel's
result, and with its exact length too. The run fails if that is low.

The limit is the measured rate of multiplications and additions, unfused, over the operations in a step.
"""

import argparse
import importlib
import os
import time
from collections import defaultdict

NAMES = {
    "neat": "plain Python, neat-python",
    "numpy": "batched NumPy",
    "numba": "Numba, one match at a time",
    "jax": "JAX",
    "evoduel": "evoduel",
}
MATCHES = {"small": 4096, "large": 1024}
LEAST_AGREEMENT = 0.9, 0.7  # in result, and in length too
LEAST_SECONDS = 0.1
AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "",
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    # Libraries that XLA calls for matrix products may still find AVX-512, which is to JAX's advantage.
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
}


def one_core(avx2: bool) -> None:
    """Before any of the libraries is imported."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    os.environ.update(OPENBLAS_NUM_THREADS="1", JAX_PLATFORMS="cpu", XLA_FLAGS="--xla_cpu_prefer_vector_width=512")
    os.environ.update(AVX2 if avx2 else {})


def timed(play):
    """Steps per second, then each match's score and length."""
    began, calls = time.process_time(), 0
    while (seconds := time.process_time() - began) < LEAST_SECONDS:
        scores, lengths = (array.ravel() for array in play())
        calls += 1
    return calls * lengths.sum() / seconds, scores, lengths


def print_table(*rows) -> None:
    for row in (rows[0], ["---", *["--:"] * (len(rows[0]) - 1)], *rows[1:]):
        print(f"| {' | '.join(map(str, row))} |")
    print(flush=True)


def compare(size: str, pairings: list[int], repeats: int, agreement: dict[str, list]) -> None:
    import limit
    from work import work

    works = {count: work(size, count, MATCHES[size]) for count in pairings}
    cells = [(name, count) for count in pairings for name in NAMES]
    plays = {(name, count): importlib.import_module(f"with_{name}").prepare(works[count]) for name, count in cells}
    speeds, results, peak = defaultdict(float), {}, 0.0
    for _ in range(repeats):
        peak = max(peak, limit.operations_per_second())
        for cell in cells:
            speed, *results[cell] = timed(plays[cell])
            speeds[cell] = max(speeds[cell], speed)
    for name, count in cells:
        (scores, lengths), (our_scores, our_lengths) = results[name, count], results["evoduel", count]
        same = scores == our_scores[: len(scores)]
        agreement[name] += zip(same, same & (lengths == our_lengths[: len(scores)]), strict=True)

    widths, length = works[pairings[-1]].widths, results["evoduel", pairings[-1]][1].mean()
    connections, others = limit.operations_per_step(widths)
    most = peak / (connections + others)
    ours = [speeds["evoduel", count] for count in pairings]
    best_peer = [max(speeds[name, count] for name in NAMES if name != "evoduel") for count in pairings]
    print(f"Million steps/s with {'-'.join(map(str, widths))} networks, in matches of about {length:.0f} steps:\n")
    print_table(
        ["matches per pairing", *(f"{count:,}" for count in pairings)],
        *([label, *(f"{speeds[name, count] / 1e6:.3g}" for count in pairings)] for name, label in NAMES.items()),
        ["evoduel / the fastest peer", *(f"{a / b:.2f}x" for a, b in zip(ours, best_peer, strict=True))],
        ["evoduel / the limit", *(f"{speed / most:.0%}" for speed in ours)],
    )
    print(
        f"The limit is {most / 1e6:.3g} million steps/s: {peak / 1e9:.0f} billion operations/s on {limit.LANES} lanes, "
        f"over {connections:,} for the connections and {others} for the rest.\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--avx2", action="store_true", help="keep everyone to AVX2")
    parser.add_argument("--sizes", nargs="+", choices=MATCHES, default=list(MATCHES))
    powers_of_two = [2**exponent for exponent in range(1, 11)]
    parser.add_argument("--pairings", nargs="+", type=int, choices=powers_of_two, default=[2, 16, 128, 1024])
    parser.add_argument("--repeats", type=int, choices=range(2, 100), default=3, metavar="N", help="2 or more")
    parser.add_argument("--quick", action="store_true", help="only see that the script runs")
    if (options := parser.parse_args()).quick:
        options.sizes, options.pairings, options.repeats, MATCHES["small"] = ["small"], [16], 1, 32
        del NAMES["jax"], NAMES["numba"]  # They take seconds to compile.
    else:
        one_core(options.avx2)
    agreement = defaultdict(list)
    for size in options.sizes:
        compare(size, options.pairings, options.repeats, agreement)
    shares = {name: [sum(column) / len(column) for column in zip(*agreement[name], strict=True)] for name in NAMES}
    del shares["evoduel"]
    print_table(
        ["against evoduel", "matches", "same result", "same length too"],
        *([NAMES[name], f"{len(agreement[name]):,}", *(f"{x:.1%}" for x in shares[name])] for name in shares),
    )
    for name, (result, length) in shares.items():
        if result < LEAST_AGREEMENT[0] or length < LEAST_AGREEMENT[1]:
            raise SystemExit(f"{NAMES[name]} does not play the same matches.")


if __name__ == "__main__":
    main()
