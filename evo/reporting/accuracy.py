"""A run against the answers, in a board game that is small enough to solve."""

from collections.abc import Callable, Sequence

import numpy as np

from evo.evaluation.solved import best_move_share, solution, worst_score
from evo.players import Player
from evo.reporting.measures import Accuracy
from sims.board import BoardGame


def measure_accuracy(game: BoardGame, versions: Sequence[Player], done: Callable[[float], None]) -> Accuracy | None:
    answers = []
    for index, player in enumerate(versions):
        done(index / len(versions))
        if (answer := best_move_share(player, game)) is None:
            return None
        answers.append(answer)
    first_gets = next(max(position.scores.values()) for position in solution(game) or () if not position.line)
    assured = worst_score(versions[-1], game, 0), worst_score(versions[-1], game, 1)
    possible, champion = (first_gets, 1 - first_gets), answers[-1]
    flawless = assured == possible and (champion.share == 1 or game.rules.opening == 0)
    shares = np.array([answer.share for answer in answers])
    return Accuracy(champion.positions, shares, champion.by_chance, assured, possible, flawless)
