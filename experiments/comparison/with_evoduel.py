"""`evoduel train` with its defaults."""

import logging
import tempfile
from pathlib import Path

import evo


def train(file, seed, cores, clock):
    logging.getLogger("evoduel").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        evo.train(
            game=file, seed=seed, workers=cores, out=Path(folder, "run"), minutes=clock.limit / 60 + 1,
            callback=lambda now: clock.is_over(lambda: now.champion),
        )  # fmt: skip
