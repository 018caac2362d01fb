"""Whether a game's mirror is true: random play must look the same in it.

The test compares the mean product of every two features with that of their mirror images. The features are 1, the
observations, the signs of their changes, and the buttons. Each lane of the sample is one independent measurement.
"""

import itertools
from dataclasses import replace

import numpy as np

from evo.authoring.findings import Finding, place_of_setting
from evo.authoring.sampling import Sample
from sims.encoding import Mirror
from sims.game import RealTimeGame

MAX_OBSERVATIONS = 100  # the test's time grows with the cube of this
_LEAST_T, _LEAST_GAP, _MOST_REPAIRS = 8.0, 0.02, 4


def check_mirror(game: RealTimeGame, sample: Sample) -> list[Finding]:
    mirror = game.mirror
    if mirror is None:
        return []

    def found(severity: str, message: str) -> list[Finding]:
        return [Finding("mirror", severity, *place_of_setting(game, "mirror"), message)]

    if mirror.when_negative not in mirror.negate:
        return found("error", f"The mirror is wrong: '{mirror.when_negative}' decides it, so it must be in `negate`.")
    if not (sample.seen[:, :, game.observation._fields.index(mirror.when_negative)] < 0).any():
        return found("warning", f"The mirror is never used, as '{mirror.when_negative}' is never negative.")
    if game.inputs > MAX_OBSERVATIONS:
        return found("warning", f"The mirror is not tested, as there are over {MAX_OBSERVATIONS} observations.")
    moments, repaired = _moments(sample), mirror
    if _holds(game, mirror, moments):
        return []
    for _ in range(_MOST_REPAIRS):
        mean = moments.mean(axis=0, keepdims=True)
        repaired = min(_neighbours(game, repaired), key=lambda other: np.square(_gaps(game, other, mean)).sum())
        if _holds(game, repaired, moments):
            return found("error", f"The mirror is wrong: random play differs from its image. This one fits: {repaired}")
    return found(
        "warning",
        "The mirror may be wrong: random play differs from its image. Unless the starts favour one side on purpose, "
        "correct it or leave it out.",
    )


def _moments(sample: Sample) -> np.ndarray:
    """Shape (lanes, features, features)."""
    seen = sample.seen.astype(np.float64)
    size = np.sqrt(np.square(seen).mean(axis=(0, 1, 3), keepdims=True)) + 1e-30
    parts = np.ones_like(seen[:, :, :1]), seen / size, np.sign(sample.seen_next - seen), 2 * sample.pressed - 1
    features = np.concatenate(parts, axis=2, dtype=np.float32)
    lanes = (features[..., lane].reshape(-1, features.shape[2]) for lane in range(features.shape[3]))
    return np.stack([rows.T @ rows / len(rows) for rows in lanes])


def _gaps(game: RealTimeGame, mirror: Mirror, moments: np.ndarray) -> np.ndarray:
    flips = [-1 if name in mirror.negate else 1 for name in game.observation._fields]
    signs = np.array([1, *flips, *flips, *[1] * game.outputs])
    partner = {a: b for pair in mirror.swap for a, b in (pair, pair[::-1])}
    first, buttons = 1 + 2 * game.inputs, game.buttons._fields
    order = [*range(first), *(first + buttons.index(partner.get(name, name)) for name in buttons)]
    return np.asarray(moments - moments[:, order][:, :, order] * np.outer(signs, signs))


def _holds(game: RealTimeGame, mirror: Mirror, moments: np.ndarray) -> bool:
    gaps = _gaps(game, mirror, moments)
    error = gaps.std(axis=0, ddof=1) / np.sqrt(len(gaps))
    return bool((np.abs(gaps.mean(axis=0)) < np.maximum(_LEAST_T * error, _LEAST_GAP)).all())


def _neighbours(game: RealTimeGame, mirror: Mirror) -> list[Mirror]:
    """Every mirror with one observation more or fewer, or with one swap more or fewer."""
    names = game.observation._fields
    mirrors = [
        replace(mirror, negate=tuple(name for name in names if (name in mirror.negate) != (name == toggled)))
        for toggled in names
        if toggled != mirror.when_negative
    ]
    for pair in itertools.combinations(game.buttons._fields, 2):
        others = tuple(swap for swap in mirror.swap if not set(swap) & set(pair))
        mirrors.append(replace(mirror, swap=others if set(pair) in map(set, mirror.swap) else (*others, pair)))
    return mirrors
