"""The types that inference works with.

At run time every value is two words, a tag and its bits, in registers and in memory alike. A type is the set of
*atoms* that a value may be, so it only says which tags need a test. A type that is too wide costs speed and nothing
else. Types only grow: when a `Cell` does, the code that has read it is lowered again.
"""

import enum
from collections.abc import Hashable, Iterable
from typing import Protocol

import numpy as np

from evo.compiler.errors import Unsupported

_MAX_NESTING, _MAX_FLAGS = 6, 10


class Atom:
    """Values with one tag, which is odd if their bits are an address. An Enum's bits are its member's position."""

    def __init__(self, cls: type, tag: int):
        self.cls, self.tag = cls, tag

    def __repr__(self) -> str:
        return self.cls.__name__


Type = tuple[Atom, ...]  # in the order of their tags; empty where no value has arrived yet


class Static(Atom):
    """One object that is known while compiling, and needs no bits: None, a function, a class, a module."""

    def __init__(self, value: object, tag: int):
        super().__init__(type(value), tag)
        self.value = value


class Record(Atom):
    """A fixed number of parts that never change: a tuple, a range, a closure. `kind` is its class, or says more."""

    def __init__(self, cls: type, tag: int, kind: Hashable, parts: tuple[Type, ...]):
        super().__init__(cls, tag)
        self.kind, self.parts = kind, parts
        self.depth: int = 1 + max((a.depth for part in parts for a in part if isinstance(a, Record)), default=0)


class Reader(Protocol):
    stale: bool


class Cell:
    """The type of a place, such as a field or a function's result, and who has relied on it."""

    def __init__(self) -> None:
        self.type: Type = ()
        self.readers: list[Reader] = []

    def read(self, reader: Reader) -> Type:
        if not self.readers or self.readers[-1] is not reader:
            self.readers.append(reader)
        return self.type

    def changed(self) -> None:
        for reader in self.readers:
            reader.stale = True
        self.readers = []


class Shape(Atom):
    """Objects of one class whose fields have the same types.

    A game's class has one shape. A container has one for each place that makes it, until two meet in one variable or
    field. From then on they are one (Steensgaard's unification).
    """

    def __init__(self, cls: type, tag: int, serial: int):
        super().__init__(cls, tag)
        self.serial, self.merged_into = serial, self
        self.cells: dict[str, Cell] = {}

    def find(self) -> "Shape":
        while self.merged_into is not self.merged_into.merged_into:
            self.merged_into = self.merged_into.merged_into
        return self.merged_into

    def cell(self, name: str) -> Cell:
        cells = self.find().cells
        return cells.get(name) or cells.setdefault(name, Cell())


class Text:
    """Stands for a formatted string that nothing looks into, such as a line of a log. It is never really made."""


class Buffer:
    """Stands for a block of slots, as in a list. Its shape's one cell is ITEM."""


class Box:
    """Stands for a variable that a closure shares. Its one field is ITEM."""


ITEM = ".item"
CONSTANT = ".constant"  # a cell that is not empty if some objects of the shape are constants

UNSET, NONE = Atom(object, 0), Static(None, 2)
BOOL, INT, FLOAT, FLOAT32, NUMPY_BOOL, TEXT = (
    Atom(cls, 4 + 2 * at) for at, cls in enumerate((bool, int, float, np.float32, np.bool_, Text))
)
SCALARS = {atom.cls: atom for atom in (BOOL, INT, FLOAT, FLOAT32, NUMPY_BOOL)}
NUMBERS = frozenset((BOOL, INT, FLOAT))


def is_member(atom: Atom) -> bool:
    """Whether it stands for the members of an Enum."""
    return type(atom) is Atom and issubclass(atom.cls, enum.Enum)


def is_flags(atom: Atom) -> bool:
    return type(atom) is Atom and issubclass(atom.cls, enum.Flag)


