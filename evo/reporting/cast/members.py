"""Measuring a cast on fresh starts, and putting each member's style into a sentence."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from evo.engine.arena import Arena
from evo.evaluation.crosstable import play_all
from evo.evaluation.scores import starts
from evo.nets.network import Network
from evo.players.bots import Baseline
from evo.training.demonstrations import watch
from evo.training.methods.roster.traits import Trait, Traits

_WATCHED, _MATCHES = 128, 400
_STEPS_A_PAIRING = 60_000  # for who beats whom
_SURE = 3.0  # standard errors by which a member must differ from the others for its sentence to say so
_USE_GAP = 0.04  # the least share of the decisions by which a control's use must differ
_MULTIPLES = "twice", *(f"{n} times" for n in ("three", "four", "five", "six", "seven", "eight", "nine", "ten"))
_FRACTIONS = "half", "a third", "a quarter", "a fifth", "a sixth", "a seventh", "an eighth", "a ninth", "a tenth"


@dataclass(frozen=True)
class Measures:
    """The first axis of each array is the member."""

    by_match: np.ndarray  # (members, matches, traits), in the first matches of `evoduel eval` against the champion
    lengths: np.ndarray  # (members, matches), in steps
    scores: np.ndarray  # against the champion
    against_random: np.ndarray  # with the champion's own at the end
    table: np.ndarray  # the row's score against the column

    @classmethod
    def of(
        cls, arena: Arena, traits: Traits, cast: list[Network], champion: Network, seed: int,
        done: Callable[[float], None],
    ) -> "Measures":  # fmt: skip
        seeds, by_match, results = starts(seed, _MATCHES), [], []
        for at, member in enumerate(cast):
            done(at / len(cast) / 2)
            by_match.append(traits.by_match(watch(arena, member, champion, seeds[: _WATCHED // 2])))
            results.append(arena.play([member], [champion], seeds))
        lengths = np.array([each.steps.ravel()[:_WATCHED] for each in results])
        pairs = int(np.clip(_STEPS_A_PAIRING / 2 / lengths.mean(), 25, _MATCHES // 2))
        against_random = arena.play([*cast, champion], [Baseline(random=True)], seeds[:pairs]).mean_scores[:, 0]
        table = play_all(arena, cast, pairs, seed, lambda share: done((1 + share) / 2)).scores
        scores = np.array([each.mean_scores[0, 0] for each in results])
        return cls(np.array(by_match), lengths, scores, against_random, table)


def recognised(places: np.ndarray) -> float:
    """Return how often one match's averages, standardised, are nearest to their own player's centroid.

    The shape is (players, seats, matches, averages). The centroids come from one half of the matches, and are tried on
    the other.
    """
    halves, right = np.array_split(places / (places.std(axis=(0, 2), keepdims=True) + 1e-9), 2, axis=2), []
    for known, unknown in (halves, halves[::-1]):
        nearest = np.argmin([np.square(unknown - centroid[:, None]).sum(axis=3) for centroid in known.mean(axis=2)], 0)
        right.append((nearest == np.arange(len(places))[:, None, None]).mean())
    return float(np.mean(right))


def description(traits: Traits, by_match: np.ndarray, member: int) -> str:
    """Return a sentence about the controls and the other traits in which a member differs most from the others."""
    means = np.array([traits.means(each) for each in by_match])
    own, others = means[member], np.delete(means, member, axis=0)
    pairs = (by_match[:, 0::2] + by_match[:, 1::2]) / 2
    variances = pairs.var(axis=1) / pairs.shape[1]
    error = np.sqrt(variances[member] + np.delete(variances, member, axis=0).sum(axis=0) / len(others) ** 2)
    gap = np.abs(own - others.mean(axis=0))
    is_sure = np.abs(pairs[member].mean(axis=0) - np.delete(pairs, member, axis=0).mean(axis=(0, 1))) > _SURE * error
    is_extreme = (own > others.max(axis=0)) | (own < others.min(axis=0))
    is_control = np.array([trait.kind == "control" for trait in traits.traits])
    notable = is_sure * gap / traits.units * (1 + is_extreme)
    uses = is_control * is_sure * gap * (1 + is_extreme) * (gap > _USE_GAP)
    chosen = {traits.traits[at].name: at for at in _largest(uses, 1 / 2)[:2]}  # They are the easiest to picture.
    for at in _largest(notable, 1 / 3):
        if not is_control[at] and len(chosen) < 2 + uses.any():
            chosen.setdefault(traits.traits[at].name, at)
    clauses = [
        _clause(traits.traits[at], own[at], others[:, at].mean(), traits.game.takes_turns) for at in chosen.values()
    ]
    if not clauses:
        return "Plays much as the others do."
    text = ", ".join(clauses[:-1]) + ", and " * (len(clauses) > 1) + clauses[-1]
    return f"Compared with the others, {text}."


def _largest(values: np.ndarray, share: float) -> list[int]:
    """Return the places of the values that are above a share of the largest, from the largest down."""
    return [at for at in np.argsort(-values, kind="stable").tolist() if values[at] > share * values.max()]


def how_often(own: float, usual: float) -> str:
    if own < 0.1 * usual:
        return "hardly ever"
    times = round(max(own, usual) / max(min(own, usual), 1e-9), 1)
    if times < 1.8 or times > 10:
        return ("far " if times > 10 else "") + ("more often" if own > usual else "less often")
    return (_MULTIPLES if own > usual else _FRACTIONS)[round(times) - 2] + " as often"


def _clause(trait: Trait, own: float, usual: float, in_turns: bool) -> str:
    name, more = trait.name, bool(own > usual)
    shares = f"({own:.0%} of {'its turns' if in_turns else 'the time'}, against {usual:.0%})"
    digits = next((n for n in (2, 3, 4) if f"{own:.{n}g}" != f"{usual:.{n}g}"), 5)
    first, second = (np.format_float_positional(n, digits, fractional=False, trim="-") for n in (own, usual))
    match trait.kind:
        case "named":
            return f"has {('less', 'more')[more]} {name} ({first} against {second})"
        case "count":
            what = " in ".join(name.split("=", 1)[::-1]) if "=" in name else name.removesuffix(".present")
            return f"has {('fewer', 'more')[more]} {what} ({first} against {second})"
        case "value":
            return f"keeps {name} {('lower', 'higher')[more]} ({first} against {second})"
        case "size":
            return f"keeps {name} {('nearer to', 'further from')[more]} 0 ({first} against {second})"
        case "share":
            return f"has {name} {('less', 'more')[more]} often ({own:.0%} against {usual:.0%})"
    return f"{'plays' if in_turns else 'uses'} {name} {how_often(own, usual)} {shares}"
