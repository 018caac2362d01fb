"""How close to perfect play does training get in Pig?

    python experiments/pig.py [--seeds 1 2 3] [--minutes 2 | --steps 1e7] [--set KEY=VALUE ...] [--quick]

The score is the exact chance of beating perfect play, averaged over the seats, so 0.5 is the most. Perfect play comes
from value iteration, and wins 53.06 % of its games against itself from the first seat.
"""

from pathlib import Path

import numpy as np
from board_learning import QUICK, parser_for, trained
from board_policy import chances
from quick import parsed

from sims import load_game

PIG = Path(__file__).parents[1] / "examples" / "pig.py"
GOAL = 100
MINE, THEIRS, TOTAL = np.indices((GOAL, GOAL, GOAL))


def turn(replies, rolls=None):
    """Return the mover's chance of winning at the start of a turn, and its chance of rolling in each position.

    `replies[a, b]` is the same for the other player, with a points against b. Without `rolls` the mover plays its best.
    """
    wins, best, mine = np.ones((GOAL + 6, GOAL, GOAL)), np.ones((GOAL, GOAL, GOAL)), np.arange(GOAL)
    for total in reversed(range(GOAL)):
        roll = (1 - replies.T + wins[total + 2 : total + 7].sum(axis=0)) / 6
        hold = 1 - replies.T[np.minimum(mine + total, GOAL - 1)]
        if total:
            best[:, :, total] = roll >= hold if rolls is None else rolls[:, :, total]
        share = best[:, :, total]
        wins[total] = np.where(mine[:, None] + total >= GOAL, 1, share * roll + (1 - share) * hold)
    return wins[0], best


def perfect_play(tolerance):
    wins = np.zeros((GOAL, GOAL))
    while True:
        before, (wins, rolls) = wins, turn(wins)
        if np.abs(wins - before).max() < tolerance:
            return wins[0, 0], rolls


def score(rolls, opponent, tolerance):
    """Return the chance of winning, averaged over the seats."""
    mine = np.zeros((GOAL, GOAL))
    while True:
        theirs = turn(mine, opponent)[0]
        before, mine = mine, turn(theirs, rolls)[0]
        if np.abs(mine - before).max() < tolerance:
            return (mine[0, 0] + 1 - theirs[0, 0]) / 2


def rolls_of(network, game):
    seen = np.stack([MINE, THEIRS, TOTAL], axis=-1).reshape(-1, 3)
    return chances(network, game, seen, True)[:, 0].reshape(MINE.shape)


def main():
    options, game = parsed(parser_for(__doc__, ["pig"]), **QUICK), load_game(PIG)
    tolerance = 1 if options.quick else 1e-7
    first_seat, perfect = perfect_play(tolerance)
    holding = score(TOTAL < 20, perfect, tolerance)
    print(f"perfect play from the first seat: {first_seat:.4f}; holding at 20: {holding:.4f}")
    for run, label in trained(PIG, options):
        print(f"pig, {label}: {score(rolls_of(run.version().player, game), perfect, tolerance):.4f}", flush=True)


if __name__ == "__main__":
    main()
