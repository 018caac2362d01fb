"""Measure how well some players are told apart, and how good they are, on fresh starts against a champion.

A match is reduced to the plain averages of a player's observations and controls, whatever `roster` took for traits.

python experiments/cast.py runs/six@0 runs/six
python experiments/cast.py runs/champion runs/seed-1 runs/seed-2 runs/seed-3 --game examples/tanks.py
"""

import argparse

import numpy as np

import evo
from evo.engine.arena import Arena
from evo.players.bots import built_in_bots
from evo.reporting.cast.members import recognised
from evo.rng import Rng
from evo.training.demonstrations import watch
from evo.viewer.rivals import members_of
from sims.catalog import load_game
from sims.controls import THRESHOLD, Kind


def averages(game, decisions) -> np.ndarray:
    """Return each match's mean observations, and then controls. Shape (seats, matches, averages)."""
    controls = decisions.outputs  # A choice has a share for each member.
    if all(head.kind is Kind.BUTTON for head in game.encoding.heads):
        controls = decisions.controls > THRESHOLD  # as pressed, where the outputs are mirrored
    values = np.column_stack([decisions.observations, controls])
    means = np.array([values[decisions.match == match].mean(axis=0) for match in range(decisions.matches)])
    return np.stack([means[0::2], means[1::2]]) if game.seats_differ else means[None]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("champion", nargs="?", default="master")
    parser.add_argument("players", nargs="*", default=["cast"], help="a roster stands for its members")
    parser.add_argument("--game", default="pushoff")
    parser.add_argument("--matches", type=int, default=200, help="of each player")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--quick", action="store_true", help="only show that it runs")
    arguments = parser.parse_args()
    game, names = load_game(arguments.game), [name for given in arguments.players for name in members_of(given)]
    names, pairs, workers = (names[:2], 2, 1) if arguments.quick else (names, arguments.matches // 2, arguments.workers)
    champion, *players = (evo.load(name, game=game).player for name in (arguments.champion, *names))
    bots, rng = built_in_bots(game), Rng(7)
    with Arena(game, workers) as arena:
        found = np.array([averages(game, watch(arena, player, champion, rng.seeds(pairs))) for player in players])
        scores = arena.play([*players, champion], [champion, *bots.values()], rng.seeds(2 * pairs)).mean_scores
    seen = found[..., : max(map(len, game.observations))]
    print(
        f"One match tells them apart {recognised(found):.0%} of the time, and {recognised(seen):.0%} without controls."
    )
    print("champion", *bots)
    for name, row in zip([*names, arguments.champion], scores, strict=True):
        print(*(f"{score:.2f}" for score in row), name)
