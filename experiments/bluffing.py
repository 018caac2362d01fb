"""How far from an equilibrium does training end in Kuhn and Leduc poker?

    python experiments/bluffing.py [kuhn] [--seeds 1 2 3] [--minutes 1 | --steps 1e7] [--set KEY=VALUE ...] [--quick]

Exploitability is what a best response wins in a hand, in chips, averaged over the seats. It is exact: the whole tree is
walked for every deal. For uniform play it gives 0.458 and 2.374, as OpenSpiel does.
"""

import collections
import functools
import itertools
from pathlib import Path

import numpy as np
from board_learning import QUICK, parser_for, trained
from board_policy import chances
from quick import parsed

from sims import PLAYING, load_game

POKER = Path(__file__).parents[1] / "examples" / "poker.py"
RULES = {"kuhn": {"kuhn": True}, "leduc": {}}


def best_response(game, policy, seat, weighted):
    """Return what `seat` wins from states that it cannot tell apart, each weighted by the chance of getting there."""
    first = weighted[0][0]  # The betting is public, so all agree on whose turn it is and on what is legal.
    if game.outcome_of(first) != PLAYING:
        return sum(weight * game.reward(game.rules, state, seat) for state, weight in weighted)
    mover, legal, values = game.seat_of(first, 0), tuple(game.legal_moves(first)), []
    for move in legal:
        groups = collections.defaultdict(list)
        for state, weight in weighted:
            share = 1.0 if mover == seat else policy(tuple(game.numbers_of(state, mover)), legal)[move]
            after = game.after(state, move)
            groups[tuple(game.numbers_of(after, seat))].append((after, weight * share))
        values.append(sum(best_response(game, policy, seat, group) for group in groups.values()))
    return max(values) if mover == seat else sum(values)


def exploitability(game, policy):
    """`policy(numbers, legal moves)` gives each move's chance."""
    deals = collections.Counter(cards[:3] for cards in itertools.permutations(game.start(game.rules).cards))
    total = 0.0
    for seat in (0, 1):
        hands = collections.defaultdict(list)
        for cards, count in deals.items():
            hands[cards[seat]].append((game.state(list(cards)), count / deals.total()))
        total += sum(best_response(game, policy, seat, hand) for hand in hands.values())
    return total / 2


def uniform(numbers, legal):
    return dict.fromkeys(legal, 1 / len(legal))


def policy_of(network, game):
    @functools.cache
    def policy(numbers, legal):
        return chances(network, game, np.array([numbers]), np.isin(range(game.moves), legal))[0]

    return policy


def main():
    options = parsed(parser_for(__doc__, RULES), games=["kuhn"], **QUICK)
    for name in options.games:
        game = load_game(POKER).with_rules(RULES[name])
        print(f"{name}, uniform play: {exploitability(game, uniform):.3f}")
        for run, label in trained(POKER, options, RULES[name]):
            print(f"{name}, {label}: {exploitability(game, policy_of(run.version().player, game)):.4f}", flush=True)


if __name__ == "__main__":
    main()
