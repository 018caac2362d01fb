"""Runs of every method that take a few milliseconds a generation."""

import functools
import tempfile
from pathlib import Path
from typing import NamedTuple

import evo
from evo.training.methods import method_names, method_type

METHODS = method_names()
SHORT_MATCHES = {"rules.shrink_after": 0, "rules.shrink_steps": 40, "rules.max_steps": 70}
_SMALL = {"mutants": 12, "population": 12, "pop_size": 12, "pairs": 8, "games": 32, "snapshot": 2}
_SMALL |= {"matches": 48, "decisions": 8, "updates": 2, "minibatch": 256, "attacker_patience": 4, "size": 2}


def small(method="hillclimb", **changes):
    """Arguments for `evo.train`."""
    fields = method_type(method).Settings.model_fields
    settings = {f"{method}.{name}": value for name, value in _SMALL.items() if name in fields}
    game = {"game": "hexapawn"} if method == "matchbox" else {}
    return {"method": method, "settings": settings | ({} if game else SHORT_MATCHES), "workers": 1} | game | changes


class Reference(NamedTuple):
    """An undisturbed run, which makes a new version in generation `promotion`."""

    arguments: dict
    promotion: int
    digests: dict


@functools.cache
def reference(method="hillclimb"):
    """Of a few seeds, the one with the earliest promotion; with the digests at it and two generations later."""
    with tempfile.TemporaryDirectory() as folder:
        runs = []
        for seed in range(4):
            limit = min([run.generation for run in runs] or [200])
            arguments = small(method, seed=seed, out=Path(folder, str(seed)))
            runs.append(evo.train(generations=limit, callback=lambda now: now.promoted, **arguments))
        first = min((run for run in runs if run.versions > 1), key=lambda run: run.generation)
        arguments, promotion = small(method, seed=first.config["seed"]), first.generation
        later = evo.train(generations=promotion + 2, out=Path(folder, "later"), **arguments)
    return Reference(arguments, promotion, {promotion: first.digest, promotion + 2: later.digest})


def logged(run):
    """The metrics without their clock."""
    return [{key: value for key, value in row.items() if key != "seconds"} for row in run.metrics()]


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file() and path.name != ".lock"}
