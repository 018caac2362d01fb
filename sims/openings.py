"""The random moves with which a board match begins, so that two players who never vary still play different games."""

from collections.abc import Callable

from sims.contract import PLAYING, Rules, State
from sims.draws import NOISE_STEPS, chance

OPENING_OVER = -1

Opener = Callable[[Rules, State, int, int], int]


def opener(
    moves: int, legal: Callable[[Rules, State, int], bool], play: Callable[[Rules, State, int], State],
    outcome: Callable[[Rules, State], int],
) -> Opener:  # fmt: skip
    """Return `(rules, state, seed, ply)` -> the next move, or OPENING_OVER. `play` must not change its state."""

    def goes_on(rules: Rules, state: State, move: int) -> bool:
        return legal(rules, state, move) and outcome(rules, play(rules, state, move)) == PLAYING

    def opening_move(rules: Rules, state: State, seed: int, ply: int) -> int:
        # The length is the larger of two draws: there are few short openings, so they should come up less often.
        lengths = rules.opening + 1
        if ply >= rules.opening or (ply >= _below(seed, 0, lengths) and ply >= _below(seed, 1, lengths)):
            return OPENING_OVER
        count = 0
        for move in range(moves):
            count += 1 if goes_on(rules, state, move) else 0
        skip = _below(seed, 2 + ply, count)
        for move in range(moves):
            if goes_on(rules, state, move):
                if skip == 0:
                    return move
                skip -= 1
        return OPENING_OVER

    return opening_move


def no_opening(rules: Rules, state: State, seed: int, ply: int) -> int:
    return OPENING_OVER


def _below(seed: int, draw: int, limit: int) -> int:
    return int(chance(seed, draw) * NOISE_STEPS) * limit // NOISE_STEPS
