"""The ways in which players of a game differ. A *trait* is a number for each decision, averaged over a match.

Every trait is, or is approximated by, a weighted sum of *terms*: a network's inputs, what it did with each output,
and the sizes of both. The terms can be read from a rollout, so any trait can be steered there.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np

from evo.engine.arena import Arena
from evo.players import Player
from evo.players.bots import Baseline
from evo.rng import Rng
from evo.training.demonstrations import Decisions, joined, watch
from evo.training.methods.roster.effects import Effects, effects_of
from sims.controls import Kind
from sims.errors import UserError, raised_in
from sims.game import Game

_MOST_CALLS = 48  # of an author's trait, in one match
_LONGEST_VECTOR = 3  # A longer run of numbers is a list, whose items share their traits.


class Trait(NamedTuple):
    name: str
    # An author's function; an observation's value or its size; how often it holds, or for how many items of a list;
    # or a control's use.
    kind: Literal["named", "value", "size", "share", "count", "control"]
    seat: int | None = None  # if only one has it


@dataclass(frozen=True)
class Traits:
    """Each array has a row for each trait."""

    game: Game
    effects: Effects
    traits: list[Trait]
    weights: np.ndarray  # of the terms
    units: np.ndarray  # a difference that one would notice; infinite for a trait that never varies

    @classmethod
    def of(cls, arena: Arena, champion: Player, rng: Rng, pairs: int = 16) -> Self:
        """Return the game's own traits, or else those of the controls that work and of what they affect."""
        game, seeds = arena.game, rng.seeds(pairs)
        played = [watch(arena, player, champion, seeds) for player in (champion, Baseline(random=True))]
        sample, effects = joined(played), effects_of(game, champion)
        if game.traits:
            found = _fitted(game, sample, _terms(effects, sample))
        else:
            found = _observed(game, effects, sample) | _controls(game, effects)
        traits = cls(game, effects, list(found), np.array(list(found.values())), np.ones(len(found)))
        # Half of what a trait varies by from moment to moment, and all that it varies by from match to match.
        by_match = traits.by_match(played[0])
        seats = (by_match[0::2], by_match[1::2]) if game.seats_differ else (by_match,)
        variances = np.mean([own.var(axis=0) for own in seats], axis=0)
        units = np.sqrt(variances + traits._values(_thinned(sample)).var(axis=0) / 4)
        if not (counts := units > 1e-9).any():
            raise UserError(f"No trait of {game.name} varies in play, so its players cannot differ. See docs/cast.md.")
        return cls(game, effects, traits.traits, traits.weights, np.where(counts, units, np.inf))

    @property
    def counted(self) -> np.ndarray:
        return np.asarray(np.isfinite(self.units))

    @property
    def of_controls(self) -> np.ndarray:
        """Whether each trait is the use of a control. An author's traits are all treated alike."""
        inputs = self.weights.reshape(len(self.traits), 2, -1)[:, :, : self.game.inputs]
        return np.asarray(~inputs.any(axis=(1, 2)) & (not self.game.traits))

    def by_match(self, decisions: Decisions) -> np.ndarray:
        """Return each match's averages. Shape (matches, traits), with the seats in turn."""
        decisions = _thinned(decisions) if self.game.traits else decisions
        sums = np.zeros((decisions.matches, len(self.traits)))
        np.add.at(sums, decisions.match, self._values(decisions))
        return sums / np.bincount(decisions.match, minlength=decisions.matches).clip(1)[:, None]

    def means(self, by_match: np.ndarray) -> np.ndarray:
        """Return each trait's mean, over the seats that have it."""
        seats = np.array([1 + (trait.seat is not None) for trait in self.traits])
        return np.asarray(by_match.mean(axis=0) * seats)

    def places(self, by_match: np.ndarray) -> np.ndarray:
        """Return the traits that count, in units. Shape (seats, matches, traits), with one seat unless they differ."""
        places = (by_match / self.units)[:, self.counted].astype(np.float32, order="C")  # as if it had been stored
        return np.stack([places[0::2], places[1::2]]) if self.game.seats_differ else places[None]

    def towards(self, direction: np.ndarray) -> np.ndarray:
        """Return the weights of the terms that measure how far a player goes in a direction among the `places`."""
        return np.asarray((self.weights[self.counted] * (direction / self.units[self.counted])[:, None]).sum(axis=0))

    def _values(self, decisions: Decisions) -> np.ndarray:
        terms = _terms(self.effects, decisions)
        columns = [(terms[:, row != 0] * row[row != 0]).sum(axis=1) for row in self.weights[len(self.game.traits) :]]
        return np.column_stack([*_named_values(self.game, decisions), *columns])


def _terms(effects: Effects, decisions: Decisions) -> np.ndarray:
    values = np.concatenate([decisions.inputs, effects.effective(decisions.outputs.T).T], axis=1)
    return np.concatenate([values, np.abs(values)], axis=1)