def members_of(cls: type) -> list[enum.Enum]:
    """Return an Enum's members by their bits. For a Flag these are all the combinations, if they are few enough."""
    assert issubclass(cls, enum.Enum)
    if not issubclass(cls, enum.Flag):
        return list(cls)
    if len(cls) > _MAX_FLAGS or sorted(each.value for each in cls) != [1 << at for at in range(len(cls))]:
        raise Unsupported(f"uses a Flag with gaps, or with more than {_MAX_FLAGS} members")
    return [cls(bits) for bits in range(1 << len(cls))]


class Types:
    """All the atoms of one program."""

    def __init__(self) -> None:
        self._tags: dict[Hashable, int] = {}
        self._atoms: dict[Hashable, Atom] = {("static", id(None)): NONE}
        self.layouts: dict[int, dict[str, int]] = {}  # by tag: the slot of each field

    def _tag(self, key: Hashable, is_address: bool) -> int:
        return self._tags.setdefault(key, 16 + 2 * len(self._tags) + is_address)

    def static(self, value: object) -> Atom:
        if (key := ("static", id(value))) not in self._atoms:
            self._atoms[key] = Static(value, self._tag(key, False))
        return self._atoms[key]

    def members(self, cls: type) -> Atom:
        if cls not in self._atoms:
            self._atoms[cls] = Atom(cls, self._tag(cls, False))
        return self._atoms[cls]

    def record(self, cls: type, kind: Hashable, parts: Iterable[Type]) -> Record:
        parts = tuple(map(self.current, parts))
        if not isinstance(record := self._atoms.get((kind, parts)), Record):
            record = Record(cls, self._tag((kind, len(parts)), True), kind, parts)
            if record.depth > _MAX_NESTING:
                raise Unsupported(f"nests tuples or closures more than {_MAX_NESTING} deep")
            self._atoms[kind, parts] = record
        return record

    def shape(self, cls: type, place: Hashable = None, kind: Hashable = None) -> Shape:
        """Shapes of one class share a tag, unless they differ in `kind`."""
        if not isinstance(shape := self._atoms.get(key := ("shape", cls, place, kind)), Shape):
            shape = self._atoms[key] = Shape(cls, self._tag(("shape", cls, kind), True), len(self._atoms))
            self.layouts.setdefault(shape.tag, {})
        return shape.find()

    def slot(self, shape: Atom, name: str) -> int:
        layout = self.layouts[shape.tag]
        return layout.setdefault(name, len(layout))

    def current(self, type: Type) -> Type:
        """Return the type with every shape replaced by the one that it has been merged into."""
        if len(type) == 1 and not type[0].tag & 1:
            return type
        return tuple(map(self._current, type))

    def _current(self, atom: Atom) -> Atom:
        if isinstance(atom, Record):
            return self.record(atom.cls, atom.kind, atom.parts)
        return atom.find() if isinstance(atom, Shape) else atom

    def join(self, *types: Type) -> Type:
        by_tag: dict[int, Atom] = {}
        for type in types:
            for atom in type:
                other = by_tag.setdefault(atom.tag, atom)
                if other is not atom:
                    by_tag[atom.tag] = self._unite(other, atom)
        return self.current(tuple(by_tag[tag] for tag in sorted(by_tag)))

    def covers(self, wide: Type, narrow: Type) -> bool:
        return wide == narrow or self.join(wide, narrow) == self.current(wide)

    def widen(self, cell: Cell, type: Type) -> None:
        while not self.covers(before := cell.type, type):
            joined = self.join(before, type)
            if cell.type is before:  # Merging shapes may have widened this very cell.
                cell.type = joined
                cell.changed()

    def _unite(self, one: Atom, other: Atom) -> Atom:
        if isinstance(one, Record) and isinstance(other, Record):
            return self.record(
                one.cls, one.kind, [self.join(*pair) for pair in zip(one.parts, other.parts, strict=True)]
            )
        assert isinstance(one, Shape) and isinstance(other, Shape)
        kept, gone = sorted((one.find(), other.find()), key=lambda shape: shape.serial)
        if kept is not gone:
            gone.merged_into = kept
            for name, cell in gone.cells.items():
                self.widen(kept.cell(name), cell.type)
                if self.covers(cell.type, kept.cell(name).type):
                    kept.cell(name).readers += cell.readers
                else:
                    cell.changed()
        return kept.find()
