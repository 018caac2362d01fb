"""What a game's `picture` is made of. The viewer draws these shapes, and knows nothing else about a game's looks.

    def picture(rules, state):
        return Picture(left=-5, bottom=-1, right=5, top=6, shapes=[Circle(state.x, state.y, 0.5, FIRST)])

`picture` is ordinary Python: it is never compiled, and has no effect on play. It may name two more parameters:
`before`, the state one step or move earlier (at the start, the state itself), and in a real-time game `buttons`,
the two players' buttons in the step from `before` to `state`.

Lengths are in the game's own units, y points up, and later shapes cover earlier ones. Between two steps, a shape
glides to the next one of the same kind and colour, so list them in the same order every time.
"""

from collections.abc import Sequence
from typing import NamedTuple

# A colour is "#rrggbb", or "#rrggbbaa" to let the background through.
FIRST, SECOND = "#38bdf8", "#fb923c"
SEAT = (FIRST, SECOND)  # the viewer shows names, scores and buttons in these too
INK, GROUND, SHADE = "#f1f5f9", "#64748b", "#0b1020"


class Circle(NamedTuple):
    """A shaded ball, or a ring if it has a `thickness`."""

    x: float
    y: float
    radius: float
    color: str = INK
    thickness: float = 0.0


class Box(NamedTuple):
    """A rectangle around its centre (x, y), with corners of radius `rounding`."""

    x: float
    y: float
    width: float
    height: float
    color: str = GROUND
    rounding: float = 0.0


class Line(NamedTuple):
    """A stroke with round ends."""

    x: float
    y: float
    to_x: float
    to_y: float
    thickness: float = 0.05
    color: str = INK


class Text(NamedTuple):
    """One line around its centre (x, y)."""

    x: float
    y: float
    text: str
    height: float = 0.4
    color: str = INK


class Name(NamedTuple):
    """The name of whoever plays in `seat`, just above (x, y)."""

    x: float
    y: float
    seat: int


class Bar(NamedTuple):
    """A gauge, `full` from 0 to 1, around its centre (x, y)."""

    x: float
    y: float
    width: float
    full: float
    color: str = INK


class Flame(NamedTuple):
    """A jet from (x, y) to (x + dx, y + dy), which leaves a fading trail. List it in every step that it burns."""

    x: float
    y: float
    dx: float
    dy: float
    color: str = "#fde047"


class Burst(NamedTuple):
    """Sparks that fly out to `radius` and fade over the next steps. List it once, in the step of the hit."""

    x: float
    y: float
    radius: float = 1.0
    color: str = INK


class Spot(NamedTuple):
    """In a board game, an unseen rectangle around (x, y). A click on it types `text`.

    A move is played as soon as the clicks spell its notation: a column takes one click, a from-and-to move two.
    """

    x: float
    y: float
    width: float
    height: float
    text: str


Shape = Circle | Box | Line | Text | Name | Bar | Flame | Burst | Spot


class Picture(NamedTuple):
    """Shapes, and the part of the world that must be in view. A window of another form shows more."""

    left: float
    bottom: float
    right: float
    top: float
    shapes: Sequence[Shape]
