"""What a player's controls do, found by trying them from the same moments of a champion's play.

A difference that changes nothing in the game, such as a dead button or two that cancel, must not pass for a style.
"""

import functools
import itertools
from typing import NamedTuple

import numpy as np

from evo.engine.batch import Batch
from evo.players import Player
from sims.controls import Kind
from sims.encoding import Head
from sims.game import Game

_MOMENTS, _STRIDE, _HELD_STEPS = 32, 2, 3
_MOST_PAIRED = 12  # buttons, as every two of them are tried together
# Shares of the moments. A trigger does nothing while the gun reloads, so it shows only in what it changes.
_RESPONDS, _WORKS, _ALWAYS = 0.2, 0.8, 0.9
_SLIGHT = 0.2


class Effects(NamedTuple):
    affected: np.ndarray  # for each observation, whether the player's own controls soon change it
    works: np.ndarray  # for each output, whether it changes something at most moments
    blocks: list[tuple[int, int]]  # outputs: while the first button is down, the second does nothing

    def effective(self, outputs: np.ndarray) -> np.ndarray:
        """Return the outputs with each blocked button released. The first axis is the output."""
        left = outputs.copy()
        for blocker, blocked in self.blocks:
            left[blocked] *= 1 - outputs[blocker]
        return left


@functools.lru_cache(maxsize=8)
def effects_of(game: Game, champion: Player) -> Effects:
    affected, works = np.zeros(max(map(len, game.observations)), bool), np.zeros(game.outputs, bool)
    if game.takes_turns:  # Every move is seen.
        return Effects(~affected, ~works, [])
    blocks = []
    for seat in (0, 1) if game.seats_differ else (None,):
        heads = [head for head in game.encoding.heads if head.seat == seat]
        buttons = [head.first for head in heads if head.kind is Kind.BUTTON]
        pairs = list(itertools.combinations(buttons[:_MOST_PAIRED], 2))
        trials = [(), *((head.first + member,) for head in heads for member in range(head.size)), *pairs]
        tried = _tried(game, champion, seat, heads, trials)
        if not tried.size:  # Its matches are over in a few steps, so every control is seen.
            return Effects(np.ones_like(affected), np.ones_like(works), [])
        # A change counts if it is not slight beside the most that a control commonly does to that observation.
        slight = _SLIGHT * np.sort(np.abs(tried - tried[0]), axis=1)[:, 3 * tried.shape[1] // 4].max(axis=0)
        seen, changed = dict(zip(trials, tried, strict=True)), np.abs(tried - tried[0]) > slight
        shares, matters = changed.mean(axis=1).max(axis=0), dict(zip(trials, changed.any(axis=2), strict=True))
        affected |= shares >= _RESPONDS * shares.max()
        for (output,) in (trial for trial in trials if len(trial) == 1):
            works[output] = matters[output,].mean() >= _WORKS
        for pair in pairs:
            for blocker, blocked in (pair, pair[::-1]):
                is_lost = (seen[pair] == seen[()]).all(axis=1) | (seen[pair] == seen[blocker,]).all(axis=1)
                if matters[blocked,].any() and is_lost[matters[blocked,]].mean() >= _ALWAYS:
                    blocks.append((blocker, blocked))
    return Effects(affected, works, blocks)


def _tried(
    game: Game, champion: Player, seat: int | None, heads: list[Head], trials: list[tuple[int, ...]]
) -> np.ndarray:
    """Return what is observed after each trial's outputs alone were held. Shape (trials, moments, observations).

    A moment at which the match was over is left out.
    """
    held = np.zeros((len(trials), max(map(len, game.controls))), np.float32)
    for row, outputs in zip(held, trials, strict=True):
        for head, output in itertools.product(heads, outputs):
            if head.first <= output < head.first + head.size:
                row[head.control] = output - head.first if head.kind is Kind.CHOICE else 1
    held, seeds = held.repeat(_MOMENTS, axis=0), np.tile(np.arange(_MOMENTS), len(trials))
    batch, begins = Batch(game, len(seeds), (champion, champion)), _STRIDE * (1 + seeds)
    batch.reset(seeds, seeds % 2 if seat is None else seat)
    seen, now = np.zeros((2, len(seeds), max(map(len, game.observations))), np.float32)
    controls, replies, outcomes = np.zeros_like(held), np.zeros_like(held), np.zeros(len(seeds), np.int32)
    is_playing = np.zeros(len(seeds), bool)
    for step in range(begins.max() + _HELD_STEPS + 1):
        batch.observe(0, now)
        seen[begins + _HELD_STEPS == step] = now[begins + _HELD_STEPS == step]
        is_playing |= (begins == step) & (outcomes == 0)
        batch.decide(0, controls)
        batch.decide(1, replies)
        batch.act(1, np.tile(replies[:_MOMENTS], (len(trials), 1)))  # The other seat does the same in every trial.
        for match in np.flatnonzero((begins <= step) & (outcomes == 0)).tolist() if game.has_mask else ():
            own_seat = int(seeds[match] % 2) if seat is None else seat
            width = len(game.controls[own_seat])
            controls[match, :width] = game.allowed(held[match, :width].tolist(), now[match].tolist(), own_seat)
        batch.act(0, np.where((begins <= step)[:, None] & (not game.has_mask), held, controls))
        batch.step(outcomes)
    return seen.reshape(len(trials), _MOMENTS, -1)[:, is_playing[:_MOMENTS]]
