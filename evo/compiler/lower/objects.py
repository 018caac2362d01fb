"""Objects in memory and their attributes. An object is a header word and then its slots, each a tag and bits."""

import dataclasses
import enum
import functools
import logging
from collections.abc import Callable, Hashable
from types import FunctionType, MethodType, ModuleType
from typing import NoReturn

from evo.compiler.classes import MISSING
from evo.compiler.library.primitives import Items
from evo.compiler.lower.flow import Test
from evo.compiler.lower.numbers import Numbers
from evo.compiler.lower.values import UNKNOWN, Bound, Keywords, Parts, Super, Value, Virtual
from evo.compiler.read import is_foreign
from evo.compiler.runtime import builtins, mappings, memory
from evo.compiler.runtime.strings import BEYOND_ASCII, TEXT_IS_READ
from evo.compiler.types import (
    CONSTANT,
    ITEM,
    TEXT,
    UNSET,
    Atom,
    Buffer,
    Record,
    Shape,
    Static,
    Type,
    is_member,
    members_of,
)

CHANGES_CONSTANT = "changes an object that was made outside the match, which all matches share"
# LLVM is told that slots of different kinds never overlap. Fields take turns among the kinds from FIELDS up.
HEADER, PART, BUFFER, FIELDS, KINDS = 0, 1, 2, 3, 35


def described(atom: Atom) -> str:
    if isinstance(atom, Static) and isinstance(atom.value, int):
        return "an int of more than 64 bits"
    if isinstance(atom, Static) and (atom.value is None or hasattr(atom.value, "__name__")):
        return f"`{getattr(atom.value, '__name__', None)}`"
    if atom is TEXT:
        return "text with a float or an object in it"
    package = atom.cls.__module__.partition(".")[0]
    name = f"{package + '.' if is_foreign(atom.cls) and package != 'builtins' else ''}{atom.cls.__name__}"
    return f"{'an' if name[0] in 'aeioAEIO' else 'a'} `{name}`"


