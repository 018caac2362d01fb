"""The layout of an observation's numbers, and the generated functions between those numbers and the game's record."""

import enum
import functools
import itertools
from collections import deque
from collections.abc import Callable, Iterator, Sequence, Sized
from typing import Any, NamedTuple

import numpy as np

from sims import fields
from sims.errors import UserError
from sims.generated import defined

SEQUENCES = (tuple, list, deque, np.ndarray)


class Field(NamedTuple):
    """One number of an observation. For an Enum or a Literal it is a position among the members."""

    name: str  # such as 'x', 'foe.x' or 'rays.3'
    type: type  # float, int, bool, an Enum, or str for a Literal
    values: tuple[object, ...] = ()  # what each position stands for, in a Literal or where None is a member
    is_presence: bool = False  # whether it is the flag of something that may be missing

    @property
    def members(self) -> tuple[enum.Enum, ...]:
        if self.values:
            return _members(tuple(map(_label, self.values)))
        return tuple(self.type) if fields.is_enum(self.type) else ()


class Shape(enum.Enum):
    RECORD = enum.auto()
    SEQUENCE = enum.auto()  # of a fixed length
    VECTOR = enum.auto()  # one of pygame's vectors or rectangles
    OPTIONAL = enum.auto()  # a presence flag and a value, which are all 0 for None
    PADDED = enum.auto()  # a list of any length, as optional places


class Branch(NamedTuple):
    """A part of an observation that has several numbers."""

    name: str
    type: type
    items: tuple["Field | Branch", ...]
    shape: Shape
    item_hint: str = "float"  # a sequence's items, as annotated


Node = Field | Branch


def leaves(node: Node) -> Iterator[Field]:
    if isinstance(node, Field):
        yield node
    else:
        for item in node.items:
            yield from leaves(item)


def _label(value: object) -> str:
    """Return a name that an Enum's member can have."""
    text = value.name if isinstance(value, enum.Enum) else str(value)
    is_reserved = text.startswith("_") or text == "mro" or (text == "None" and value is not None)
    return text if text.strip() and not is_reserved else repr(text)


@functools.cache
def _members(labels: tuple[str, ...]) -> tuple[enum.Enum, ...]:
    return tuple(enum.Enum("Member", list(labels)))  # type: ignore[arg-type]


def _key(item: Node) -> str:
    return item.name.rpartition(".")[2]


@functools.lru_cache(maxsize=64)
def builder(root: Branch) -> Callable[[Sequence[float]], object]:
    """Return the function from numbers to the game's record."""
    namespace: dict[str, object] = {}
    positions = itertools.count()

    def named(value: object) -> str:
        namespace[name := f"value_{len(namespace)}"] = value
        return name

    def term(node: Node) -> str:
        if isinstance(node, Field):
            number, values = f"numbers[{next(positions)}]", node.values or node.members
            return f"{named(values)}[int({number})]" if values else f"{node.type.__name__}({number})"
        terms = list(map(term, node.items))
        match node.shape:
            case Shape.OPTIONAL:
                return f"({terms[1]} if {terms[0]} else None)"
            case Shape.PADDED:
                return f"{named(node.type)}([item for item in ({', '.join(terms)},) if item is not None])"
            case Shape.SEQUENCE:
                return f"{named(np.array if node.type is np.ndarray else node.type)}([{', '.join(terms)}])"
            case Shape.RECORD:
                terms = [f"{_key(item)}={own}" for item, own in zip(node.items, terms, strict=True)]
        return f"{named(node.type)}({', '.join(terms)})"

    return defined(f"def build(numbers):\n    return {term(root)}\n", namespace)


def sized(items: Sized, length: int, name: str, item_hint: str) -> Sized:
    if len(items) != length:
        raise _wrong_length(name, len(items), length, item_hint)
    return items


def _wrong_length(name: str, length: int, wanted: int, item_hint: str) -> UserError:
    line = f"Annotated[list[{item_hint}], sims.AtMost({max(8, length, wanted)})]"
    key = name.rpartition(".")[2]
    return UserError(
        f"'{name}' has {length} items, and had {wanted} at the start. Keep its length, "
        f"or say how many items to see, as `{f'{key}: ' * key.isidentifier()}{line}`"
    )


