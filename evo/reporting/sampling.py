"""A bounded view of a run, however long it is."""

import bisect
import json
from typing import Any

import numpy as np

from evo.store.runs import Run

MAX_VERSIONS = 24
MAX_ROWS = 400


def champion_at(run: Run, steps: float) -> int:
    """Return the version that was champion after this many steps."""
    return bisect.bisect_right(range(1, run.versions), steps, key=lambda number: run.version(number).origin.steps)


def sample_versions(run: Run, keep: int) -> list[int]:
    """Return the first, the last and `keep`; then half spread over training, and the rest in the widest gaps.

    Most versions come early, so spreading by number alone would leave out most of the training.
    """
    if run.versions <= MAX_VERSIONS:
        return list(range(run.versions))
    over_training = (champion_at(run, steps) for steps in np.linspace(0, run.steps, MAX_VERSIONS // 2))
    numbers = sorted({0, keep, run.versions - 1, *over_training})
    while len(numbers) < MAX_VERSIONS:
        widest = int(np.diff(numbers).argmax())
        numbers.insert(widest + 1, (numbers[widest] + numbers[widest + 1]) // 2)
    return numbers


def sample_metrics(run: Run) -> list[dict[str, Any]]:
    lines = run.metrics_log().splitlines()
    return [json.loads(lines[i]) for i in np.linspace(0, len(lines) - 1, min(len(lines), MAX_ROWS), dtype=int)]
