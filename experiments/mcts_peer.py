"""MCTS against OpenSpiel's C++ MCTS: simulations a second on Connect Four and Pig, then matches at equal settings.

    python experiments/mcts_peer.py [--matches 600] [--quick]

Both play one random playout a simulation and pass proven results up the tree. OpenSpiel scores from -1 to 1, twice
our range, so the same exploration is twice our `c`.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pyspiel
from quick import parsed

from evo.engine.movers import Mover
from evo.players.search import Mcts
from evo.search.searcher import Searcher
from evo.statistics import score_interval
from sims import PLAYING
from sims.boardmatch import BoardMatch
from sims.catalog import load_game

EXAMPLES = Path(__file__).parents[1] / "examples"
OURS, THEIRS = load_game("connect4"), pyspiel.load_game("connect_four")


def their_bot(simulations, seed=0):
    evaluator = pyspiel.RandomRolloutEvaluator(1, seed)
    return pyspiel.MCTSBot(THEIRS, evaluator, 2 * Mcts.c, simulations, 1000, True, seed, False)


def their_state(match):
    state = THEIRS.new_initial_state()
    for move in match.moves:
        state.apply_action(move)
    return state


def speeds(simulations, total):
    """In CPU time, taking turns on the same positions, and counting only the simulations that were run."""
    searcher, bot = Searcher(Mcts(simulations), OURS), their_bot(simulations)
    counts, seconds = np.zeros((2, 2))
    for seed in range(total // simulations):
        match = BoardMatch(OURS, seed)
        state, began = their_state(match), time.process_time()
        searcher.choose(match)
        between = time.process_time()
        root = bot.mcts_search(state)
        seconds += between - began, time.process_time() - between
        counts += searcher.workspace.nodes, root.explore_count
    return counts / seconds


def general_speeds(name, theirs):
    """The same for the search that is compiled with a game in ordinary Python, from the first position."""
    game, peer = load_game(EXAMPLES / f"{name}.py"), pyspiel.load_game(theirs)
    mover, evaluator = Mover(Mcts(10_000), game), pyspiel.RandomRolloutEvaluator(1, 0)
    bot = pyspiel.MCTSBot(peer, evaluator, 2 * Mcts.c, 10_000, 1000, False, 0, False)
    mover.choose(BoardMatch(game))  # This compiles it.
    began = time.process_time()
    mover.choose(BoardMatch(game))
    between = time.process_time()
    bot.step(peer.new_initial_state())
    return 10_000 / (between - began), 10_000 / (time.process_time() - between)


def score(seed, seat, searcher):
    match, bot = BoardMatch(OURS, seed), their_bot(searcher.player.simulations, seed)
    while match.outcome == PLAYING:
        match.play(searcher.choose(match) if match.seat == seat else bot.step(their_state(match)))
    return match.score(seat)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--matches", type=int, default=600)
    parser.add_argument("--simulations", type=int, nargs="+", default=[1000, 10_000, 100_000], help="of a move")
    options = parsed(parser, matches=4, simulations=[1000])
    for simulations in options.simulations:
        ours, theirs = speeds(simulations, 2 * max(options.simulations))
        print(f"{simulations:>7} a move: {ours:,.0f} simulations/s against {theirs:,.0f}, {ours / theirs:.1f} times")
    print("Pig: {:,.0f} simulations/s against {:,.0f}".format(*general_speeds("pig", "pig(winscore=100)")))
    searcher = Searcher(Mcts(1000), OURS)
    seeds = range(options.matches // 2)
    pairs = np.array([(score(seed, 0, searcher) + score(seed, 1, searcher)) / 2 for seed in seeds])
    if len(pairs):
        print(f"score at 1000 simulations: {pairs.mean():.3f}", "({:.3f} to {:.3f})".format(*score_interval(pairs)))


if __name__ == "__main__":
    main()
