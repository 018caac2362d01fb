"""Check a player against Pascal Pons's Connect Four benchmark sets, and time it.

    python experiments/connect4_solver.py Test_L3_R1 Test_L2_R1 Test_L1_R1 [--player mcts:sims=200,prior=RUN] [--quick]

The sets are in data/ of github.com/gamesolver/gamesolver.github.io. A line is the columns played and a score: 0 for
a draw, and otherwise 22 minus the winner's stones at the end, negative if the side to move loses. Alpha-beta must find
that score. Another player must make a move that keeps the result, as alpha-beta then finds.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from quick import parsed

import evo
from sims import PLAYING, BoardMatch, load_game

GAME = load_game("connect4")
RESULTS = ("loss", "draw", "win")


def solved(positions, scores):
    analyses, right = evo.analyze("alphabeta", positions, game=GAME), 0
    for analysis, score in zip(analyses, scores, strict=True):
        stones = (len(analysis.moves) + (analysis.plies or 0) + 1) // 2
        right += score == {"win": 22 - stones, "draw": 0, "loss": stones - 22}.get(analysis.result)
    return f"{right} of {len(scores)} right, {sum(each.nodes for each in analyses):,} nodes for the best moves"


def kept(player, positions, scores):
    """In a lost position every move keeps the result."""
    lines = [analysis.moves + analysis.best for analysis in evo.analyze(player, positions, game=GAME)]
    at_stake = {
        line: RESULTS[1 - np.sign(score)]
        for line, score in zip(lines, scores, strict=True)
        if score >= 0 and BoardMatch.after(GAME, line).outcome == PLAYING
    }
    replies = evo.analyze("alphabeta", list(at_stake), game=GAME) if at_stake else []
    slips = sum(reply.result != at_stake[reply.moves] for reply in replies)
    return f"keeps the result in {len(scores) - slips} of {len(scores)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="*", type=Path)
    parser.add_argument("--player")
    options = parsed(parser)
    if options.quick:  # The first player wins at once, with its fourth stone.
        print(solved(["121212"], [18]), kept("mcts:sims=10", ["121212"], [18]), sep="\n")
    for path in options.sets:
        positions, scores = zip(*(line.split() for line in path.read_text().splitlines()), strict=True)
        cases, began = (list(positions), list(map(int, scores))), time.perf_counter()
        verdict = kept(options.player, *cases) if options.player else solved(*cases)
        print(f"{path.name}: {verdict}, {time.perf_counter() - began:.1f} s")


if __name__ == "__main__":
    main()
