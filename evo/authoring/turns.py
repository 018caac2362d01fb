"""Telling from a board game's states that a player moves twice in a row, where the game has no `to_move`.

A suspect is a field with two values that changes back and forth, though not with every move. It names the side to
move if it is called so, or if changing it gives each win to the other side, or leaves no legal move the same.
"""

import contextlib
import functools
import itertools
import re
from collections.abc import Mapping, Sequence

from sims import fields
from sims.board import BoardGame
from sims.board_states import State, digest_of
from sims.boardmatch import BoardMatch
from sims.game import FIRST_WINS, SECOND_WINS

_TURN_NAME = re.compile(
    r"_?((current|cur|active|next|whose)_?)?(turn|mover|player|seat|side|who)(_(id|index))?|\w*to_?(move|play)", re.I
)


def hidden_turn(game: BoardGame, matches: Sequence[BoardMatch]) -> tuple[str, list[int]] | None:
    """Return the field that says whose turn it is, and moves after which it disagrees with alternation."""
    columns = {
        name: [[_fields_of(state).get(name) for state in match.states[:-1]] for match in matches]
        for name in _fields_of(game.initial_state)
    }
    # A field that alternates, or counts the moves, could be how the game knows whose turn it is.
    alternates = any(all(map(_alternates, column)) for column in columns.values())
    for name, column in columns.items():
        values = {digest_of(value): value for row in column for value in row}
        changes = [sum(digest_of(a) != digest_of(b) for a, b in itertools.pairwise(row)) for row in column]
        # A field that holds who moved last alternates from the first move on.
        if len(values) != 2 or max(changes) < 2 or all(_alternates(row[1:]) for row in column):
            continue
        if not (moves := _out_of_turn(matches, column)):
            continue
        if _TURN_NAME.fullmatch(str(name)) or (not alternates and _decides_who_moves(game, matches, name, values)):
            return str(name), moves
    return None


def _fields_of(state: State) -> Mapping[object, object]:
    if isinstance(state, Mapping):
        return state
    if fields.is_record(type(state)):
        return {name: getattr(state, name) for name in fields.annotations(type(state))}
    return dict(enumerate(state)) if isinstance(state, tuple | list) else getattr(state, "__dict__", {})


def _alternates(row: Sequence[object]) -> bool:
    marks = list(map(digest_of, row))
    counts = any(marks == [digest_of(first + ply) for ply in range(len(row))] for first in (0, 1))
    return counts or (len(set(marks)) <= 2 and all(a != b for a, b in itertools.pairwise(marks)))


def _out_of_turn(matches: Sequence[BoardMatch], column: Sequence[Sequence[object]]) -> list[int]:
    """Return the shortest line to a choice that the field gives to the other seat. A forced move may be a pass."""
    lines = [
        match.moves[:ply]
        for match, row in zip(matches, column, strict=True)
        for ply, value in enumerate(row)
        if (digest_of(value) != digest_of(row[0])) != ply % 2 and len(match.game.legal_moves(match.states[ply])) > 1
    ]
    return min(lines, key=len, default=[])


def _decides_who_moves(
    game: BoardGame, matches: Sequence[BoardMatch], name: object, values: Mapping[tuple[int, ...], object]
) -> bool:
    def flipped(state: State) -> State:
        (other,) = (value for mark, value in values.items() if mark != digest_of(_fields_of(state)[name]))
        return _with_field(game.copy_of(state), name, other)

    with contextlib.suppress(Exception):  # The game need not take a position that cannot occur.
        won = [match for match in matches if match.outcome in (FIRST_WINS, SECOND_WINS)]
        start = flipped(game.initial_state)
        ends = [(m.outcome, game.outcome_of(functools.reduce(game.after, m.moves, start))) for m in won]
        if ends and all({*pair} == {FIRST_WINS, SECOND_WINS} for pair in ends):
            return True
    with contextlib.suppress(Exception):
        moves = [({*game.legal_moves(s)}, {*game.legal_moves(flipped(s))}) for m in matches[:4] for s in m.states[:-1]]
        return any(theirs for _, theirs in moves) and not any(mine & theirs for mine, theirs in moves)
    return False


def _with_field(state: State, name: object, value: object) -> State:
    if fields.is_record(type(state)):
        return fields.replaced(state, {str(name): value})
    if isinstance(state, tuple):
        return tuple(value if at == name else part for at, part in enumerate(state))
    slots: State = state if isinstance(state, list | dict) else vars(state)
    slots[name] = value
    return state
