"""Asking a player about positions of a board game."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from evo.engine.movers import Mover
from evo.evaluation.positions import Analysis, analyze_box, analyze_position
from evo.evaluation.solved import solution
from evo.loading.named import NamedPlayer
from evo.loading.players import PlayerLike, Rules, load_players, single
from evo.players.matchbox import Matchbox
from evo.players.search import Mcts
from evo.progress import Progress, short_count
from evo.rng import Rng
from evo.store.games import GameLike
from sims.board import BoardGame
from sims.board_states import state_from
from sims.boardmatch import BoardMatch
from sims.errors import UserError
from sims.game import PLAYING
from sims.userfiles import read_text

Positions = str | Iterable[str] | os.PathLike[str] | None

INITIAL_POSITION = ("", "-", "start")
MAX_TREE_LEVELS = 6
# For valuing a move that is not the best: shared among the positions, but enough for any in a small game.
SPARE_NODES, LEAST_SPARE_NODES = 3_000_000, 10_000


def analyze(
    player: PlayerLike,
    positions: Positions = None,
    *,
    game: GameLike = None,
    rules: Rules = None,
    seed: int = 0,
    tree: int | None = None,
    boxes: bool = False,
    engine: str | None = None,
) -> list[Analysis]:
    """Return the player's move in each position, and what it thinks of every legal move there.

    A position is the moves from the start, such as "4453"; a Path is a file with one a line. The default is the
    initial position. `tree` keeps that many levels of an MCTS player's tree. `boxes` lists a matchbox player's boxes.
    The seed decides a game's dice and cards, and a player's own draws.
    """
    chosen, (named,) = load_players([single(player)], game, rules, engine=engine)
    if not isinstance(chosen, BoardGame):
        raise UserError(f"analyze is for board games, and {chosen.name} is not one. Name one, as in --game connect4.")
    if tree is not None and not isinstance(named.player, Mcts):
        raise UserError(f"Only mcts has a tree to draw, and the player is '{named.name}'.")
    if tree is not None and not 1 <= tree <= MAX_TREE_LEVELS:
        raise UserError(f"tree must be from 1 to {MAX_TREE_LEVELS} levels, not {tree}.")
    if boxes:
        if positions is not None:
            raise UserError("Give either positions or --boxes, which shows every box.")
        return _boxes(named, chosen)
    match_seed = int(Rng(seed, "analysis").seeds(1)[0])
    matches = [(typed, _position(chosen, typed, place, match_seed)) for typed, place in _listed(positions)]
    mover, analyses = Mover(named.player, chosen), list[Analysis]()
    spare = max(LEAST_SPARE_NODES, SPARE_NODES // max(1, len(matches)))
    with Progress("Analysing") as progress:

        def show() -> None:
            searched = f", {short_count(mover.searcher.workspace.nodes)} searched" if mover.searcher else ""
            progress.update(len(analyses) / len(matches), f"position {len(analyses) + 1} of {len(matches)}{searched}")

        for typed, match in matches:
            show()
            match.seed, match.opening = match_seed, match.ply
            analyses.append(replace(analyze_position(mover, match, show, tree or 1, spare), moves=typed))
    return analyses


def _listed(positions: Positions) -> list[tuple[str, str]]:
    """Return each position, and how a message names it."""
    if not isinstance(positions, os.PathLike):
        typed = [""] if positions is None else [positions] if isinstance(positions, str) else map(str, positions)
        return [(moves, f"Position '{moves:.80}'") for moves in typed]
    lines = (line.partition("#")[0].split() for line in read_text(Path(positions), "list of positions").split("\n"))
    listed = [(words[0], f"'{positions}', line {number}") for number, words in enumerate(lines, 1) if words]
    if not listed:
        raise UserError(f"'{positions}' has no positions. Write one a line, and 'start' for the initial position.")
    return listed


def _position(game: BoardGame, typed: str, place: str, seed: int) -> BoardMatch:
    try:
        match = BoardMatch.after(game, "" if typed.lower() in INITIAL_POSITION else typed, seed)
    except UserError as error:
        hint = " To read a file, give it with --positions." if "." in typed else ""
        hint = hint or " --seed chooses the dice and cards." * bool(game.observe)
        raise UserError(f"{place}: {error}{hint}") from None
    if match.outcome != PLAYING:
        raise UserError(f"{place}: the game is already over, so there is no move to choose.")
    return match


def _boxes(named: NamedPlayer, game: BoardGame) -> list[Analysis]:
    if not isinstance(player := named.player, Matchbox):
        raise UserError(f"Only a matchbox player has boxes, and '{named.name}' is not one.")
    player.check(game)
    if game.state_compiles:
        return [analyze_box(player, game, state_from(game.initial_state, iter(words))) for words in player.boxes]
    # These boxes are labelled with digests, so their positions have to be found again.
    if (positions := solution(game)) is None:
        reason = "may have dice, so its boxes cannot be listed" if game.observe else "has too many positions to list"
        raise UserError(f"{game.name} {reason}. Leave out --boxes, and give the positions that you want.")
    states = {game.words(state): state for state in (BoardMatch.after(game, each.line).state for each in positions)}
    return [analyze_box(player, game, states[words]) for words in player.boxes if words in states]
