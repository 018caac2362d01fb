"""The whole program while its types are inferred.

Inference and lowering are one walk. A function is lowered once for each set of argument types (a *specialisation*),
with the types known so far. Whatever turns out to have relied on too narrow a type is lowered again, until none is.
"""

from collections.abc import Callable, Hashable
from types import GeneratorType
from typing import NamedTuple

from evo.compiler.classes import Classes
from evo.compiler.constants import Constants
from evo.compiler.errors import TooComplex
from evo.compiler.read import Function
from evo.compiler.types import BOOL, Cell, Record, Shape, Type, Types

_MAX_BLOCKS = 150_000  # counting those that are lowered again; the largest example takes a tenth of it


class Spread(NamedTuple):
    """A record that is passed as its parts, and so is never made."""

    cls: type
    kind: Hashable
    parts: tuple["Type | Spread", ...]


Signature = tuple[Type | Spread, ...]


class Specialisation:
    """Its arguments are the function's parameters, and then the boxes of the variables that it captures."""

    def __init__(self, function: Function, signature: Signature, name: str):
        self.function, self.signature, self.name = function, signature, name
        self.result = Cell()  # for a generator, what it yields
        self.stale, self.under_way = True, False
        self.code = ""
        self.callees: dict[Specialisation, None] = {}
        self.stores: set[Shape | None] = set()  # where it stores an address; None stands for a root
        self.loops: dict[Hashable, dict[tuple[int, str], Type]] = {}  # the variables that each loop changes
        self.refusal: tuple[Place, str] | None = None  # why the whole program must stay in CPython


class Place(NamedTuple):
    file: str
    line: int


class Program:
    """With `explains`, the code records where and why it gave up, which makes it slow."""

    def __init__(self, lower: Callable[["Program", Specialisation], None], fixed: tuple[type, ...], explains: bool):
        self.types, self.classes, self.explains, self._lower = Types(), Classes(), explains, lower
        self.constants = Constants(self.types, self.classes, fixed)
        self.symbols: dict[str, str] = {}  # the declarations of C's functions and LLVM's
        self.notes: dict[Place | str, int] = {}  # places and reasons, numbered from 1
        self.errors: dict[type, int] = {}  # the classes that are raised, numbered from 1
        self.handlers: dict[tuple[type, ...], int] = {}  # the classes that each `except` takes
        self.tables: dict[Hashable, object] = {}  # constants that lowering has made up
        self.frames: dict[Hashable, int] = {}  # a number for each call that is lowered in place
        self._cells: dict[Hashable, Cell] = {}
        self._specialisations: dict[Hashable, Specialisation] = {}
        self._lowerings = self._blocks = 0

    def cell(self, key: Hashable) -> Cell:
        return self._cells.get(key) or self._cells.setdefault(key, Cell())

    def count_block(self) -> None:
        self._blocks += 1
        if self._blocks > _MAX_BLOCKS:
            raise TooComplex("mixes so many types that it would take too long to compile")

    def holds(self, fact: Hashable, reader: Specialisation) -> bool:
        """Whether something has been found out about the program. If it is later, the reader is lowered again."""
        return bool(self.cell(fact).read(reader))

    def establish(self, fact: Hashable) -> None:
        self.types.widen(self.cell(fact), (BOOL,))

    def specialise(self, function: Function, signature: Signature) -> Specialisation:
        if (key := (function, signature)) not in self._specialisations:
            self._specialisations[key] = Specialisation(function, signature, f"@f{len(self._specialisations)}")
        self.refresh(found := self._specialisations[key])
        return found

    def refresh(self, specialisation: Specialisation) -> None:
        if specialisation.stale and not specialisation.under_way:
            self._lowerings += 1
            specialisation.stale, specialisation.under_way = False, True
            specialisation.callees, specialisation.stores, specialisation.refusal = {}, set(), None
            self._lower(self, specialisation)
            specialisation.under_way = False

    def adds_to(self, start: Specialisation, roots: tuple[int, ...]) -> bool:
        """Whether a call may leave an address where these roots can reach it. Ask once the types have settled."""
        atoms, reached = [atom for root in roots for atom in self.cell(("root", root)).type], set[Shape | None]([None])
        while atoms:
            if isinstance(atom := atoms.pop(), Record):
                atoms += [each for part in atom.parts for each in part]
            elif isinstance(atom, Shape) and atom.find() not in reached:
                if atom.cls is GeneratorType:  # Its variables have no cells.
                    return True
                reached.add(atom.find())
                atoms += [each for cell in atom.find().cells.values() for each in cell.type]
        called: list[Specialisation] = []
        self._visit(start, set(), called)
        return any((shape and shape.find()) in reached for each in called for shape in each.stores)

    def settle(self, entries: list[Specialisation]) -> list[Specialisation]:
        """Lower until nothing changes. Return all that the entries reach, callees first."""
        while True:
            before, reached, order = self._lowerings, set[Specialisation](), list[Specialisation]()
            for entry in entries:
                self._visit(entry, reached, order)
            if self._lowerings == before:
                return order

    def _visit(self, each: Specialisation, reached: set[Specialisation], order: list[Specialisation]) -> None:
        if each not in reached:
            reached.add(each)
            self.refresh(each)
            for callee in list(each.callees):
                self._visit(callee, reached, order)
            order.append(each)