def unlisted(node: Node, value: Any) -> Iterator[tuple[Field, object]]:
    """Yield each choice in a record whose value is none of its members, with that value."""
    if isinstance(node, Field):
        if node.members and value not in (node.values or node.members):
            yield node, value
    elif node.shape is Shape.OPTIONAL:
        if value is not None:
            yield from unlisted(node.items[1], value)
    else:
        by_name = node.shape is Shape.RECORD and not issubclass(node.type, tuple)
        parts = [getattr(value, _key(item)) for item in node.items] if by_name else value
        for item, part in zip(node.items, parts, strict=False):
            yield from unlisted(item, part)


class _Writer:
    """Writes the statements that append an observation's numbers to the list `numbers`."""

    def __init__(self, by_name: bool, checked: bool):
        self.by_name, self.checked = by_name, checked
        self.constants: dict[str, object] = {}
        self._variables = itertools.count()

    def source(self, root: Branch) -> str:
        body = ["numbers = []", *self.lines(root, "seen"), "return numbers"]
        return "\n".join(["def flatten(seen):", *_indented(body), ""])

    def lines(self, node: Node, value: str) -> list[str]:
        if isinstance(node, Field):
            return [f"numbers.append({self._position(node, value) if node.members else value})"]
        size, serial = len(list(leaves(node))), next(self._variables)
        part, item = value if value.isidentifier() else f"part_{serial}", f"item_{serial}"
        lines = [f"{part} = {value}"] * (part != value)
        if node.shape is Shape.OPTIONAL:
            there = ["numbers.append(1.0)", *self.lines(node.items[1], part)]
            return [*lines, f"if {part} is None:", f"    numbers.extend([0.0] * {size})", "else:", *_indented(there)]
        if node.shape is Shape.PADDED:
            body = [f"if len(numbers) == end_{serial}:", "    break", *self.lines(node.items[0], item)]
            lines += [f"end_{serial} = len(numbers) + {size}", f"for {item} in {part}:", *_indented(body)]
            return [*lines, f"numbers.extend([0.0] * (end_{serial} - len(numbers)))"]
        if node.shape is Shape.RECORD and not issubclass(node.type, tuple):
            return lines + [line for each in node.items for line in self.lines(each, f"{part}.{_key(each)}")]
        if self.checked and node.shape is not Shape.VECTOR:
            arguments = len(node.items), node.name or node.type.__name__, node.item_hint
            lines.append(f"sized({part}, {', '.join(map(repr, arguments))})")
        if node.shape is Shape.SEQUENCE and len({_form(each) for each in node.items}) == 1:
            if isinstance(first := node.items[0], Field) and not first.members:
                return [*lines, f"numbers.extend({part})"]
            return [*lines, f"for {item} in {part}:", *_indented(self.lines(first, item) or ["pass"])]
        # By position, as `observe` may return a plain tuple for a NamedTuple or a vector.
        return lines + [line for at, each in enumerate(node.items) for line in self.lines(each, f"{part}[{at}]")]

    def _position(self, field: Field, value: str) -> str:
        values = field.values or field.members
        if self.by_name:
            names = tuple(getattr(each, "name", each) for each in values)
            return f'{names!r}.index(getattr({value}, "name", {value}))'
        name = f"MEMBERS_{len(self.constants)}"
        # An Enum hashes in Python, so searching a short tuple is quicker than a dict.
        self.constants[name] = values if len(values) <= 16 else {each: at for at, each in enumerate(values)}
        return f"{name}.index({value})" if len(values) <= 16 else f"{name}[{value}]"


def _indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def _form(node: Node) -> object:
    """Return what decides the code for a node. Items of one form share a loop."""
    if isinstance(node, Field):
        return node.values or node.members
    return node.shape, node.type, tuple(map(_form, node.items))


def standalone_source(root: Branch) -> str:
    """Return the source of a function `flatten(seen)` that needs nothing else. It knows Enums' members by name."""
    return _Writer(by_name=True, checked=False).source(root)


@functools.lru_cache(maxsize=64)
def flattener(root: Branch, by_name: bool = False) -> Callable[[object], list[float]]:
    """Return the function from the game's record to its numbers. It is written out, as it runs in every step."""
    writer = _Writer(by_name, checked=True)
    return defined(writer.source(root), {"__name__": __name__, "sized": sized, **writer.constants})
