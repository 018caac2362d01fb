"""Games small enough to solve, and how a player measures up to the answers."""

import functools
from typing import NamedTuple

from evo.engine.movers import Mover
from evo.players import Player
from evo.players.matchbox import Matchbox
from sims.board import BoardGame, endless, no_move
from sims.board_states import State
from sims.boardmatch import BoardMatch, blamed
from sims.errors import UserError
from sims.game import PLAYING, score_of

MAX_POSITIONS = 30_000

Line = tuple[int, ...]  # moves from the initial position


class _Key(NamedTuple):
    words: tuple[int, ...]
    seat: int


class SolvedPosition(NamedTuple):
    line: Line  # one way to get there
    scores: dict[int, float]  # what each legal move leads to with best play: 1, 0.5 or 0 for the side that makes it


class BestMoves(NamedTuple):
    """How often a player keeps the result of best play, over every unfinished position."""

    positions: int
    right: int
    by_chance: float  # the share that random moves would get

    @property
    def share(self) -> float:
        return self.right / self.positions


@functools.lru_cache(maxsize=4)
def solution(game: BoardGame) -> list[SolvedPosition] | None:
    """Return every unfinished position, latest first; or None if there are too many, or there may be chance."""
    if game.observe:
        return None
    levels, moves = _enumerate(game)
    if len(moves) > MAX_POSITIONS:
        return None
    positions: dict[_Key, SolvedPosition] = {}
    for key, line in (item for level in reversed(levels) for item in level.items()):
        scores = {}
        for move, after in moves[key].items():
            if isinstance(after, float):
                scores[move] = after
            else:
                best = max(positions[after].scores.values())
                scores[move] = best if after.seat == key.seat else 1 - best
        positions[key] = SolvedPosition(line, scores)
    return list(positions.values())


def _enumerate(game: BoardGame) -> tuple[list[dict[_Key, Line]], dict[_Key, dict[int, _Key | float]]]:
    """Return the positions after 0, 1, 2, ... moves, and what each move leads to: another, or the mover's score."""
    start = BoardMatch(game)
    first = _Key(game.words(start.state), start.seat)
    levels: list[dict[_Key, Line]] = [{first: ()}]
    moves: dict[_Key, dict[int, _Key | float]] = {first: {}}
    states: dict[_Key, State] = {first: start.state}
    while level := levels[-1]:
        if len(levels) > game.longest:
            raise endless(game)
        levels.append({})
        for key, line in level.items():
            with blamed(game, None):
                for move in game.legal_moves(state := states[key]):
                    after = game.after(state, move)
                    if (outcome := game.outcome_of(after)) != PLAYING:
                        moves[key][move] = score_of(outcome, key.seat)
                        continue
                    moves[key][move] = reached = _Key(game.words(after), game.seat_of(after, len(line) + 1))
                    levels[-1].setdefault(reached, (*line, move))
                    moves.setdefault(reached, {})
                    states.setdefault(reached, after)
            if not moves[key]:
                raise no_move(game, state)
            if len(moves) > MAX_POSITIONS:
                return levels, moves
    return levels, moves


def best_move_share(player: Player, game: BoardGame) -> BestMoves | None:
    """Ask the player once about each position, or return None if the game is too big."""
    if (positions := solution(game)) is None:
        return None
    mover, right, by_chance = Mover(player, game), 0, 0.0
    for number, (line, scores) in enumerate(positions):
        match, best = BoardMatch.after(game, line), max(scores.values())
        match.seed, match.opening = number, match.ply
        right += scores.get(mover.choose(match), 0.0) == best
        by_chance += list(scores.values()).count(best) / len(scores) / len(positions)
    return BestMoves(len(positions), right, by_chance)


def worst_score(player: Player, game: BoardGame, seat: int) -> float:
    """Return what a player gets from the initial position against a best response. For small games.

    A matchbox is held to every move that it has a token for; any other player to the one that it picks.
    """
    if game.observe:
        raise UserError(f"{game.name} may have chance or secrets, so no single line is its worst.")
    mover = Mover(player, game)
    known: dict[_Key, float] = {}

    def worst_after(line: Line) -> float:
        match = BoardMatch.after(game, line)
        if match.outcome != PLAYING:
            return match.score(seat)
        if (key := _Key(game.words(match.state), match.seat)) not in known:
            moves = match.legal_moves()
            if match.seat == seat and isinstance(player, Matchbox):
                moves = [move for move, count in zip(moves, player.tokens(key.words, moves), strict=True) if count]
            elif match.seat == seat:
                moves = [mover.choose(match)]
            known[key] = min((worst_after((*line, move)) for move in moves), default=0.0)
        return known[key]

    return worst_after(())
