"""Measure a player's ten levels on fresh starts, in a tournament among themselves and the game's bots.

python experiments/levels.py master
python experiments/levels.py runs/tavern --game examples/tavern.py --matches 4000
"""

import argparse
from itertools import pairwise

import evo
from evo.loading.difficulty import Handicaps
from evo.players.bots import built_in_bots
from sims import RealTimeGame
from sims.catalog import load_game


def changes_a_second(player, opponent) -> float:
    changes = steps = 0
    for match in range(8):
        duel = evo.duel(player, opponent, seed=1, match=match)
        controls = [moment.buttons[match % 2] for moment in duel.trace()]
        changes, steps = changes + sum(before != after for before, after in pairwise(controls)), steps + len(controls)
    return changes / steps * duel.game.steps_per_second


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("player")
    parser.add_argument("--game", default="pushoff")
    parser.add_argument("--matches", type=int, default=200, help="in each pairing")
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    game = load_game(arguments.game)
    levels = [evo.load(f"{arguments.player}:level={level}", game=game) for level in range(1, 11)]
    bots = list(built_in_bots(game))
    result = evo.tournament(levels + bots, game=game, matches=arguments.matches, seed=7, workers=arguments.workers)
    scores, elo = result.scores, [standing.elo for standing in result.players]
    print("level   Elo  below", *bots, "changes/s")
    for at, level in enumerate(levels):
        changes = f"{changes_a_second(level, level):.1f}" if isinstance(game, RealTimeGame) else ""
        against = (f"{score:.2f}" for score in (scores[at, max(at - 1, 0)], *scores[at, len(levels) :]))
        print(f"{at + 1:5} {elo[at] - elo[0]:5.0f} ", *against, changes, Handicaps.of(level.player))
