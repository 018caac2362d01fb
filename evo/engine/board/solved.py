"""Games small enough to solve, and how a player measures up to the answers."""

import functools
from typing import NamedTuple

from evo.engine.board.searcher import Searcher
from evo.players import Player
from evo.players.matchbox import Matchbox
from sims.board import BoardGame, State
from sims.boardmatch import BoardMatch, endless, score_of
from sims.game import PLAYING

MAX_POSITIONS = 30_000


class Position(NamedTuple):
    line: tuple[int, ...]  # one way to get there
    scores: dict[int, float]  # what each legal move leads to with best play: 1, 0.5 or 0 for the side that makes it


class BestMoves(NamedTuple):
    """How often a player keeps the result of best play, over every unfinished position."""

    positions: int
    right: int
    by_ply: list[tuple[int, int]]  # positions and right answers, after 0, 1, 2, ... moves
    by_chance: float  # the share that random moves would get

    @property
    def share(self) -> float:
        return self.right / self.positions


@functools.lru_cache(maxsize=4)
def solution(game: BoardGame) -> list[Position] | None:
    """Return every unfinished position, latest first; or None if there are more than MAX_POSITIONS."""
    rules = game.rules
    levels: list[dict[State, tuple[int, ...]]] = [{game.start(rules): ()}]
    moves: dict[State, dict[int, State]] = {}
    while level := levels[-1]:
        if len(levels) > game.longest:
            raise endless(game)
        following: dict[State, tuple[int, ...]] = {}
        for state, line in level.items():
            moves[state] = {move: game.play(rules, state, move) for move in game.legal_moves(state)}
            for move, after in moves[state].items():
                if after not in following and game.outcome(rules, after) == PLAYING:
                    following[after] = (*line, move)
            if len(moves) + len(following) > MAX_POSITIONS:
                return None
        levels.append(following)
    positions: dict[tuple[State, int], Position] = {}
    for ply in reversed(range(len(levels))):
        for state, line in levels[ply].items():
            scores = {}
            for move, after in moves[state].items():
                reply = positions.get((after, 1 - ply % 2))
                scores[move] = (
                    1 - max(reply.scores.values()) if reply else score_of(game.outcome(rules, after), ply % 2)
                )
            positions[state, ply % 2] = Position(line, scores)
    return list(positions.values())


def best_move_share(player: Player, game: BoardGame) -> BestMoves | None:
    """Ask the player once about each position, or return None if the game is too big."""
    if (positions := solution(game)) is None:
        return None
    searcher, by_chance = Searcher(player, game), 0.0
    counts = [[0, 0] for _ in range(1 + max(len(position.line) for position in positions))]
    for number, (line, scores) in enumerate(positions):
        match, best = BoardMatch.after(game, line), max(scores.values())
        match.seed, match.opening = number, match.ply
        counts[len(line)][0] += 1
        counts[len(line)][1] += scores.get(searcher.choose(match), 0.0) == best
        by_chance += list(scores.values()).count(best) / len(scores) / len(positions)
    return BestMoves(len(positions), sum(right for _, right in counts), [(a, b) for a, b in counts], by_chance)


def worst_score(player: Player, game: BoardGame, seat: int) -> float:
    """Return what a player gets from the initial position against a best response. For small games.

    A matchbox is held to every move that it has a token for; any other player to the one that it picks.
    """
    searcher = Searcher(player, game)
    known: dict[tuple[State, int], float] = {}

    def worst_after(line: tuple[int, ...]) -> float:
        match = BoardMatch.after(game, line)
        if match.outcome != PLAYING:
            return match.score(seat)
        if (match.state, match.seat) not in known:
            moves = match.legal_moves()
            if match.seat == seat and isinstance(player, Matchbox):
                moves = [move for move, count in zip(moves, player.tokens(match.state, moves), strict=True) if count]
            elif match.seat == seat:
                moves = [searcher.choose(match)]
            known[match.state, match.seat] = min((worst_after((*line, move)) for move in moves), default=0.0)
        return known[match.state, match.seat]

    return worst_after(())
