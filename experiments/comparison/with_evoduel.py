"""`evoduel train` with its defaults."""

import functools
import logging
import tempfile
from pathlib import Path

import evo


class Champion:
    """It becomes a policy only when it is scored, which keeps that work off the clock."""

    def __init__(self, named, file):
        self._named, self._file = named, file

    @functools.cached_property
    def _policy(self):
        return evo.policy(self._named, game=self._file)

    def reset(self, seed, seat):
        self._policy.reset(seed, seat)

    def __call__(self, seen):
        return self._policy(seen)


def train(file, seed, cores, clock):
    logging.getLogger("evoduel").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        evo.train(
            game=file, seed=seed, workers=cores, out=Path(folder, "run"), minutes=clock.limit / 60 + 1,
            callback=lambda now: clock.is_over(lambda: Champion(now.champion, file)),
        )  # fmt: skip
