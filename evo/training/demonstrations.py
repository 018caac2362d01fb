"""What players saw and did, decision by decision, in the terms of a network."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from evo.engine.arena import Arena
from evo.engine.batch import Batch
from evo.players import Player
from sims.controls import THRESHOLD, Kind
from sims.game import Game

_STRIDE = 3  # in real time, where one step is much like the next
_MOST_STEPS = 6000  # that are watched of a match


class Decisions(NamedTuple):
    """Each array has a row for each decision, match after match."""

    matches: int
    match: np.ndarray
    seats: np.ndarray
    observations: np.ndarray
    controls: np.ndarray
    inputs: np.ndarray  # as a network is fed, and so mirrored
    outputs: np.ndarray  # likewise: 1 for a button that is down and for a chosen member, and an axis as it is

    @classmethod
    def of(
        cls, game: Game, matches: int, match: np.ndarray, seats: np.ndarray, seen: np.ndarray, controls: np.ndarray
    ) -> Self:
        encoding = game.encoding
        inputs, outputs = (
            np.zeros((len(seen), game.inputs), np.float32),
            np.zeros((len(seen), game.outputs), np.float32),
        )
        for seat in (0, 1):
            inputs[seats == seat] = encoding.encode(seen[seats == seat], seat)
        for head in encoding.heads:
            done = controls[:, head.control, None]
            done = {Kind.BUTTON: done > THRESHOLD, Kind.AXIS: done, Kind.CHOICE: done == range(head.size)}[head.kind]
            is_own = (seats == head.seat) | (head.seat is None)
            outputs[:, head.first : head.first + head.size] = done * is_own[:, None]
        twins = outputs[:, encoding.mirrored_outputs] * np.array(encoding.mirrored_signs, np.float32)
        return cls(
            matches, match, seats, seen, controls, inputs, np.where(encoding.mirrored(seen)[:, None], twins, outputs)
        )

    def rows(self, chosen: np.ndarray) -> Self:
        return type(self)(self.matches, *(column[chosen] for column in self[1:]))


def joined(parts: Sequence[Decisions]) -> Decisions:
    firsts = np.cumsum([0, *(part.matches for part in parts)]).tolist()
    renumbered = [part._replace(match=part.match + first) for part, first in zip(parts, firsts, strict=False)]
    return Decisions(firsts[-1], *map(np.concatenate, list(zip(*renumbered, strict=True))[1:]))


def watch(arena: Arena, player: Player, opponent: Player, seeds: np.ndarray) -> Decisions:
    """Return a sample of `player`'s decisions from each start, in the first seat and then in the second."""
    game, size = arena.game, 2 * len(seeds)
    batch, outcomes = Batch(game, size, (player, opponent)), np.zeros(size, np.int32)
    batch.reset(np.repeat(seeds, 2), np.arange(size) % 2)
    seen, done, acting = [], [], []
    shown = game.encoding.heads[0].legal  # In a game of turns, who waits sees zeros up to the mask.
    for step in range(_MOST_STEPS):
        is_kept = game.takes_turns or step % _STRIDE == 0
        if is_kept:
            seen.append(np.empty((size, max(map(len, game.observations))), np.float32))
            done.append(np.empty((size, max(map(len, game.controls))), np.float32))
            batch.observe(0, seen[-1])
            acting.append((outcomes == 0) & (seen[-1][:, :shown].any(axis=1) | (not game.takes_turns)))
        batch.decide(0, done[-1] if is_kept else None)
        batch.decide(1)
        arena.steps += int((outcomes == 0).sum())
        batch.step(outcomes)
        if outcomes.all():
            break
    match, moment = np.nonzero(np.array(acting).T)
    return Decisions.of(game, size, match, match % 2, np.array(seen)[moment, match], np.array(done)[moment, match])
