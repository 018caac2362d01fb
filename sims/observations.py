"""What a seat sees: the game's own record, and the flat list of numbers that engines and exports hold."""

import contextlib
import enum
import functools
import re
import types
import typing
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Annotated, Any, Literal, Self, TypeAlias

import numpy as np

from sims import fields, flattening
from sims.contract import Seen
from sims.errors import UserError
from sims.flattening import SEQUENCES, Branch, Field, Node, Shape, leaves

__all__ = ["MAX_OBSERVATIONS", "AtMost", "Branch", "Field", "Observation"]

Annotation: TypeAlias = Any  # a class, or a form from `typing`

MAX_OBSERVATIONS = 4000  # that a network sees; see `Encoding.of`
_MAX_NUMBERS = 2 * MAX_OBSERVATIONS  # with those that it does not see, such as a mask

_NUMBERS = (float, int, bool)
_PYGAME_PARTS = {
    "Vector2": ("x", "y"),
    "Vector3": ("x", "y", "z"),
    "Rect": ("x", "y", "width", "height"),
    "FRect": ("x", "y", "width", "height"),
}
_UNSEEN = object()


@dataclass(frozen=True)
class AtMost:
    """Marks a list of any length, as `Annotated[list[Shot], AtMost(6)]`. Networks see its first `count` items."""

    count: int

    def __post_init__(self) -> None:
        if not (isinstance(self.count, int) and 1 <= self.count <= MAX_OBSERVATIONS):
            raise UserError(f"AtMost takes a whole number from 1 to {MAX_OBSERVATIONS:,}, not {self.count!r}.")


@dataclass(frozen=True)
class Observation:
    """A seat's observation, read from the type that a game gives as `observation`."""

    root: Branch

    @classmethod
    def of(cls, kind: object, first: Callable[[], object]) -> Self:
        """`first` gives the first observation of a match. It is called only if the annotations leave a length open."""
        if not (fields.is_record(kind) or kind in SEQUENCES):
            raise UserError("The game's observation must be a NamedTuple class or a dataclass.")
        try:
            root = _node("", kind, _UNSEEN)
        except _NeedsExample:
            root = _node("", kind, first())
        if not isinstance(root, Branch) or not len(observation := cls(root)):
            raise UserError(f"A game has 1 to {MAX_OBSERVATIONS} observations.")
        return observation

    def __len__(self) -> int:
        return len(self.fields)

    @functools.cached_property
    def fields(self) -> tuple[Field, ...]:
        return tuple(leaves(self.root))

    @functools.cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(field.name for field in self.fields)

    def positions(self, name: str) -> list[int]:
        """Return where a field is among the numbers. A record or a sequence has all its own, but for presence flags."""
        return [
            at
            for at, field in enumerate(self.fields)
            if field.name == name or (field.name.startswith(f"{name}.") and not field.is_presence)
        ]

    def with_enums(self, enums: Sequence[type[enum.Enum]]) -> "Observation":
        """Return the same observation, with one of these Enums in the place of each of its twins."""

        def changed(node: Node) -> Node:
            if isinstance(node, Branch):
                return node._replace(items=tuple(map(changed, node.items)))
            for twin in enums if fields.is_enum(node.type) else ():
                if fields.is_twin(twin, node.type):
                    values = tuple(
                        None if value is None else twin[value.name]
                        for value in typing.cast(Sequence[enum.Enum | None], node.values)
                    )
                    return node._replace(type=twin, values=values)
            return node

        return Observation(self.root._replace(items=tuple(map(changed, self.root.items))))

    def never_none(self) -> "Observation":
        """Return the same observation, with `X` in the place of each `X | None`."""

        def changed(node: Node) -> Node:
            if isinstance(node, Field):
                return node._replace(values=tuple(value for value in node.values if value is not None))
            if node.shape is Shape.OPTIONAL:
                return changed(node.items[1])
            return node._replace(items=tuple(map(changed, node.items)))

        return Observation(self.root._replace(items=tuple(map(changed, self.root.items))))

    def __getstate__(self) -> dict[str, object]:
        return {"root": self.root}  # Generated functions do not pickle.

    @functools.cached_property
    def flatten(self) -> Callable[[object], list[float]]:
        """The function from the game's record to its numbers: plain Python, whose source `inspect` finds."""
        return flattening.flattener(self.root)

    @functools.cached_property
    def build(self) -> Callable[[Sequence[float]], Seen]:
        """The function from numbers to the game's record. Numbers past this seat's fields are ignored."""
        return flattening.builder(self.root)

    def misfit(self, seen: Seen, error: Exception) -> str:
        """Return in words what the game gave, for an observation on which `flatten` has raised this error."""
        if isinstance(error, UserError):
            return f"an observation whose {error}"
        with contextlib.suppress(Exception):  # It may have no such form at all.
            for field, value in flattening.unlisted(self.root, seen):
                members = ", ".join(member.name for member in field.members)
                return f"an observation whose '{field.name}' is {value!r:.60}. Its annotation allows {members:.200}"
        return f"{seen!r:.200}, which does not fit {self.root.type.__name__}"

    def numbers(self, seen: Seen) -> list[float]:
        """Return the numbers of an observation that may be flat already, or of another import's classes."""
        plain = seen.tolist() if hasattr(seen, "tolist") else seen  # an array or a tensor
        if isinstance(plain, Sequence) and all(_is_number(item) for item in plain):
            return list(plain)
        try:
            return flattening.flattener(self.root, by_name=True)(plain)
        except (AttributeError, LookupError, TypeError, ValueError):
            raise UserError(f"{seen!r:.200} does not fit {self.root.type.__name__}.") from None


