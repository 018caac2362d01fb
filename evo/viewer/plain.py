"""What stands in for the picture of a game of turns that has none."""

import itertools
import math

from evo.viewer.playlists import AnyTimeline
from evo.viewer.state_fields import state_fields
from sims.shapes import GROUND, Box, Picture, Shape, Spot, Text

_ROWS = 16
_MOST_NUMBERS = 4 * _ROWS
_MOST_BUTTONS = 32  # that room is kept for


def plain_picture(timeline: AnyTimeline, step: int) -> Picture:
    """Return the position's text, or its numbers, above a button for each move that a person may play now."""
    game = timeline.game
    has_text = timeline.has_secrets or getattr(game, "text", None)
    board = _letters(timeline.text(step)) if has_text else _numbers(timeline.states[step])
    legal = list(timeline.legal_moves()) if step == timeline.steps and timeline.needs_person else []
    places = max(len(legal), min(timeline.move_count, _MOST_BUTTONS)) if timeline.people else 0
    across = max(8, math.isqrt(4 * places))
    size, shapes = (board.right - board.left) / across, list(board.shapes)
    for index, name in enumerate(legal):
        x, y = board.left + size * (index % across + 0.5), board.bottom - size * (index // across + 0.5)
        label = Text(x, y, name, size * min(0.4, 1.1 / len(name)))
        shapes += [Box(x, y, 0.9 * size, 0.9 * size, GROUND + "50", 0.1 * size), label, Spot(x, y, size, size, name)]
    return board._replace(bottom=board.bottom - size * (math.ceil(places / across) + 0.3), shapes=shapes)


def _letters(text: str) -> Picture:
    """Return the text on a grid, as a terminal would show it."""
    lines = text.splitlines() or [""]
    shapes: list[Shape] = [
        Text(0.6 * column, -row, letter, 0.9)
        for row, line in enumerate(lines)
        for column, letter in enumerate(line)
        if not letter.isspace()
    ]
    return Picture(-2, -len(lines), 0.6 * max(map(len, lines)) + 1.4, 1, shapes)


def _numbers(state: object) -> Picture:
    fields = list(itertools.islice(state_fields(state, "state"), _MOST_NUMBERS))
    shapes: list[Shape] = []
    for index, (name, value) in enumerate(fields):
        column, row = divmod(index, _ROWS)
        label = Text(10 * column + 3, -row, name.removeprefix("state."), 0.6, GROUND)
        shapes += [label, Text(10 * column + 8, -row, str(value), 0.6)]
    return Picture(0, -max(min(len(fields), _ROWS), 6), 10 * -(-len(fields) // _ROWS) + 1, 1, shapes)
