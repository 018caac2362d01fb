"""A real-time match that runs the game's functions as their author wrote them."""

from collections.abc import Sequence

from sims.draws import seed_global_random
from sims.game import PLAYING, RealTimeGame


def opening(game: RealTimeGame, seed: int) -> tuple[str, int]:
    """Return the function that begins a match, and its seed. `~seed`, which is negative, asks for practice."""
    return ("start", seed) if seed >= 0 else ("practice" if game.practice else "start", ~seed)


class PythonMatch:
    """`random` and `numpy.random` are seeded before every step, so that matches can take turns in one process."""

    def __init__(self, game: RealTimeGame, seed: int):
        self.game, self.seed, self.steps, self.outcome = game, seed, 0, PLAYING
        role, seed = opening(game, seed)
        seed_global_random(seed, 2)
        self.state = getattr(game, role)(game.rules, seed)

    def observe(self, seat: int) -> tuple[float, ...]:
        """Return the numbers that a seat sees."""
        return self.game.observations[seat].flatten(self.game.observe(self.game.rules, self.state, seat))

    def step(self, first: Sequence[float], second: Sequence[float]) -> None:
        """Play one step with each seat's controls, given as numbers."""
        game = self.game
        self.steps += 1
        seed_global_random(self.seed * 1_000_003 + self.steps, 3)
        self.state = game.step(game.rules, self.state, game.controls[0].build(first), game.controls[1].build(second))
        self.outcome = game.outcome(game.rules, self.state)
