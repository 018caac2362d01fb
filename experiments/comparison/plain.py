"""The game as the peers play it: its own functions in CPython, with none of evoduel's checks.

An action is held for 4 steps, and only the state after them is observed. Enums are fed one-hot.
"""

import random

import numpy as np

from sims import DRAW, load_game

REPEAT = 4
DRAW_REWARD = -0.5  # Self-play would settle for draws if they cost nothing.


class Duel:
    def __init__(self, file):
        self.game = game = load_game(file)
        self._flatten, inputs = game.observations[0].flatten, game.encoding.inputs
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
        return self.encoded([self._flatten(observe(rules, state, seat)) for state in states for seat in (0, 1)])

    def step(self, state, first, second):
        """Return the next state, and the seats' rewards if the match is over."""
        game, pressed = self.game, (self.game.buttons(*first), self.game.buttons(*second))
        for _ in range(REPEAT):
            state = game.step(game.rules, state, *pressed)
            if outcome := game.outcome(game.rules, state):
                return state, (DRAW_REWARD,) * 2 if outcome == DRAW else (3 - 2 * outcome, 2 * outcome - 3)
        return state, None


class Held:
    """A peer's policy as a player, which is asked in every step."""

    def __init__(self, duel, decide):
        self._duel, self._decide = duel, decide

    def reset(self, seed, seat):
        self._steps, self._rng = 0, np.random.default_rng([seed, seat])

    def __call__(self, seen):
        if self._steps % REPEAT == 0:
            self._pressed = self._decide(self._duel.encoded(seen), self._rng)
        self._steps += 1
        return self._pressed
