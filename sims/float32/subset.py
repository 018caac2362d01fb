"""Whether a real-time game is in the subset of Python that compiles, as far as its source shows."""

from collections.abc import Iterator, Sequence
from typing import Any

from sims.float32 import records
from sims.float32.records import Annotation
from sims.float32.refusals import NotCompilable, Obstacle, place_of_class, record_obstacles
from sims.float32.rewrite import Rewriter

ROLES = ("start", "practice", "observe", "step", "outcome", "margin", "reward")


def obstacles(game: Any) -> Iterator[Obstacle]:
    """Yield what keeps a `RealTimeGame` out of the float32 pass. An obstacle may come more than once.

    Only compiling shows a clash of types, so a game that has no obstacle here may still be refused.
    """
    functions = [function for role in ROLES if (function := getattr(game, role))]
    code = [function.__code__ for function in functions if hasattr(function, "__code__")]
    files = list(dict.fromkeys([*map(str, game.files), *(each.co_filename for each in code)]))
    names = {name: value for function in functions for name, value in getattr(function, "__globals__", {}).items()}
    yield from _type_obstacles(game, files, names)
    copies = Rewriter()
    for function in functions:
        try:
            copies.function(function)
        except NotCompilable as error:
            yield from error.obstacles


def seat_types(given: Annotation) -> tuple[Annotation, Annotation]:
    """Return each seat's type, from a game's `observation` or `buttons`."""
    return (given[0], given[1]) if isinstance(given, tuple | list) else (given, given)


def _type_obstacles(game: Any, files: Sequence[str], names: dict[str, object]) -> Iterator[Obstacle]:
    roles = [("rules", type(game.rules)), ("state", game.state)]
    roles += [(role, kind) for role in ("observation", "buttons") for kind in seat_types(getattr(game, role))]
    for role, kind in roles:
        if not (records.is_record(kind) or (role == "buttons" and records.is_enum(kind))):
            message = f"'{kind.__name__}' does not compile as the game's {role}; use a NamedTuple"
            yield Obstacle(*place_of_class(kind, files), message)
            continue
        yield from (found := record_obstacles(kind, files, names))
        for part in records.parts(kind) if role in ("rules", "state") and not found else ():
            for field, annotation in records.annotations(part).items() if records.is_record(part) else ():
                if annotation is tuple:
                    message = f"{part.__name__}.{field} does not say what its items are; write such as tuple[int, ...]"
                    yield Obstacle(*place_of_class(part, files, field), message)