def _term(game: Game, at: int, *, size: bool = False) -> np.ndarray:
    """Return the weights that pick one input or, counting on from those, one output."""
    count = game.inputs + game.outputs
    return np.eye(1, 2 * count, at + size * count)[0]


def _thinned(decisions: Decisions) -> Decisions:
    """Return about _MOST_CALLS decisions of each match, evenly spread."""
    lengths = np.bincount(decisions.match)
    places = np.arange(len(decisions.match)) - (np.cumsum(lengths) - lengths)[decisions.match]
    return decisions.rows(places % (1 + lengths // _MOST_CALLS)[decisions.match] == 0)


def _named_values(game: Game, decisions: Decisions) -> list[np.ndarray]:
    rows = zip(decisions.observations.tolist(), decisions.controls.tolist(), decisions.seats.tolist(), strict=True)
    seen = (getattr(game, "seen", own) for own in game.observations)  # A board's leaves out the legal moves.
    builders = [(own.build, controls.builder) for own, controls in zip(seen, game.controls, strict=True)]
    moments = [(builders[seat][0](obs), builders[seat][1](done)) for obs, done, seat in rows] if game.traits else []
    columns = []
    for name, trait in game.traits.items():
        try:
            columns.append(np.array([float(trait(*moment)) for moment in moments]))
        except Exception as error:
            cause = raised_in(error, game.files[0]) if game.files else repr(error)
            raise UserError(f"The trait '{name}' must take (obs, controls), and give a number. {cause}") from error
        if not np.isfinite(columns[-1]).all():
            raise UserError(f"The trait '{name}' gave a number that is not finite.")
    return columns


def _fitted(game: Game, sample: Decisions, terms: np.ndarray) -> dict[Trait, np.ndarray]:
    """Return the author's traits, each with the weights that come nearest to it, by ridge regression."""
    spread = terms.std(axis=0, dtype=np.float64) + 1e-9
    scaled, found = (terms - terms.mean(axis=0, dtype=np.float64)) / spread, {}
    gram = scaled.T @ scaled / len(scaled) + 0.02 * np.eye(len(spread))
    for name, values in zip(game.traits, _named_values(game, sample), strict=True):
        size = values.std() + 1e-9
        fit = np.linalg.solve(gram, scaled.T @ (values / size) / len(scaled))
        found[Trait(name, "named")] = fit.round(2) * size / spread  # The last bits differ between machines.
    return found


def _observed(game: Game, effects: Effects, sample: Decisions) -> dict[Trait, np.ndarray]:
    """Return traits in the game's own units. The items of a list share theirs, and a vector has one size."""
    affected, names = effects.affected, set(game.encoding.input_names)
    members = defaultdict[Trait, list[np.ndarray]](list)
    for at, each in enumerate(game.encoding.inputs):
        if each.source is None or not each.scale or not affected[each.source]:
            continue
        if re.search(r"\.\d+=None$", each.name):  # The empty places of a list follow from the others.
            continue
        values, name = sample.inputs[:, at] / each.scale, re.sub(r"\.\d+\b", "", each.name)
        is_flipped = each.mirrored_scale != each.scale
        if is_flipped or min((values < 0).mean(), (values > 0).mean()) > 0.2 * (values != 0).mean():
            members[Trait(name, "size", each.seat)].append(_term(game, at, size=True) / abs(each.scale))
        if not is_flipped:
            kind: Literal["share", "value"] = "share" if np.isin(values, (0, 1)).all() else "value"
            whole, _, part = each.name.rpartition(".")
            if kind == "value" and part.isdigit() and f"{whole}.{_LONGEST_VECTOR}" not in names:
                name += f".{part}"
            members[Trait(name, kind, each.seat)].append(_term(game, at) / each.scale)
    found = {}
    for trait, rows in members.items():
        if trait.kind == "share" and len(rows) > 1:
            found[trait._replace(kind="count")] = np.sum(rows, axis=0)
        else:
            found[trait] = np.mean(rows, axis=0)
    return found


def _controls(game: Game, effects: Effects) -> dict[Trait, np.ndarray]:
    """Return a trait for the use of each control that works. Two that trade places in the mirror share one."""
    encoding, found = game.encoding, {}
    for head in encoding.heads:
        for at in (at for at in range(head.first, head.first + head.size) if effects.works[at]):
            twins = sorted({at, encoding.mirrored_outputs[at]})
            name = " or ".join(encoding.output_names[twin] for twin in twins)
            sizes = np.sum([_term(game, game.inputs + twin, size=True) for twin in twins], axis=0)
            found[Trait(name, "size" if head.kind is Kind.AXIS else "control", head.seat)] = sizes
            if head.kind is Kind.AXIS and encoding.mirrored_signs[at] > 0:
                found[Trait(name, "value", head.seat)] = _term(game, game.inputs + at)
    return found
