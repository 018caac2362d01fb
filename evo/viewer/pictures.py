"""A timeline's pictures: asked of the game, checked, and blended between steps."""

import functools
import inspect
import math
import operator
import sys
from collections import defaultdict
from typing import TYPE_CHECKING, Any, TypeAlias, get_args, get_type_hints

from PIL import ImageColor

from evo.viewer.plain import plain_picture, unclickable, with_buttons
from evo.viewer.playlists import AnyTimeline
from evo.viewer.realtime import RealTimeTimeline
from sims.controls import Controls
from sims.errors import UserError, code_of, raised_in, suggestion
from sims.game import Game
from sims.shapes import Picture, Shape

if TYPE_CHECKING:
    from pygame import Surface

Part: TypeAlias = Any  # a shape, or a whole picture
_LONGEST_GLIDE = 0.25  # of the view, in one real-time step; further than that is a jump, as at a new serve
_MOST_BUTTONS = 32  # that a plain picture keeps room for from the start
_FIELD_TYPES = {kind: tuple(get_type_hints(kind).values()) for kind in get_args(Shape)}


@functools.lru_cache(maxsize=1024)
def rgba(color: str) -> tuple[int, int, int, int]:
    red, green, blue, *alpha = ImageColor.getrgb(color)
    return red, green, blue, alpha[0] if alpha else 255


class Drawn(Picture):
    """The picture of a game that draws itself. Its only shapes are buttons."""

    surface: "Surface"


class Pictures:
    """The pictures of one timeline, of which the latest are cached."""

    def __init__(self, timeline: AnyTimeline):
        self.timeline = timeline
        self.of_game = functools.lru_cache(maxsize=128)(self._ask)
        self._of_turn = functools.lru_cache(maxsize=8)(self._compose)
        self._places = 0  # for buttons. Room that was once needed is kept, so that the view stays still.

    def at(self, step: int) -> Picture:
        timeline = self.timeline
        if timeline.real_time:
            return self.of_game(step, timeline.viewpoint(step))
        return self._of_turn(step, timeline.steps)

    def between(self, step: int, share: float) -> Picture:
        """Return the picture at `step`, with its shapes only `share` of the way there from the step before."""
        after = self.at(step)
        if share >= 1 or step == 0:
            return after
        if self.timeline.viewpoint(step) != self.timeline.viewpoint(step - 1) or not shows_own_picture(self.timeline):
            return after
        before = self.at(step - 1)
        longest = _LONGEST_GLIDE * (after.right - after.left) if self.timeline.real_time else math.inf
        shapes = list(after.shapes)
        left, arrived = _moved(before, after), _moved(after, before)
        for kind, places in arrived.items():
            if len(places) == len(left[kind]):
                for old, new in zip(left[kind], places, strict=True):
                    if math.dist(before.shapes[old][:2], shapes[new][:2]) <= longest:
                        shapes[new] = _mixed(before.shapes[old], shapes[new], share)
        view: Picture = _mixed(before, after, share)
        return view._replace(shapes=shapes)

    def _compose(self, step: int, last_step: int) -> Picture:
        """Return a position in a game of turns, in which a person whose turn it is can click every legal move."""
        timeline, is_plain = self.timeline, not shows_own_picture(self.timeline)
        picture = _checked(plain_picture(timeline, step)) if is_plain else self.of_game(step, timeline.viewpoint(step))
        moves = unclickable(timeline.legal_moves(), picture) if step == last_step and timeline.needs_person else []
        kept = min(timeline.move_count, _MOST_BUTTONS) if is_plain and timeline.people else 0
        self._places = max(self._places, len(moves), kept)
        if not (self._places or is_plain):
            return picture
        composed = with_buttons(picture, moves, self._places)
        if isinstance(picture, Drawn) and isinstance(composed, Drawn):
            composed.surface = picture.surface
        return composed

    def _ask(self, step: int, seat: int) -> Picture:
        game, states = self.timeline.game, self.timeline.states
        extras = {"before": states[max(step - 1, 0)], "seat": seat}
        if isinstance(self.timeline, RealTimeTimeline):
            extras["buttons"] = tuple(
                map(Controls.build, self.timeline.game.controls, self.timeline.action_before(step))
            )
        try:
            return picture_of(game, states[step], **extras)
        except Exception as error:
            source = code.co_filename if (code := code_of(game.picture)) else game.name
            raise UserError(f"The picture of {game.name} failed at step {step}. {raised_in(error, source)}") from error


def shows_own_picture(timeline: AnyTimeline) -> bool:
    """A `picture` that takes no seat may show secrets, so it is not for a person who plays a hidden game."""
    picture = timeline.game.picture
    return picture is not None and (not timeline.hides or "seat" in inspect.signature(picture).parameters)


def picture_of(game: Game, state: object, **extras: object) -> Picture:
    """Return what the game's `picture` gives, with those of `extras` that it names. Raises if that cannot be drawn."""
    assert game.picture
    named = list(inspect.signature(game.picture).parameters.values())[2:]
    for parameter in named:
        if parameter.name not in extras and parameter.default is parameter.empty:
            raise TypeError(f"`picture` cannot take '{parameter.name}'. {suggestion(parameter.name, extras)}")
    wanted = {parameter.name: extras[parameter.name] for parameter in named if parameter.name in extras}
    return _checked(game.picture(game.rules, state, **wanted))


def _checked(picture: object) -> Picture:
    """Return the picture with plain floats, and without shapes that have a NaN or an infinity."""
    if (pygame := sys.modules.get("pygame")) and isinstance(picture, pygame.Surface):
        drawn = Drawn(*_checked(Picture(0, 0, picture.get_width(), picture.get_height(), [])))
        drawn.surface = picture.copy()  # The game may draw every step on the same one.
        return drawn
    if not isinstance(picture, Picture):
        wanted = "a pygame.Surface or a Picture(left, bottom, right, top, shapes)"
        raise TypeError(f"`picture` must return {wanted}, not {picture!r:.40}")
    left, bottom, right, top = map(float, picture[:4])
    if not (1e-9 < right - left < math.inf and 1e-9 < top - bottom < math.inf):
        raise ValueError(f"the view needs left < right and bottom < top, not {left}, {bottom}, {right}, {top}")
    shapes: list[Shape] = []
    for shape in picture.shapes:
        if not isinstance(shape, Shape):
            raise TypeError(f"{shape!r:.60} is not one of the shapes in sims.shapes")
        shape = type(shape)(*map(operator.call, _FIELD_TYPES[type(shape)], shape))
        rgba(getattr(shape, "color", "white"))
        if getattr(shape, "seat", 0) not in (0, 1):
            raise ValueError("a Name's seat is 0 or 1")
        if all(math.isfinite(value) for value in shape if isinstance(value, float)):
            shapes.append(shape)
    return Picture(left, bottom, right, top, shapes)


def _moved(picture: Picture, other: Picture) -> dict[tuple[type, str], list[int]]:
    """Return the positions of the shapes that `other` lacks, by kind and colour."""
    still, groups = set(other.shapes), defaultdict(list)
    for position, shape in enumerate(picture.shapes):
        if shape not in still:
            groups[type(shape), getattr(shape, "color", "")].append(position)
    return groups


def _mixed(before: Part, after: Part, share: float) -> Part:
    fields = zip(before, after, strict=True)
    return after._make(old + (new - old) * share if isinstance(new, float) else new for old, new in fields)
