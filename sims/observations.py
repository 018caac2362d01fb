"""What a seat sees: the game's own record, and the flat list of numbers that engines and exports hold."""

import dataclasses
import enum
import functools
import itertools
import typing
from collections import deque
from collections.abc import Callable, Iterator, Sequence, Sized
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np

from sims import fields
from sims.errors import UserError

MAX_OBSERVATIONS = 1024

_NUMBERS = (float, int, bool)
_SEQUENCES = (tuple, list, deque, np.ndarray)
_UNSEEN = object()


class Field(NamedTuple):
    """One number of an observation. An Enum is its member's position."""

    name: str  # such as 'x', 'foe.x' or 'rays.3'
    type: Any  # float, int, bool or an Enum

    @property
    def members(self) -> tuple[enum.Enum, ...]:
        return tuple(self.type) if fields.is_enum(self.type) else ()


class Branch(NamedTuple):
    """A record or a sequence within an observation."""

    name: str
    type: Any
    items: tuple["Field | Branch", ...]


@dataclass(frozen=True)
class Observation:
    """A seat's observation, read from the type that a game gives as `observation`."""

    root: Branch

    @classmethod
    def of(cls, kind: object, first: Callable[[], object]) -> Self:
        """`first` gives the first observation of a match. It is called only if the annotations leave a length open."""
        if not (fields.is_record(kind) or kind in _SEQUENCES):
            raise UserError("The game's observation must be a NamedTuple class or a dataclass.")
        try:
            root = _node("", kind, _UNSEEN)
        except _NeedsExample:
            root = _node("", kind, first())
        if not isinstance(root, Branch) or not 1 <= len(observation := cls(root)) <= MAX_OBSERVATIONS:
            raise UserError(f"A game has 1 to {MAX_OBSERVATIONS} observations.")
        return observation

    def __len__(self) -> int:
        return len(self.fields)

    @functools.cached_property
    def fields(self) -> tuple[Field, ...]:
        return tuple(_leaves(self.root))

    @functools.cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(field.name for field in self.fields)

    def positions(self, name: str) -> list[int]:
        """Return where a field is among the numbers. A record or a sequence has all its own."""
        return [at for at, own in enumerate(self.names) if own == name or own.startswith(f"{name}.")]

    def with_enums(self, enums: Sequence[type[enum.Enum]]) -> "Observation":
        """Return the same observation, with one of these Enums in the place of each of its twins."""

        def changed(node: Any) -> Any:
            if isinstance(node, Branch):
                return node._replace(items=tuple(map(changed, node.items)))
            twins = [kind for kind in enums if node.members and fields.is_twin(kind, node.type)]
            return node._replace(type=twins[0]) if twins else node

        return Observation(changed(self.root))

    def __getstate__(self) -> dict[str, object]:
        return {"root": self.root}  # Generated functions do not pickle.

    @functools.cached_property
    def flatten(self) -> Callable[[Any], tuple[float, ...]]:
        """The function from the game's record to its numbers. It is written out once, as it runs in every step."""
        return _flattener(self.root)

    @functools.cached_property
    def build(self) -> Callable[[Sequence[float]], Any]:
        """The function from numbers to the game's record. Numbers past this seat's fields are ignored."""
        return _builder(self.root)


def numbers_in(seen: Any) -> list[Any]:
    """Return the numbers of an observation that is flat already, or is of another import's classes."""
    if isinstance(seen, enum.Enum):
        return [list(type(seen)).index(seen)]
    if hasattr(seen, "tolist"):  # an array or a tensor
        seen = seen.tolist()
    elif dataclasses.is_dataclass(seen):
        seen = [getattr(seen, name) for name in fields.annotations(type(seen))]
    if isinstance(seen, str) or not isinstance(seen, Sequence):
        return [seen]
    return [number for item in seen for number in numbers_in(item)]


class _NeedsExample(Exception):
    pass


