"""A bounded view of a run, however long it is and however slow its game."""

import bisect
import json
from typing import NamedTuple

import numpy as np

from evo.store.documents import Tree
from evo.store.runs import Run

MAX_VERSIONS = 24
MAX_ROWS = 400
DEFAULT_MATCHES = 400
# A game that is not in SIMD lanes may be a thousand times slower, so its report is fitted to a number of steps.
STEPS_UNCOMPILED = 600_000
_FEWEST_VERSIONS, _FEWEST_MATCHES = 5, 20


class SampleSize(NamedTuple):
    versions: int = MAX_VERSIONS
    matches: int = DEFAULT_MATCHES


def fitted_size(match_steps: float, bots: int, versions: int, matches: int | None) -> SampleSize:
    """Return the largest sample within STEPS_UNCOMPILED. Versions go first, then matches, unless those were given."""

    def affordable(count: int) -> float:
        pairings = count * (bots + 1) + count * (count - 1) // 2
        return STEPS_UNCOMPILED / (pairings * match_steps)

    counts = range(MAX_VERSIONS, _FEWEST_VERSIONS, -1)
    count = next((n for n in counts if affordable(min(n, versions)) >= (matches or DEFAULT_MATCHES)), _FEWEST_VERSIONS)
    even = int(affordable(min(count, versions))) // 10 * 10
    return SampleSize(count, matches or min(max(even, _FEWEST_MATCHES), DEFAULT_MATCHES))


def champion_at(run: Run, steps: float) -> int:
    """Return the version that was champion after this many steps."""
    return bisect.bisect_right(range(1, run.versions), steps, key=lambda number: run.version(number).origin.steps)


def sample_versions(run: Run, keep: int, most: int = MAX_VERSIONS) -> list[int]:
    """Return the first, the last and `keep`; then half spread over training, and the rest in the widest gaps.

    Most versions come early, so spreading by number alone would leave out most of the training.
    """
    if run.versions <= most:
        return list(range(run.versions))
    over_training = (champion_at(run, steps) for steps in np.linspace(0, run.steps, most // 2))
    numbers = sorted({0, keep, run.versions - 1, *over_training})
    while len(numbers) < most:
        widest = int(np.diff(numbers).argmax())
        numbers.insert(widest + 1, (numbers[widest] + numbers[widest + 1]) // 2)
    return numbers


def sample_metrics(run: Run) -> list[Tree]:
    lines = run.metrics_log().splitlines()
    return [json.loads(lines[i]) for i in np.linspace(0, len(lines) - 1, min(len(lines), MAX_ROWS), dtype=int)]