class Objects(Numbers):
    # Slots

    def words(self, owner: str, index: int | str) -> tuple[str, str]:
        base = self.let(f"inttoptr i64 {owner} to ptr")
        if isinstance(index, str):
            base, index = self.let(f"getelementptr inbounds [2 x i64], ptr {base}, i64 {index}"), 0
        tag, bits = (self.let(f"getelementptr inbounds i64, ptr {base}, i64 {2 * index + at}") for at in (1, 2))
        return tag, bits

    def load(self, owner: str, index: int | str, type: Type, kind: int) -> Value:
        if len(type) == 1 and isinstance(type[0], Static):
            return self.typed(type, "0")
        tag, bits = self.words(owner, index)
        tag = self.let(f"load i64, ptr {tag}, !tbaa !{100 + 2 * kind}") if len(type) > 1 else ""
        return self.typed(type, self.let(f"load i64, ptr {bits}, !tbaa !{101 + 2 * kind}"), tag)

    def store(self, owner: str, index: int | str, value: Value, kind: int) -> None:
        tag, bits = self.words(owner, index)
        self.do(f"store i64 {value.tag}, ptr {tag}, !tbaa !{100 + 2 * kind}")
        self.do(f"store i64 {value.bits}, ptr {bits}, !tbaa !{101 + 2 * kind}")

    def constant(self, value: object) -> Value:
        made = super().constant(value)
        if self.program.constants.has_unicode:
            self.program.establish(BEYOND_ASCII)
        return made

    def header(self, owner: Value) -> str:
        return self.let(f"load i64, ptr {self.let(f'inttoptr i64 {owner.bits} to ptr')}, !tbaa !{100 + HEADER}")

    def require_writable(self, owner: Value) -> None:
        shape = owner.shape
        if shape.cell(CONSTANT).read(self.own):
            flag = self.let(f"and i64 {self.header(owner)}, {memory.READ_ONLY}")
            self.require(self.let(f"icmp eq i64 {flag}, 0"), CHANGES_CONSTANT)

    def note_store(self, owner: Shape | None, type: Type) -> None:
        if any(atom.tag & 1 for atom in type):
            self.own.stores.add(owner)

    def here(self) -> Hashable:
        """Return what tells this place in the program from others."""
        return self.own, self.frame.number, self.frame.node

    def new(self, shape: Shape) -> Value:
        return Value((shape,), self.let(f"call i64 @new{shape.tag}(ptr %arena)"))

    def new_object(self, cls: type) -> Value:
        if hasattr(cls, "__deepcopy__") and self.classes.lookup(cls, "__deepcopy__") is not MISSING:
            self.program.establish(builtins.COPIES_ITSELF)
        return self.new(self.types.shape(cls, self.here() if self.classes.is_container(cls) else None))

    def new_buffer(self, count: str) -> Value:
        return Value((self.types.shape(Buffer, self.here()),), self.let(f"call i64 @allocate(ptr %arena, i64 {count})"))

    def set_item(self, buffer: Value, index: int | str, value: Value) -> None:
        value = self.stored(value)
        shape = buffer.shape
        self.types.widen(shape.cell(ITEM), value.type)
        self.note_store(shape, value.type)
        self.store(buffer.bits, index, value, BUFFER)

    def new_list(self, items: list[Value]) -> Value:
        made, buffer = self.new_object(list), self.new_buffer(str(len(items) or 4))
        for at, item in enumerate(items):
            self.set_item(buffer, at, item)
        self.set_field(made, "_items", buffer)
        self.set_field(made, "_size", self.constant(len(items)))
        return made

    # Records

    def record(self, cls: type, parts: list[Value], kind: Hashable = None) -> Parts:
        return Parts(self.types.record(cls, kind or cls, [part.type for part in parts]), parts)

    def stored_record(self, value: Parts) -> Value:
        parts = [self.stored(part) for part in value.parts]
        address = self.let(f"call i64 @allocate(ptr %arena, i64 {len(parts)})")
        for at, part in enumerate(parts):
            self.store(address, at, part, PART)
        return Value(self.record(value.record.cls, parts, value.record.kind).type, address)

    def part(self, value: Value, at: int) -> Value:
        if isinstance(value, Parts):
            return value.parts[at]
        if isinstance(known := value.known, tuple | range | slice):
            return self.constant(known[at] if isinstance(known, tuple) else (known.start, known.stop, known.step)[at])
        record = value.record
        return self.load(value.bits, at, record.parts[at], PART)

    def parts(self, value: Value) -> list[Value]:
        record = value.record
        return [self.part(value, at) for at in range(len(record.parts))]

    def is_tuple(self, value: Value) -> bool:
        """Whether it is a tuple whose length is known."""
        return len(value.type) == 1 and isinstance(value.atom, Record) and issubclass(value.atom.cls, tuple)

    # Fields

    def field(self, owner: Value, name: str, otherwise: Callable[[], Value] | None = None) -> Value:
        """Without `otherwise`, the field is sure to be there."""
        shape = owner.shape
        if owner.known is not UNKNOWN and not self.classes.is_container(shape.cls):
            known = self.program.constants.fields(owner.known).get(name, MISSING)
            if known is not MISSING and not isinstance(known, Items):
                return self.constant(known)
        if not (type := shape.cell(name).read(self.own)):
            return otherwise() if otherwise else self.typed((), "0")
        slot = self.types.slot(shape, name)
        kind = FIELDS + (shape.tag + slot) % (KINDS - FIELDS)
        if not otherwise or name in self.classes.sure_fields(shape.cls):
            return self.load(owner.bits, slot, type, kind)
        value = self.load(owner.bits, slot, (UNSET, *type), kind)
        return self.either(self.is_among(value, [UNSET]), otherwise, lambda: self.typed(type, value.bits, value.tag))

    def set_field(self, owner: Value, name: str, value: Value) -> None:
        value = self.stored(value)
        shape = owner.shape
        self.types.widen(shape.cell(name), value.type)
        self.note_store(shape, value.type)
        if name not in self.types.layouts[shape.tag]:
            self.program.cell(("fields", shape.tag)).changed()
        self.store_field(owner, name, value)

    def store_field(self, owner: Value, name: str, value: Value) -> None:
        slot = self.types.slot(owner.shape, name)
        self.store(owner.bits, slot, value, FIELDS + (owner.shape.tag + slot) % (KINDS - FIELDS))

    # Attributes

    def special(self, owner: Value, name: str) -> Value | None:
        """Return a method of the value's class, bound to it. The value has one atom."""
        found = self.classes.lookup(owner.atom.cls, name)
        if found is MISSING and owner.atom is TEXT and hasattr(str, name):
            self.read_text()
        if found is MISSING or found is None or (isinstance(owner.atom, Static) and owner.known is not None):
            return None
        return self._bound(found, owner, owner.atom.cls)

    def read_text(self) -> NoReturn:
        self.program.establish(TEXT_IS_READ)
        self.give_up(f"looks into {described(TEXT)}")

    def attribute(self, owner: Value, name: str, missing: Callable[[], Value] | None = None) -> Value:
        return self.cases(owner, lambda each: self._attribute(each, name, missing))

    def _attribute(self, owner: Value, name: str, missing: Callable[[], Value] | None) -> Value:
        atom = owner.atom

        def absent() -> Value:
            if (fallback := self.classes.lookup(atom.cls, "__getattr__")) is not MISSING and not missing:
                return self.run(fallback, owner, self.constant(name))
            if atom is TEXT and not missing:
                self.read_text()
            if missing and fallback is MISSING and not hasattr(atom.cls, name):
                return missing()
            self.give_up(f"uses `.{name}` of {described(atom)}")

        if name == "__class__":
            return self.constant(atom.cls)
        if isinstance(atom, Static):
            return self._static_attribute(atom.value, name, absent)
        if isinstance(atom, Record):
            if isinstance(atom.kind, Super):
                return self.cases(self.part(owner, 0), lambda me: self._inherited(me, atom.kind.cls, name))  # type: ignore[attr-defined]
            if isinstance(atom.kind, Keywords):
                return self.attribute(self.as_dict(owner), name, missing)
            if name in (fields := getattr(atom.cls, "_fields", ())):
                return self.part(owner, fields.index(name))
        if isinstance(atom, Shape) and (base := self._base_for_model(atom.cls, name)):
            found = self.classes.lookup(base, name)
            return self.field(owner, name, absent) if found is MISSING else self._bound(found, owner, atom.cls)
        found = self.classes.lookup(atom.cls, name)
        if is_member(atom) and not isinstance(found, FunctionType | property | classmethod | staticmethod):
            return self._member_attribute(owner, name, absent)

        def from_class() -> Value:
            return absent() if found is MISSING else self._bound(found, owner, atom.cls)

        if isinstance(atom, Shape) and not isinstance(found, property):
            return self.field(owner, self._field_name(atom.cls, name), from_class)
        return from_class()

    def _base_for_model(self, cls: type, name: str) -> type | None:
        """Return the modelled base of an author's class, if a model uses this name and must not see the author's.

        That goes for what the model has made up, and for the methods of a class in C, which do not call each other.
        """
        function = self.frame.function
        base = self.classes.modelled_base(cls) if function.is_model and not is_foreign(cls) else None
        if not base or base is cls:
            return None
        if name in self.classes.private_names(cls):
            return base
        is_in_c = not isinstance(vars(base).get("__init__"), FunctionType)
        is_in_method = function.origin.__code__.co_varnames[:1] == ("self",)
        is_method = not name.startswith("__") and self.classes.lookup(base, name) is not MISSING
        return base if is_in_c and is_in_method and is_method else None

    def _field_name(self, cls: type, name: str) -> str:
        return name if self.frame.function.is_model else self.classes.own_field(cls, name)

    def _bound(self, found: object, owner: Value | None, cls: type) -> Value:
        """Return what a class's member becomes when it is read from an object, or from the class if `owner` is None."""
        if isinstance(found, staticmethod):
            return self.constant(found.__func__)
        if isinstance(found, classmethod):
            return self.record(MethodType, [self.constant(cls)], Bound(found.__func__))  # type: ignore[arg-type]
        if owner is None:
            return self.constant(found)
        if isinstance(found, FunctionType) or hasattr(found, "cache_info"):
            return self.record(MethodType, [owner], Bound(found))  # type: ignore[arg-type]
        if isinstance(found, property):
            return self.run(found.fget, owner)
        if isinstance(found, functools.cached_property) and found.attrname and isinstance(owner.atom, Shape):
            value = self.stored(self.run(found.func, owner))
            self.require_writable(owner)
            self.set_field(owner, found.attrname, value)
            return value
        if hasattr(type(found), "__get__"):
            self.give_up(f"uses a descriptor of the class `{type(found).__name__}`")
        return self.constant(found)

    def _inherited(self, me: Value, after: type, name: str) -> Value:
        cls = me.known if isinstance(me.known, type) else me.atom.cls
        if (found := self.classes.lookup(cls, name, after)) is not MISSING:
            return self._bound(found, None if me.known is cls else me, cls)
        if name not in ("__init__", "__setattr__"):
            self.give_up(f"uses `super().{name}`")
        return self.record(MethodType, [me], Bound(getattr(object, name)))

    def _static_attribute(self, owner: object, name: str, absent: Callable[[], Value]) -> Value:
        if isinstance(owner, type):
            if (found := self.classes.lookup(owner, name)) is not MISSING and not issubclass(owner, enum.Enum):
                return self._bound(found, None, owner)
            if name == "__members__" and issubclass(owner, enum.Enum):
                return self.table(owner, name, lambda: dict(owner.__members__))
        if isinstance(
            owner, (ModuleType, type, FunctionType, dataclasses.Field, logging.Logger, *self.program.constants.fixed)
        ):
            if isinstance(owner, ModuleType | FunctionType):
                self.classes.watch.add((owner, name), lambda: [vars(owner).get(name)])
            found = self.program.tables.setdefault((id(owner), name), getattr(owner, name, MISSING))
            return absent() if found is MISSING else self.constant(found)
        return absent() if owner is None else self.give_up(f"uses {described(self.types.static(owner))}")

    def table(self, cls: type, name: Hashable, make: Callable[[], object]) -> Value:
        """Return a constant that lowering makes up, the same one each time."""
        if (cls, name) not in self.program.tables:
            self.program.tables[cls, name] = make()
        return self.constant(self.program.tables[cls, name])

    def _member_attribute(self, member: Value, name: str, absent: Callable[[], Value]) -> Value:
        members = members_of(member.atom.cls)
        if not all(hasattr(each, name) for each in members):
            return absent()
        if member.known is not UNKNOWN:
            return self.constant(getattr(member.known, name))
        values = self.table(member.atom.cls, f".{name}", lambda: [getattr(each, name) for each in members])
        return self.item(values, self.integer(member.bits))

    def plain(self, value: Value) -> Value:
        """Return the int or string that a member of an IntEnum or a StrEnum also is, or else the value itself."""
        if not any(is_member(atom) and issubclass(atom.cls, int | str | float) for atom in value.type):
            return value
        if len(value.type) > 1:
            return self.cases(value, self.plain)
        values = [each.value for each in members_of(value.atom.cls)]
        if (
            value.known is UNKNOWN
            and type(first := values[0]) is int
            and values == [*range(first, first + len(values))]
        ):
            return self.integer(self.let(f"add i64 {value.bits}, {first}"))
        return self.attribute(value, "_value_")

    def item(self, sequence: Value, index: Value) -> Value:
        """Return an item of a buffer, a list or a tuple, with no test of the index."""
        if isinstance(record := sequence.atom, Record):
            if index.known in range(len(record.parts)):
                return self.part(sequence, index.known)  # type: ignore[arg-type]
            if isinstance(sequence, Parts) and is_flat(sequence):
                return self._selected(sequence.parts, index)
            sequence = self.stored(sequence)
            record = sequence.record
            return self.load(sequence.bits, index.bits, self.types.join(*record.parts), PART)
        buffer = sequence if sequence.atom.cls is Buffer else self.field(sequence, "_items")
        shape = buffer.shape
        return self.load(buffer.bits, index.bits, shape.cell(ITEM).read(self.own), BUFFER)

    def _selected(self, values: list[Value], index: Value) -> Value:
        tag, bits = "0", "0"
        for at, value in enumerate(values):
            is_it = self.let(f"icmp eq i64 {index.bits}, {at}") if at else "true"
            tag = self.let(f"select i1 {is_it}, i64 {value.tag}, i64 {tag}")
            bits = self.let(f"select i1 {is_it}, i64 {value.bits}, i64 {bits}")
        return self.typed(self.types.join(*(value.type for value in values)), bits, tag)

    def set_attribute(self, owner: Value, name: str, value: Value, directly: bool = False) -> None:
        """`directly` passes over the class's `__setattr__`."""
        if len(owner.type) > 1:
            value = self.stored(value)
            self.cases(owner, lambda each: self.set_attribute(each, name, value, directly))
            return
        if not isinstance(atom := owner.atom, Shape):
            self.give_up(f"sets `.{name}` of {described(atom)}, which all matches share")
        base = self._base_for_model(atom.cls, name)
        found = self.classes.lookup(base or atom.cls, name)
        if not (directly or base) and (setter := self.special(owner, "__setattr__")):
            self.call(setter, [self.constant(name), value])
        elif isinstance(found, property):
            self.run(found.fset, owner, value)
        elif hasattr(type(found), "__set__"):
            self.give_up(f"uses a descriptor of the class `{type(found).__name__}`")
        elif not (self.frame.function.is_model or atom.cls.__dictoffset__ or hasattr(atom.cls, name)):
            self.give_up(f"sets `.{name}`, which {described(atom)} cannot have")
        else:
            self.require_writable(owner)
            self.set_field(owner, self._field_name(atom.cls, name), value)

    def as_dict(self, keywords: Value) -> Value:
        record = keywords.record
        assert isinstance(record.kind, Keywords)
        made = self.run(dict)
        for name, part in zip(record.kind.names, self.parts(keywords), strict=True):
            self.run(mappings.Dict.__setitem__, made, self.constant(name), part)
        return made

    def identical(self, left: Value, right: Value) -> Test:
        """`left is right`. Equal numbers count as one object."""
        if not {atom.tag for atom in left.type} & {atom.tag for atom in right.type}:
            return False
        left, right = self.stored(left), self.stored(right)
        if left.known is not UNKNOWN is not right.known:
            return left.bits == right.bits
        same_tag = left.tag == right.tag or self.let(f"icmp eq i64 {left.tag}, {right.tag}")
        if any(len(side.type) == 1 and isinstance(side.atom, Static) for side in (left, right)):
            return same_tag
        same_bits = self.let(f"icmp eq i64 {left.bits}, {right.bits}")
        return same_bits if same_tag is True else self.let(f"and i1 {same_tag}, {same_bits}")


def is_flat(record: Parts) -> bool:
    return len(record.parts) <= 4 and not any(isinstance(part, Virtual) for part in record.parts)
