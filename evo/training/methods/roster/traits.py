"""The ways in which players of a game differ. A *trait* is a number for each decision, averaged over a match.

Every trait is, or is approximated by, a weighted sum of *terms*: a network's inputs, their sizes, and what it did
with each output. The terms can be read from a rollout, so any trait can be steered there.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np

from evo.engine.arena import Arena
from evo.engine.batch import Batch
from evo.players import Player
from evo.players.bots import Baseline
from evo.rng import Rng
from evo.training.demonstrations import Decisions, joined, watch
from sims.controls import Kind
from sims.errors import UserError, raised_in
from sims.game import Game

_MOST_CALLS = 48  # of an author's trait, in one match
_PROBES, _PROBE_STEPS, _LEAST_RESPONSE = 96, 6, 0.12


class Trait(NamedTuple):
    name: str
    # An author's function; an observation's value or its size; how often it holds, or for how many items of a list;
    # or a control's use.
    kind: Literal["named", "value", "size", "share", "count", "control"]
    seat: int | None = None  # if only one has it
    counts: bool = True  # whether it makes a player different, or only helps to describe one


@dataclass(frozen=True)
class Traits:
    """Each array has a row for each trait."""

    game: Game
    traits: list[Trait]
    weights: np.ndarray  # of the terms
    units: np.ndarray  # a difference that one would notice; infinite for a trait that does not count

    @classmethod
    def of(cls, arena: Arena, champion: Player, rng: Rng) -> Self:
        """Return the game's own traits, or else one for all that a player can affect, and then one for each control."""
        game, seeds = arena.game, rng.seeds(16)
        played = [watch(arena, player, champion, seeds) for player in (champion, Baseline(random=True))]
        sample = joined(played)
        terms = _terms(sample)
        found = _fitted(game, sample, terms) if game.traits else _observed(game, sample)
        kinds = [head for head in game.encoding.heads for _ in range(head.size)]
        for at, (name, head) in enumerate(zip(game.encoding.output_names, kinds, strict=True)):
            if game.encoding.mirrored_outputs[at] == at and (head.kind is not Kind.AXIS):
                # In real time a button may do nothing, and one that matters shows in the observations.
                trait = Trait(name, "control", head.seat, game.takes_turns and not game.traits)
                found[trait] = np.eye(1, terms.shape[1], 2 * game.inputs + at)[0]
        traits = cls(game, list(found), np.array(list(found.values())), np.ones(len(found)))
        # Half of what a trait varies by from moment to moment, and all that it varies by from match to match.
        by_match = traits.by_match(played[0])
        variances = (by_match[0::2].var(axis=0) + by_match[1::2].var(axis=0)) / 2
        units = np.sqrt(variances + traits._values(_thinned(sample)).var(axis=0) / 4)
        counts = np.array([trait.counts for trait in found]) & (units > 1e-9)
        if not counts.any():
            raise UserError(f"No trait of {game.name} varies in play, so its players cannot differ. See docs/cast.md.")
        return cls(game, traits.traits, traits.weights, np.where(counts, units, np.inf))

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

    def towards(self, direction: np.ndarray) -> np.ndarray:
        """Return the weights of the terms that measure how far a player goes in a direction, in units."""
        return np.asarray((self.weights * (direction / self.units)[:, None]).sum(axis=0))

    def _values(self, decisions: Decisions) -> np.ndarray:
        terms = _terms(decisions)
        columns = [(terms[:, row != 0] * row[row != 0]).sum(axis=1) for row in self.weights[len(self.game.traits) :]]
        return np.column_stack([*_named_values(self.game, decisions), *columns])


def _terms(decisions: Decisions) -> np.ndarray:
    return np.concatenate([decisions.inputs, np.abs(decisions.inputs), np.abs(decisions.outputs)], axis=1)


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


def _observed(game: Game, sample: Decisions) -> dict[Trait, np.ndarray]:
    """Return traits in the game's own units. The items of a list share theirs."""
    affected = _affected(game)
    members = defaultdict[Trait, list[np.ndarray]](list)
    for at, each in enumerate(game.encoding.inputs):
        if each.source is None or not each.scale or not affected[each.source]:
            continue
        values, name = sample.inputs[:, at] / each.scale, re.sub(r"\.\d+\b", "", each.name)
        value, size = (np.eye(1, 2 * game.inputs + game.outputs, at + shift)[0] for shift in (0, game.inputs))
        is_flipped = each.mirrored_scale != each.scale
        if is_flipped or min((values < 0).mean(), (values > 0).mean()) > 0.2 * (values != 0).mean():
            members[Trait(name, "size", each.seat)].append(size / abs(each.scale))
        if not is_flipped:
            kind: Literal["share", "value"] = "share" if np.isin(values, (0, 1)).all() else "value"
            members[Trait(name, kind, each.seat)].append(value / each.scale)
    found = {}
    for trait, rows in members.items():
        is_count = trait.kind == "share" and len(rows) > 1
        found[trait._replace(kind="count") if is_count else trait] = np.sum(rows, axis=0) / (
            1 if is_count else len(rows)
        )
    return found


def _affected(game: Game) -> np.ndarray:
    """Return which observations a player's own controls soon change: random matches, with and without a pause."""
    width = max(map(len, game.observations))
    if game.takes_turns:
        return np.ones(width, bool)
    pauses, seen = np.arange(_PROBES), np.zeros((2, _PROBES, width), np.float32)
    outcomes, controls = np.zeros(_PROBES, np.int32), np.zeros((_PROBES, max(map(len, game.controls))), np.float32)
    now = np.zeros_like(seen[0])
    for paused in (False, True):
        batch = Batch(game, _PROBES, (Baseline(random=True), Baseline(random=True)))
        batch.reset(np.arange(_PROBES), np.arange(_PROBES) % 2)
        for step in range(_PROBES + _PROBE_STEPS):
            batch.observe(0, now)
            seen[int(paused), pauses + _PROBE_STEPS == step] = now[pauses + _PROBE_STEPS == step]
            batch.decide(0, controls)
            batch.decide(1)
            batch.act(0, controls * ((step < pauses) | (not paused))[:, None])
            batch.step(outcomes)
    shares = (seen[0] != seen[1]).mean(axis=0)
    return np.asarray(shares >= _LEAST_RESPONSE * shares.max())
