"""Measure a player's ten levels on fresh starts, in a tournament among themselves and the game's bots.

python experiments/levels.py master
python experiments/levels.py runs/tavern --game examples/tavern.py --matches 4000
python experiments/levels.py master --difficulty 0.1 0.25 0.4     # how near `difficulty` comes, instead
"""

import argparse
from itertools import pairwise

import evo
from evo.loading.difficulty import Handicaps
from evo.players.bots import built_in_bots
from sims import RealTimeGame
from sims.catalog import load_game


def changes_a_second(player, game, matches: int) -> str:
    """Return how often it changes its controls against itself, which shows a twitch."""
    if not isinstance(game, RealTimeGame):
        return ""
    changes = steps = 0
    for match in range(matches):
        controls = [moment.buttons[match % 2] for moment in evo.duel(player, player, seed=1, match=match).trace()]
        changes, steps = changes + sum(before != after for before, after in pairwise(controls)), steps + len(controls)
    return f"{changes / steps * game.steps_per_second:.1f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("player", nargs="?", default="master")
    parser.add_argument("--game", default="pushoff")
    parser.add_argument("--difficulty", type=float, nargs="+")
    parser.add_argument("--matches", type=int, default=200, help="in each pairing")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--quick", action="store_true", help="only show that it runs")
    arguments = parser.parse_args()
    game, options = load_game(arguments.game), [f"level={level}" for level in range(1, 11)]
    matches, workers, traced = (2, 1, 1) if arguments.quick else (arguments.matches, arguments.workers, 8)
    if arguments.difficulty:
        options = [*(f"difficulty={target}" for target in arguments.difficulty), "level=10"]
    options = ["delay=9", "delay=0"] if arguments.quick else options
    players = [evo.load(f"{arguments.player}:{option}", game=game) for option in options]
    bots = list(built_in_bots(game))
    result = evo.tournament(players + bots, game=game, matches=matches, seed=7, workers=workers)
    scores, elo = result.scores, [standing.elo for standing in result.players]
    print(f"{'':16}  Elo below full", *bots, "changes/s")
    for at, (option, named) in enumerate(zip(options, players, strict=True)):
        against = (f"{score:.2f}" for score in (scores[at, max(at - 1, 0)], *scores[at, len(players) - 1 :]))
        changes = changes_a_second(named, game, traced)
        print(f"{option:16}{elo[at] - elo[0]:5.0f}", *against, changes, Handicaps.of(named.player))
