"""A tournament's time per match as the field grows, ratings and cycles included. It should stay flat."""

import logging
import tempfile
import time
from pathlib import Path

import evo

logging.getLogger("evoduel").setLevel(logging.ERROR)

with tempfile.TemporaryDirectory() as folder:
    run = evo.train(seed=1, steps=3e7, out=Path(folder, "run"), workers=1)
    versions = [evo.load(f"{run.path}@{number}") for number in range(run.versions)][-5:]

evo.tournament(versions, matches=2, workers=1)  # compiles and imports
for players in (10, 100, 300):
    field = versions * (players // len(versions))  # the same mix each time, so that matches are equally long
    began = time.process_time()
    result = evo.tournament(field, matches=64, workers=1)
    matches = len(field) * (len(field) - 1) // 2 * result.matches
    print(f"{len(field):4} players: {(time.process_time() - began) / matches * 1e6:.1f} CPU microseconds a match")