def _node(name: str, annotation: Any, example: Any) -> Field | Branch:
    """The annotation decides where it can, as a float field may well hold the int 0 at the start."""
    if annotation in _NUMBERS or fields.is_enum(annotation):
        return Field(name, annotation)
    prefix, arguments = f"{name}." * bool(name), typing.get_args(annotation)
    kind = annotation if fields.is_record(annotation) else type(example)
    if fields.is_record(kind):
        parts = fields.annotations(kind).items()
        if example is _UNSEEN:
            return Branch(name, kind, tuple(_node(prefix + key, hint, _UNSEEN) for key, hint in parts))
        values = example if isinstance(example, tuple) else [getattr(example, key, None) for key, _ in parts]
        if len(values) != len(parts):
            raise UserError(f"The game's `observe` must return {kind.__name__}(...), not {example!r:.80}.")
        return Branch(name, kind, tuple(_node(prefix + k, hint, v) for (k, hint), v in zip(parts, values, strict=True)))
    if typing.get_origin(annotation) is tuple and arguments and ... not in arguments:
        examples = example if isinstance(example, _SEQUENCES) else [_UNSEEN] * len(arguments)
        items = enumerate(zip(arguments, examples, strict=False))
        return Branch(name, tuple, tuple(_node(f"{prefix}{at}", *item) for at, item in items))
    if example is _UNSEEN:
        raise _NeedsExample
    if isinstance(example, _SEQUENCES):
        if len(example) > MAX_OBSERVATIONS:
            raise UserError(f"A game has 1 to {MAX_OBSERVATIONS} observations, and '{name}' has {len(example):,}.")
        hint = arguments[0] if arguments and not isinstance(example, np.ndarray) else None
        kind = next(known for known in _SEQUENCES if isinstance(example, known))
        return Branch(name, kind, tuple(_node(f"{prefix}{at}", hint, item) for at, item in enumerate(example)))
    if isinstance(example, enum.Enum | Real | np.bool_):
        return Field(name, type(example) if isinstance(example, enum.Enum) else float)
    raise UserError(
        f"The observation '{name}' is {example!r:.60}. It must be a number, a bool, an Enum, "
        "or a record, tuple or list of these."
    )


def _leaves(node: Field | Branch) -> Iterator[Field]:
    if isinstance(node, Field):
        yield node
    else:
        for item in node.items:
            yield from _leaves(item)


@functools.lru_cache(maxsize=64)
def _builder(root: Branch) -> Callable[[Sequence[float]], Any]:
    namespace: dict[str, object] = {}
    positions = itertools.count()

    def named(value: object) -> str:
        namespace[name := f"value_{len(namespace)}"] = value
        return name

    def term(node: Field | Branch) -> str:
        if isinstance(node, Field):
            number = f"numbers[{next(positions)}]"
            return f"{named(node.members)}[int({number})]" if node.members else f"{node.type.__name__}({number})"
        if node.type in _SEQUENCES:
            return f"{named(np.array if node.type is np.ndarray else node.type)}([{', '.join(map(term, node.items))}])"
        return (
            f"{named(node.type)}({', '.join(item.name.rpartition('.')[2] + '=' + term(item) for item in node.items)})"
        )

    build: Callable[[Sequence[float]], Any] = eval(f"lambda numbers: {term(root)}", namespace)
    return build


def _sized(items: Sized, length: int, name: str) -> Sized:
    if len(items) != length:
        raise UserError(
            f"'{name}' has {len(items)} items, and had {length} at the start. "
            "It must keep its length: pad it with zeros, or cut it"
        )
    return items


@functools.lru_cache(maxsize=64)
def _flattener(root: Branch) -> Callable[[Any], tuple[float, ...]]:
    namespace: dict[str, Any] = {"sized": _sized}

    def terms(node: Field | Branch, source: str) -> list[str]:
        if isinstance(node, Field):
            if not node.members:
                return [source]
            # An Enum hashes in Python, so searching a short tuple is quicker than a dict.
            positions = {member: at for at, member in enumerate(node.members)}
            namespace[find := f"find_{len(namespace)}"] = (
                positions.__getitem__ if len(positions) > 16 else node.members.index
            )
            return [f"{find}({source})"]
        if node.type in _SEQUENCES:
            whole = f"sized({source}, {len(node.items)}, {node.name or 'observation'!r})"
            if all(isinstance(item, Field) and not item.members for item in node.items):
                return [f"*{whole}"]
            parts = [f"{source if at else whole}[{at}]" for at in range(len(node.items))]
        elif issubclass(node.type, tuple):  # By position, as `observe` may return a plain tuple.
            if all(isinstance(item, Field) and not item.members for item in node.items):
                return [f"*sized({source}, {len(node.items)}, {node.name or node.type.__name__!r})"]
            parts = [f"{source}[{at}]" for at in range(len(node.items))]
        else:
            parts = [f"{source}.{item.name.rpartition('.')[2]}" for item in node.items]
        return [term for item, part in zip(node.items, parts, strict=True) for term in terms(item, part)]

    flatten: Callable[[Any], tuple[float, ...]] = eval(f"lambda seen: ({', '.join(terms(root, 'seen'))},)", namespace)
    return flatten
