"""The objects that a program's top level has made, as read-only data. Changing one is left to CPython."""

import enum
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from evo.compiler.classes import Classes
from evo.compiler.errors import Unsupported
from evo.compiler.library.primitives import Items
from evo.compiler.runtime.memory import COUNT_SHIFT, IDENTITY_SHIFT, READ_ONLY
from evo.compiler.types import BOOL, CONSTANT, ITEM, SCALARS, Atom, Buffer, Shape, Types, members_of
from evo.compiler.watch import attributes, contents

_MAX_SLOTS = 500_000
_LONGEST_RECORD = 32  # a longer tuple has one type for all its items


class Word(NamedTuple):
    """A constant's atom, and its bits as LLVM writes them."""

    atom: Atom
    bits: str


def float_bits(number: float) -> str:
    return str(np.float64(number).view(np.int64))


class Constants:
    def __init__(self, types: Types, classes: Classes, fixed: tuple[type, ...]):
        self._types, self._classes, self.fixed = types, classes, fixed
        self._known: dict[Hashable, tuple[object, Word]] = {}  # It keeps each object alive, so that ids stay apart.
        self._objects: list[tuple[Atom, dict[str, Word] | list[Word]]] = []
        self._fields: dict[int, tuple[object, dict[str, object]]] = {}
        self._slots, self.has_unicode = 0, False

    def word(self, value: object) -> Word:
        cls = type(value)
        if cls in (int, bool, np.bool_) and -(2**63) <= value < 2**63:  # type: ignore[operator]
            return Word(SCALARS[cls], str(int(value)))  # type: ignore[call-overload]
        if cls in (float, np.float32):
            return Word(SCALARS[cls], float_bits(value))  # type: ignore[arg-type]
        key = value if cls is str else id(value)
        if key not in self._known:
            self._known[key] = value, self._convert(value, key)
        return self._known[key][1]

    def _convert(self, value: object, key: Hashable) -> Word:
        cls = self._classes.real(type(value))
        self.has_unicode |= isinstance(value, str) and not value.isascii()
        if isinstance(value, enum.Enum) and value in members_of(cls):
            return Word(self._types.members(cls), str(members_of(cls).index(value)))
        if isinstance(value, range | slice):
            return self._record(cls, (value.start, value.stop, value.step))
        if isinstance(value, tuple) and (hasattr(cls, "_fields") or (cls is tuple and len(value) <= _LONGEST_RECORD)):
            return self._record(cls, value)
        if (
            isinstance(value, (type, int, float, enum.Enum, *self.fixed))
            or cls is object
            or not self._classes.can_build(cls)
        ):
            return Word(self._types.static(value), "0")
        base = self._classes.modelled_base(cls)
        if type(value) is cls and base and base not in self._classes.converters:
            return Word(self._types.static(value), "0")
        shape = self._types.shape(cls, ("constant", key) if self._classes.is_container(cls) else None)
        fields: dict[str, Word] = {}
        if cls is not str:
            self._classes.watch.add(key, lambda: contents(value))
        word = self._add(shape, fields)
        self._known[key] = value, word
        try:
            for name, item in self.fields(value).items():
                fields[name] = self._buffer(item.items, cls, key) if isinstance(item, Items) else self.word(item)
                self._types.slot(shape, name)
                self._types.widen(shape.cell(name), (fields[name].atom,))
            if self._classes.sure_fields(cls) - {*fields}:
                raise Unsupported(f"uses a {cls.__name__} that lacks some of its fields")
        except Unsupported:
            del self._known[key]
            raise
        return word

    def fields(self, value: object) -> dict[str, object]:
        """Return the fields that an object has at run time."""
        if id(value) not in self._fields:
            self._fields[id(value)] = value, self._find_fields(value)
        return self._fields[id(value)][1]

    def _find_fields(self, value: object) -> dict[str, object]:
        fields = {self._classes.own_field(type(value), name): each for name, each in attributes(value).items()}
        if convert := self._classes.converters.get(self._classes.modelled_base(type(value))):
            model = convert(value)
            fields |= model if isinstance(model, dict) else vars(model)
            if isinstance(items := fields.get("_items"), Sequence) and isinstance(value, Sequence):
                fields["_items"] = Items(items)
        return fields

    def _record(self, cls: type, values: Sequence[object]) -> Word:
        words = [self.word(value) for value in values]
        return self._add(self._types.record(cls, cls, [(word.atom,) for word in words]), words)

    def _buffer(self, values: Sequence[object], owner: type, key: Hashable) -> Word:
        shape = self._types.shape(Buffer, str if owner is str else ("constant", key))
        words = [self.word(value) for value in values]
        self._types.widen(shape.cell(ITEM), self._types.join(*dict.fromkeys((word.atom,) for word in words)))
        return self._add(shape, words)

    def _add(self, atom: Atom, slots: dict[str, Word] | list[Word]) -> Word:
        self._slots += len(slots) + 1
        if self._slots > _MAX_SLOTS:
            raise Unsupported(f"uses tables with more than {_MAX_SLOTS:,} items")
        if isinstance(atom, Shape):
            self._types.widen(atom.cell(CONSTANT), (BOOL,))
        self._objects.append((atom, slots))
        return Word(atom, f"ptrtoint (ptr @c{len(self._objects) - 1} to i64)")

    def definition(self, number: int) -> str:
        """Return the data of `@c{number}`. Call it once no class gains fields any more."""
        atom, slots = self._objects[number]
        given = slots if isinstance(slots, list) else [slots.get(name) for name in self._types.layouts[atom.tag]]
        words = [f"i64 {word.atom.tag}, i64 {word.bits}" if word else "i64 0, i64 0" for word in given]
        header = (2**30 + number) << IDENTITY_SHIFT | len(words) << COUNT_SHIFT | READ_ONLY
        return f"@c{number} = private constant [{1 + 2 * len(words)} x i64] [{', '.join([f'i64 {header}', *words])}]"
