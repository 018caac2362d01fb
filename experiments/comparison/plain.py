"""The game as the peers play it: its own functions in CPython, with none of evoduel's checks.

An action is held for 4 steps, and only the state after them is observed. Enums are fed one-hot.
"""

import functools
import random

import numpy as np

from sims import DRAW, load_game

REPEAT = 4
DRAW_REWARD = -0.5  # Self-play would settle for draws if they cost nothing.

game_of = functools.cache(load_game)  # Each load of a file has Enums of its own.


class Duel:
    def __init__(self, file):
        self.game = game = game_of(file)
        self.flatten, inputs = game.observations[0].flatten, game.encoding.inputs
        self._sources = np.array([each.source for each in inputs])
        self._members = np.array([np.nan if each.member is None else each.member for each in inputs], np.float32)
        self._are_plain = np.isnan(self._members)
        self.inputs, self.buttons = len(inputs), len(game.controls[0])

    def start(self):
        return self.game.start(self.game.rules, random.getrandbits(31))

    def encoded(self, numbers):
        picked = np.asarray(numbers, np.float32)[..., self._sources]
        return np.where(self._are_plain, picked, picked == self._members)

    def observe(self, states):
        """Return the inputs of each state's first seat and then its second."""
        observe, rules = self.game.observe, self.game.rules
        return self.encoded([self.flatten(observe(rules, state, seat)) for state in states for seat in (0, 1)])

    def step(self, state, first, second):
        """Return the next state, and the seats' rewards if the match is over."""
        game, pressed = self.game, (self.game.buttons(*first), self.game.buttons(*second))
        for _ in range(REPEAT):
            state = game.step(game.rules, state, *pressed)
            if outcome := game.outcome(game.rules, state):
                return state, (DRAW_REWARD,) * 2 if outcome == DRAW else (3 - 2 * outcome, 2 * outcome - 3)
        return state, None


def as_bot(duel, decide):
    """Return a peer's policy as a bot, which is asked in every step."""

    def act(obs, memory):
        if memory[0] % REPEAT == 0:
            pressed = decide(duel.encoded(duel.flatten(obs)))
            memory[1] = sum(1 << at for at in range(duel.buttons) if pressed[at])
        memory[0] += 1
        return [bool(int(memory[1]) >> at & 1) for at in range(duel.buttons)]

    return act
