"""neat-python draws from the global `random`. Here it gets the run's own numbers instead."""

import contextlib
import itertools
import random
import threading
from collections.abc import Iterator

from evo.rng import Rng
from evo.training.methods.neat.library import neat_python

_lock = threading.Lock()  # for runs that train on several threads of one process


@contextlib.contextmanager
def drawing_from(rng: Rng) -> Iterator[None]:
    """Seed `random` afresh, so that there is no state to save, and then give the caller's state back.

    `random.gauss` goes through the C library's log, sin and cos, whose last bits differ between platforms, so the
    rng's own normal numbers stand in for it.
    """
    attributes = vars(neat_python().attributes)
    normals = itertools.chain.from_iterable(rng.normal(1024).tolist() for _ in itertools.count())
    with _lock:
        state, gauss = random.getstate(), attributes["gauss"]
        try:
            random.seed(rng.seeds(4).astype("<i4").tobytes())
            attributes["gauss"] = lambda mean, spread: mean + spread * next(normals)
            yield
        finally:
            attributes["gauss"] = gauss
            random.setstate(state)
