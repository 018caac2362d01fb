"""Check alpha-beta against Pascal Pons's Connect Four benchmark sets, and time it.

    python experiments/connect4_solver.py Test_L3_R1 Test_L2_R1 Test_L1_R1

The sets are in data/ of github.com/gamesolver/gamesolver.github.io. A line is the columns played and a score: 0 for
a draw, and otherwise 22 minus the winner's stones at the end, negative if the side to move loses.
"""

import sys
import time
from pathlib import Path

import evo

for path in map(Path, sys.argv[1:]):
    scores = [int(line.split()[1]) for line in path.read_text().splitlines()]
    began = time.perf_counter()
    analyses = evo.analyze("alphabeta", path, game="connect4")
    seconds, right = time.perf_counter() - began, 0
    for analysis, score in zip(analyses, scores, strict=True):
        stones = (len(analysis.moves) + (analysis.plies or 0) + 1) // 2
        right += score == {"win": 22 - stones, "draw": 0, "loss": stones - 22}.get(analysis.result)
    nodes = sum(analysis.nodes for analysis in analyses)
    print(f"{path.name}: {right} of {len(scores)} right, {nodes:,} nodes for the best moves, {seconds:.1f} s")