def _is_number(value: object) -> bool:
    return isinstance(value, Real | np.bool_) and not isinstance(value, enum.Enum)


class _NeedsExample(Exception):
    """Its argument is the name of the field that the annotations leave open."""


def _node(name: str, annotation: Annotation, example: Seen) -> Node:
    """The annotation decides where it can, as a float field may well hold the int 0 at the start."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Annotated:
        limits = [each.count for each in arguments[1:] if isinstance(each, AtMost)]
        return _padded(name, arguments[0], example, limits[0]) if limits else _node(name, arguments[0], example)
    if annotation in _NUMBERS or fields.is_enum(annotation):
        return Field(name, annotation)
    if origin is Literal and not all(map(_is_number, arguments)):
        return Field(name, str, arguments)
    if origin is Literal:
        return Field(name, float)
    if origin in (typing.Union, types.UnionType):
        kinds = [kind for kind in arguments if kind is not types.NoneType]
        inner = kinds[0] if len(kinds) == 1 else float if all(kind in _NUMBERS for kind in kinds) else None
        if len(kinds) < len(arguments):
            return _optional(_with_example(name, inner, _UNSEEN if example is None else example, example))
        return _node(name, inner, example)
    for kind in (annotation, type(example)):
        if fields.is_record(kind):
            return _record(name, kind, example)
        if parts := _pygame_parts(kind):
            return Branch(name, kind, tuple(Field(_within(name, part), float) for part in parts), Shape.VECTOR)
    if origin is tuple and arguments and ... not in arguments:
        examples = example if isinstance(example, SEQUENCES) else [_UNSEEN] * len(arguments)
        items = enumerate(zip(arguments, examples, strict=False))
        return _branch(name, tuple, [_node(_within(name, at), *item) for at, item in items], Shape.SEQUENCE)
    return _from_example(name, annotation, example)


def _from_example(name: str, annotation: Annotation, example: Seen) -> Node:
    if example is _UNSEEN:
        raise _NeedsExample(name)
    if isinstance(example, SEQUENCES):
        if (length := getattr(example, "size", len(example))) > _MAX_NUMBERS:
            raise _too_many(name, length)
        arguments = () if isinstance(example, np.ndarray) else typing.get_args(annotation)
        kind = next(known for known in SEQUENCES if isinstance(example, known))
        hint = arguments[0] if arguments else None
        items = [_node(_within(name, at), hint, item) for at, item in enumerate(example)]
        return _branch(name, kind, items, Shape.SEQUENCE)._replace(item_hint=_written(hint))
    if isinstance(example, enum.Enum | Real | np.bool_):
        return Field(name, type(example) if isinstance(example, enum.Enum) else float)
    if isinstance(example, str):
        advice = f"Annotate it with every value that it takes, as Literal[{example!r:.60}, ...]."
    elif example is None:
        advice = "Annotate it with what else it may be, as `float | None`."
    else:
        advice = "It must be a number, a bool, an Enum, a Vector2, or a record, tuple or list of these."
    raise UserError(f"The observation '{name}' is {example!r:.60}. {advice}")


def _record(name: str, kind: type, example: Seen) -> Branch:
    hints = fields.annotations(kind, extras=True)
    if example is _UNSEEN:
        values: Sequence[object] = [_UNSEEN] * len(hints)
    else:
        values = example if isinstance(example, tuple) else [getattr(example, key, None) for key in hints]
    if len(values) != len(hints):
        raise UserError(f"The game's `observe` must return {kind.__name__}(...), not {example!r:.80}.")
    items = [_node(_within(name, key), hint, value) for (key, hint), value in zip(hints.items(), values, strict=True)]
    return _branch(name, kind, items, Shape.RECORD)


def _padded(name: str, annotation: Annotation, example: Seen, count: int) -> Branch:
    """A list of any length is `count` places, each of which may be empty."""
    origin, arguments = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
    try:
        first = _UNSEEN if example is _UNSEEN else next(iter(example), _UNSEEN)
    except TypeError:
        raise UserError(f"AtMost is for a list, and the observation '{name}' is {example!r:.60}.") from None
    hint = arguments[0] if arguments else None
    place = _optional(_with_example(_within(name, 0), hint, first, example))
    if (length := count * len(list(leaves(place)))) > _MAX_NUMBERS:
        raise _too_many(name, length)
    places = [_optional(_with_example(_within(name, at), hint, first, example)) for at in range(count)]
    return Branch(name, tuple if origin is tuple else list, tuple(places), Shape.PADDED)


def _with_example(name: str, annotation: Annotation, example: object, holder: object) -> Node:
    """Return the node for what may be missing at the start, when its annotation has to say it all."""
    try:
        return _node(name, annotation, example)
    except _NeedsExample as error:
        if holder is _UNSEEN:
            raise
        raise UserError(
            f"The observation '{error}' is not there at the start of a match, so its annotation must give its whole "
            "form: a number, an Enum, a record, tuple[float, float], or Annotated[list[float], sims.AtMost(4)]."
        ) from None


def _optional(node: Node) -> Node:
    """None is one more member of a choice. Anything else gets a flag that says whether it is there."""
    if isinstance(node, Field) and node.members:
        others = tuple(value for value in node.values or node.members if value is not None)
        return node._replace(values=(None, *others))
    if isinstance(node, Branch) and node.shape is Shape.OPTIONAL:
        return node
    flag, taken = _within(node.name, "present"), {field.name for field in leaves(node)}
    while flag in taken:
        flag += "_"
    return Branch(node.name, node.type, (Field(flag, bool, is_presence=True), node), Shape.OPTIONAL)


def _branch(name: str, kind: type, items: list[Node], shape: Shape) -> Branch:
    branch = Branch(name, kind, tuple(items), shape)
    if (length := len(list(leaves(branch)))) > _MAX_NUMBERS:
        raise _too_many(name or kind.__name__, length)
    return branch


def _too_many(name: str, length: int) -> UserError:
    return UserError(f"A game has 1 to {MAX_OBSERVATIONS} observations, and '{name}' has {length:,}.")


def _within(name: str, part: str | int) -> str:
    return f"{name}.{part}" if name else str(part)


def _pygame_parts(kind: object) -> tuple[str, ...]:
    """The classes are known by name, as pygame may not be installed."""
    own = [base.__name__ for base in getattr(kind, "__mro__", ()) if base.__module__.partition(".")[0] == "pygame"]
    return _PYGAME_PARTS.get(own[0], ()) if own else ()


def _written(hint: object) -> str:
    """Return an annotation as its author would write it."""
    if isinstance(hint, type):
        return hint.__name__
    return "float" if hint is None else re.sub(r"(\w+\.)+(?=[A-Za-z_])", "", repr(hint))
