"""Whether a game's mirror is true: random play must look the same in it.

The test compares the mean product of every two features with that of their mirror images. The features are 1, the
observations, the signs of their changes, and the controls. Each lane of the sample is one independent measurement.
"""

import itertools
from dataclasses import replace

import numpy as np

from evo.authoring.findings import Finding, place_of_setting
from evo.authoring.sampling import Sample
from sims.controls import Kind
from sims.encoding import Mirror
from sims.game import Game

MAX_OBSERVATIONS = 120  # the test's time grows with the cube of this
_LEAST_T, _LEAST_GAP, _MOST_REPAIRS = 8.0, 0.02, 4


def check_mirror(game: Game, sample: Sample) -> list[Finding]:
    mirror: Mirror | None = getattr(game, "mirror", None)
    if mirror is None:
        return []

    def found(severity: str, message: str) -> list[Finding]:
        return [Finding("mirror", severity, *place_of_setting(game, "mirror"), message)]

    seen = game.observations[0]
    negated = [seen.names[at] for name in mirror.negate for at in seen.positions(name)]
    if mirror.when_negative not in negated:
        return found("error", f"The mirror is wrong: '{mirror.when_negative}' decides it, so it must be in `negate`.")
    if not (sample.before[..., game.encoding.mirror_on] < 0).any():
        return found("warning", f"The mirror is never used, as '{mirror.when_negative}' is never negative.")
    if game.inputs + game.outputs > MAX_OBSERVATIONS:
        return found("warning", f"The mirror is not tested, as there are over {MAX_OBSERVATIONS} inputs and outputs.")
    moments, repaired = _moments(game, sample), replace(mirror, negate=tuple(dict.fromkeys(negated)))
    if _holds(game, repaired, moments):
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


def _moments(game: Game, sample: Sample) -> np.ndarray:
    """Shape (lanes, features, features)."""
    seen, pressed, after = (part.swapaxes(2, 3).astype(np.float64) for part in sample)
    size = np.sqrt(np.square(seen).mean(axis=(0, 1, 3), keepdims=True)) + 1e-30
    parts = [np.ones_like(seen[:, :, :1]), seen / size, np.sign(after - seen)]
    for head in game.encoding.heads:
        numbers = pressed[:, :, head.control, None]
        chosen = numbers == np.arange(head.size)[:, None] if head.kind is Kind.CHOICE else numbers
        parts.append(numbers if head.kind is Kind.AXIS else 2 * chosen - 1)
    features = np.concatenate(parts, axis=2, dtype=np.float32)
    lanes = (features[..., lane].reshape(-1, features.shape[2]) for lane in range(features.shape[3]))
    return np.stack([rows.T @ rows / len(rows) for rows in lanes])


def _gaps(game: Game, mirror: Mirror, moments: np.ndarray) -> np.ndarray:
    flips, outputs = (
        [-1 if name in mirror.negate else 1 for name in game.observations[0].names],
        game.encoding.output_names,
    )
    signs = np.array([1, *flips, *flips, *(-1 if name in mirror.flip else 1 for name in outputs)])
    partner, first = {a: b for pair in mirror.swap for a, b in (pair, pair[::-1])}, 1 + 2 * len(flips)
    order = [*range(first), *(first + outputs.index(partner.get(name, name)) for name in outputs)]
    return np.asarray(moments - moments[:, order][:, :, order] * np.outer(signs, signs))


def _holds(game: Game, mirror: Mirror, moments: np.ndarray) -> bool:
    gaps = _gaps(game, mirror, moments)
    error = gaps.std(axis=0, ddof=1) / np.sqrt(len(gaps))
    return bool((np.abs(gaps.mean(axis=0)) < np.maximum(_LEAST_T * error, _LEAST_GAP)).all())


def _neighbours(game: Game, mirror: Mirror) -> list[Mirror]:
    """Return every mirror with one observation, one axis or one swap more or fewer."""
    names, outputs = (
        [field.name for field in game.observations[0].fields if not field.members],
        game.encoding.output_names,
    )
    by_kind = [(head.kind, outputs[head.first : head.first + head.size]) for head in game.encoding.heads]
    buttons, axes = ([own[0] for kind, own in by_kind if kind is wanted] for wanted in (Kind.BUTTON, Kind.AXIS))

    def toggled(chosen: tuple[str, ...], among: list[str], name: str) -> tuple[str, ...]:
        return tuple(each for each in among if (each in chosen) != (each == name))

    mirrors = [replace(mirror, negate=toggled(mirror.negate, names, n)) for n in names if n != mirror.when_negative]
    mirrors += [replace(mirror, flip=toggled(mirror.flip, axes, name)) for name in axes]
    families = [buttons, axes, *(own for kind, own in by_kind if kind is Kind.CHOICE)]
    for pair in (pair for family in families for pair in itertools.combinations(family, 2)):
        others = tuple(swap for swap in mirror.swap if not set(swap) & set(pair))
        mirrors.append(replace(mirror, swap=others if set(pair) in map(set, mirror.swap) else (*others, pair)))
    return mirrors
