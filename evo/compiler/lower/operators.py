"""Operators, subscripts and iteration, for values of every type."""

import enum
from collections.abc import Callable
from types import FunctionType, GeneratorType, MethodType, ModuleType, UnionType

from evo.compiler.classes import MISSING
from evo.compiler.lower.calls import Calls
from evo.compiler.lower.flow import Test
from evo.compiler.lower.numbers import is_number
from evo.compiler.lower.objects import described
from evo.compiler.lower.values import Call, Keywords, Value
from evo.compiler.runtime import iterators
from evo.compiler.types import BOOL, FLOAT, FLOAT32, INT, NUMPY_BOOL, Record, Static, is_flags, is_member, members_of

_MIRRORED = {"eq": "eq", "ne": "ne", "lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}
_COMPARED_BY_IDENTITY = (type(None), type, FunctionType, ModuleType, type(len))
Attempt = tuple[Value, str, Value]  # an object, the name of its method, and the argument


class Operators(Calls):
    def truth(self, value: Value) -> Test:
        if {BOOL, INT, NUMPY_BOOL}.issuperset(value.type):
            return self.nonzero(value)
        return self.nonzero(self.cases(value, lambda each: self.boolean(self._truth(each))))

    def _truth(self, value: Value) -> Test:
        atom = value.atom
        if atom in (BOOL, INT, NUMPY_BOOL) or is_flags(atom):
            return self.nonzero(value)
        if atom in (FLOAT, FLOAT32):
            return self.let(f"fcmp une double {self.double(value)}, 0.0")
        if isinstance(atom, Static):
            self._require_understood(value)
            return bool(atom.value)
        if isinstance(atom, Record) and atom.cls in (tuple, dict):
            return bool(atom.parts)
        if method := self.special(value, "__bool__") or self.special(value, "__len__"):
            return self.truth(self.call(method, []))
        return self.truth(plain) if (plain := self.plain(value)) is not value else True

    def _require_understood(self, value: Value) -> None:
        atom = value.type[0]
        if isinstance(atom, Static) and not isinstance(atom.value, _COMPARED_BY_IDENTITY):
            if atom.cls.__eq__ is not object.__eq__ or hasattr(atom.cls, "__len__") or hasattr(atom.cls, "__bool__"):
                self.give_up(f"uses {described(atom)}")
        elif atom is NUMPY_BOOL:
            self.give_up(f"computes with {described(atom)}")

    def _pairs(self, left: Value, right: Value, lower: Callable[[Value, Value], Value]) -> Value:
        return self.cases(left, lambda a: self.cases(right, lambda b: lower(a, b), True), True)

    def _first_implemented(self, attempts: list[Attempt], otherwise: Callable[[], Value]) -> Value:
        """Call each method in turn, until one returns something other than NotImplemented."""
        if not attempts:
            return otherwise()
        (owner, name, argument), *rest = attempts
        if is_number(owner) or not (method := self.special(owner, name)):
            return self._first_implemented(rest, otherwise)
        result = self.call(method, [argument])
        others = tuple(atom for atom in result.type if getattr(atom, "value", None) is not NotImplemented)
        return self.either(
            self.is_among(result, others),
            lambda: self.narrow(result, others),
            lambda: self._first_implemented(rest, otherwise),
        )

    def _in_order(self, forward: Attempt, reflected: Attempt) -> list[Attempt]:
        """A subclass on the right goes first, if it has a method of its own."""
        a, b, name = forward[0].type[0].cls, reflected[0].type[0].cls, reflected[1]
        goes_first = (
            a is not b and issubclass(b, a) and self.classes.lookup(b, name) is not self.classes.lookup(a, name)
        )
        return [reflected, forward] if goes_first else [forward, reflected]

    def unmixed(self, value: Value, name: str) -> Value:
        """An IntEnum computes as its int, unless its class says otherwise."""
        found = self.classes.lookup(value.type[0].cls, name) if is_member(value.type[0]) else MISSING
        return (
            value
            if isinstance(found, FunctionType) and not self.classes.function(found).is_model
            else self.plain(value)
        )

    def binary(self, name: str, left: Value, right: Value, in_place: bool = False) -> Value:
        return self._pairs(left, right, lambda a, b: self._binary(name, a, b, in_place))

    def _binary(self, name: str, left: Value, right: Value, in_place: bool) -> Value:
        if name in ("and", "or", "xor") and is_flags(left.type[0]) and left.type == right.type:
            return Value(left.type, self.let(f"{name} i64 {left.bits}, {right.bits}"))
        a, b = self.unmixed(left, f"__{name}__"), self.unmixed(right, f"__r{name}__")
        if a is not left or b is not right:
            return self.binary(name, a, b)
        if is_number(a) and is_number(b):
            return self.arithmetic(name, a, b)
        if name in ("and", "or", "xor") and {BOOL, NUMPY_BOOL}.issuperset(a.type + b.type):
            return Value((NUMPY_BOOL,), self.let(f"{name} i64 {a.bits}, {b.bits}"))
        joins_tuples = name == "add" and self.is_tuple(a) and self.is_tuple(b) and self._is_plain(a, "__add__")
        if joins_tuples and len(a.record.parts + b.record.parts) <= 16:
            return self.record(tuple, self.parts(a) + self.parts(b))
        if name == "or" and all(isinstance(side.known, type | UnionType | None) for side in (a, b)):
            return self.table(UnionType, (a.known, b.known), lambda: a.known | b.known)  # type: ignore[operator]
        if name == "add" and type(a.known) is type(b.known) is str:
            return self.constant(a.known + b.known)
        for side in (a, b):
            if side.type == (FLOAT32,):  # NumPy would try the other side as an array.
                self.give_up("mixes a NumPy float32 with an object")
        attempts = self._in_order((a, f"__{name}__", b), (b, f"__r{name}__", a))
        return self._first_implemented(
            [(a, f"__i{name}__", b)] * in_place + attempts,
            lambda: self.give_up(f"uses an operator on {described(a.type[0])} and {described(b.type[0])}"),
        )

    def _is_plain(self, value: Value, name: str) -> bool:
        """Whether a subclass of tuple has left this method as it is."""
        return self.classes.lookup(value.atom.cls, name) is self.classes.lookup(tuple, name)

    def unary(self, name: str, value: Value) -> Value:
        def lower(each: Value) -> Value:
            if name == "invert" and is_flags(each.atom):
                return Value(each.type, self.let(f"xor i64 {each.bits}, {len(members_of(each.atom.cls)) - 1}"))
            if (plain := self.unmixed(each, f"__{name}__")) is not each:
                return self.unary(name, plain)
            return self.unary_number(name, each) if is_number(each) else self.call_special(each, f"__{name}__")

        return self.cases(value, lower)

    def compare(self, name: str, left: Value, right: Value) -> Value:
        return self._pairs(left, right, lambda a, b: self._compare(name, a, b))

    def _compare(self, name: str, left: Value, right: Value) -> Value:
        a, b = self.unmixed(left, f"__{name}__"), self.unmixed(right, f"__{_MIRRORED[name]}__")
        if a is not left or b is not right:
            return self.compare(name, a, b)
        if is_number(a) and is_number(b):
            return self.compare_numbers(name, a, b)
        if name == "ne" and all(self.classes.lookup(side.type[0].cls, "__ne__") is MISSING for side in (a, b)):
            return self.boolean(self.negated(self.truth(self._compare("eq", a, b))))
        if name == "eq" and type(a.known) is type(b.known) is str:
            return self.constant(a.known == b.known)

        def by_identity() -> Value:
            if name not in ("eq", "ne"):
                self.give_up(f"compares {described(a.type[0])} with {described(b.type[0])}")
            for side in (a, b):
                self._require_understood(side)
            are_alike = a.type[0].cls is MethodType and a.tag == b.tag and isinstance(a.type[0], Record)
            same = self.identical(self.part(a, 0), self.part(b, 0)) if are_alike else self.identical(a, b)
            return self.boolean(same if name == "eq" else self.negated(same))

        return self._first_implemented(
            self._in_order((a, f"__{name}__", b), (b, f"__{_MIRRORED[name]}__", a)), by_identity
        )

    def call_special(self, owner: Value, name: str, *arguments: Value) -> Value:
        def lower(each: Value) -> Value:
            each = self._as_container(each)
            if not (method := self.special(each, name)):
                self.give_up(f"needs `{name}` of {described(each.atom)}")
            return self.call(method, list(arguments))

        return self.cases(owner, lower)

    def _as_container(self, value: Value) -> Value:
        """Return the list that an Enum class acts as, the dict that `**kwargs` does, or the string of a StrEnum."""
        if isinstance(cls := value.known, enum.EnumType):
            return self.table(cls, "members", lambda: list(cls))
        if isinstance(atom := value.atom, Record) and isinstance(atom.kind, Keywords):
            return self.as_dict(value)
        return self.plain(value) if issubclass(atom.cls, str) else value

    def contains(self, container: Value, item: Value) -> Test:
        def lower(each: Value) -> Value:
            if is_flags(each.atom) and item.type == each.type:
                return self.boolean(self.identical(self.binary("and", each, item), item))
            each = self._as_container(each)
            if method := self.special(each, "__contains__"):
                return self.boolean(self.truth(self.call(method, [item])))
            return self.run(iterators.contains, each, item)

        return self.truth(self.cases(container, lower))

    def subscript(self, owner: Value, index: Value) -> Value:
        return self.cases(owner, lambda each: self._subscript(each, index))

    def _subscript(self, owner: Value, index: Value) -> Value:
        known = index.known
        if isinstance(owner.known, enum.EnumType):
            return self.subscript(self.attribute(owner, "__members__"), index)
        if isinstance(owner.known, type):
            return owner  # as in deque[int]()
        if self.is_tuple(owner) and self._is_plain(owner, "__getitem__"):
            positions = range(len(owner.record.parts))
            if isinstance(known, int) and -len(positions) <= known < len(positions):
                return self.part(owner, positions[known])
            if isinstance(known, slice):
                return self.record(tuple, [self.part(owner, at) for at in positions[known]])
        if type(owner.known) in (list, dict, str) and isinstance(known, int | str | enum.Enum):
            try:
                return self.constant(owner.known[known])  # type: ignore[index]
            except (LookupError, TypeError):
                pass
        return self.call_special(owner, "__getitem__", index)

    def iterator(self, value: Value) -> Value:
        """`iter(value)`, for a value with one atom."""
        value = self._as_container(value)
        if value.atom.cls is GeneratorType:
            return value
        if method := self.special(value, "__iter__"):
            return self.call(method, [])
        if self.special(value, "__getitem__"):
            return self.run(iterators.by_index, value)
        self.give_up(f"loops over {described(value.atom)}")

    def each(self, items: Value, body: Callable[[Value], None]) -> None:
        """Lower `body` for the items of an iterable. It returns on the path that asks for the next item."""
        frame = self.frame

        def on_yield(item: Value) -> None:
            generator, node, self.frame = self.frame, frame.node, frame
            try:
                body(item)
            finally:
                self.frame, frame.node = generator, node

        def drain(source: Value) -> None:
            if not (isinstance(source, Call) and self.can_lower_in_place(source)):
                source = self.run(iterators.drained, self.stored(source))
            assert isinstance(source, Call)
            self.in_place(source, on_yield)

        if len(items.type) > 3:  # The body is lowered once for each atom, so many are better off behind one iterator.
            drain(self.cases(items, self.iterator))
        else:
            self.cases(items, lambda each: drain(self.iterator(each)))

    def unpack(self, value: Value, count: int) -> list[Value]:
        if self.is_tuple(value) and len(value.record.parts) == count:
            return self.parts(value)
        if len(value.type) > 1:
            return self.parts(self.cases(value, lambda each: self.record(tuple, self.unpack(each, count))))
        if method := self.special(value, "_as_tuple"):
            return self.unpack(self.call(method, []), count)
        if value.atom.cls not in (list, tuple) or isinstance(value.atom, Record):
            value = self.run(iterators.first_few, value, self.constant(count + 1))
        size = self.field(value, "_size")
        self.require(self.let(f"icmp eq i64 {size.bits}, {count}"), f"unpacks other than {count} values", ValueError)
        return [self.item(value, self.constant(at)) for at in range(count)]
