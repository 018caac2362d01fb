"""What stands in for the picture of a game of turns that has none, and for the Spots that a picture lacks."""

import itertools
import math
from collections.abc import Collection, Sequence

from evo.viewer.playlists import AnyTimeline
from evo.viewer.state_fields import state_fields
from sims.shapes import GROUND, Box, Picture, Shape, Spot, Text

_ROWS = 16
_MOST_NUMBERS = 4 * _ROWS


def plain_picture(timeline: AnyTimeline, step: int) -> Picture:
    """Return the position's text, or its numbers."""
    has_text = timeline.has_secrets or getattr(timeline.game, "text", None)
    return _letters(timeline.text(step)) if has_text else _numbers(timeline.states[step])


def unclickable(legal: Collection[str], picture: Picture) -> list[str]:
    """Return the moves that no clicks on the picture's Spots play. A move is played as soon as its name is whole."""
    texts = {shape.text for shape in picture.shapes if isinstance(shape, Spot) and shape.text}
    beginnings = {name[:length] for name in legal for length in range(1, len(name))}.difference(legal)
    typed, pending = set[str](), [""]
    for begun in pending:
        new = {begun + text for text in texts} - typed
        typed |= new
        pending += new & beginnings
    return [name for name in legal if name not in typed]


def with_buttons(picture: Picture, moves: Sequence[str], places: int) -> Picture:
    """Return the picture above a button for each of these moves, with room for that many."""
    across = max(8, math.isqrt(4 * places))
    size, shapes = (picture.right - picture.left) / across, list(picture.shapes)
    for index, name in enumerate(moves):
        x, y = picture.left + size * (index % across + 0.5), picture.bottom - size * (index // across + 0.5)
        label = Text(x, y, name, size * min(0.4, 1.1 / len(name)))
        shapes += [Box(x, y, 0.9 * size, 0.9 * size, GROUND + "50", 0.1 * size), label, Spot(x, y, size, size, name)]
    return picture._replace(bottom=picture.bottom - size * (math.ceil(places / across) + 0.3), shapes=shapes)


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
