"""Calls: binding arguments, and then calling a specialisation or lowering the function in place."""

import enum
import functools
import logging
import operator
import random
from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterator
from types import BuiltinFunctionType, FunctionType, GeneratorType, MethodType, ModuleType

from evo.compiler import float32
from evo.compiler.classes import CREATE, MISSING
from evo.compiler.errors import Unsupported
from evo.compiler.lower.objects import Objects, described
from evo.compiler.lower.values import (
    Arguments,
    Bound,
    Call,
    Closure,
    Frame,
    Keywords,
    Lambda,
    Named,
    Parts,
    Value,
    Variable,
    Virtual,
)
from evo.compiler.program import Signature, Specialisation, Spread
from evo.compiler.read import Function, generated, is_foreign
from evo.compiler.runtime import builtins, draws, mappings
from evo.compiler.types import ITEM, UNSET, Atom, Box, Record, Shape, Static, Type, members_of

Primitive = Callable[..., Value]
PRIMITIVES: dict[int, Primitive] = {}  # by the id of the function that each lowers, or of its code
# Among a call's named arguments: a tuple for `*args` whose length, or a dict for `**kwargs` whose names, may vary.
OTHER_ITEMS, OTHER_NAMES = "*", "**"
RESUME_AT = ".resume"  # a generator's field that says which `yield` it stopped at
_GLOBAL_RANDOM = random.random.__self__  # type: ignore[attr-defined]
_TINY = ("pack", "to_tuple", "_as_tuple")  # In place, what these return need not be made.
_MAX_SPREAD, _MAX_IN_PLACE = 12, 24


def is_fleeting(value: Value) -> bool:
    """Whether it holds a function or a generator that is cheaper if it is never made."""
    return any(map(is_fleeting, value.parts)) if isinstance(value, Parts) else isinstance(value, Virtual)


class Calls(Objects):
    @abstractmethod
    def lower_body(self) -> None:
        """Lower the statements of the current frame, and add the paths that leave it to its `returns`."""

    # Variables

    def _home(self, name: str, frame: Frame) -> tuple[Variable, bool] | None:
        """Return where a variable is, and whether that holds its box."""
        owner = frame.function.owner(name)
        while owner and frame.function is not owner and frame.around:
            frame = frame.around
        return ((frame.number, name), frame.function is not owner or name in frame.boxed) if owner else None

    def variable(self, name: str) -> Value:
        if not (home := self._home(name, self.frame)):
            if (function := self.frame.function).is_users:
                self.classes.watch.add((function.origin, name), lambda: [function.origin.__globals__.get(name)])
            return self.constant(function.outside(name))
        value, unset = self.variables.get(home[0]), f"uses `{name}` before it has a value"
        if not value:
            self.give_up(unset)
        if home[1]:
            return self.field(value, ITEM, lambda: self.give_up(unset))
        if value.type[0] is UNSET:
            self.require(self.negated(self.is_among(value, [UNSET])), unset)
            value = self.variables[home[0]] = self.narrow(value, value.type[1:])
        return value

    def plain_variable(self, name: str) -> Variable | None:
        home = self._home(name, self.frame)
        return home[0] if home and not home[1] else None

    def set_variable(self, name: str, value: Value) -> None:
        if not (home := self._home(name, self.frame)):
            reason = f"assigns to `{name}`, which all matches share"
            self.own.refusal = (place, reason) if (place := self.place()) else None
            self.give_up(reason)
        if home[1]:
            self.set_field(self.variables[home[0]], ITEM, value)
        else:
            self.variables[home[0]] = self.lasting(value)

    def lasting(self, value: Value) -> Value:
        """Return the value in a form that can be used many times, and after its frame has gone."""
        return self.stored(value) if is_fleeting(value) else value

    def _boxes(self, function: Function, around: Frame | list[Value]) -> list[Value]:
        if isinstance(around, list):
            return around
        homes = [self._home(name, around) for name in function.captured]
        if not all(home and home[1] for home in homes):
            for name in function.captured:
                self.program.establish((function.owner(name), name))
            raise Unsupported("makes a closure")  # It is lowered again, with boxes.
        return [self.variables[home[0]] for home in homes if home]

    def stored(self, value: Value) -> Value:
        if isinstance(value, Parts):
            return self.stored_record(value)
        if isinstance(value, Lambda):
            parts = [*value.defaults.values(), *self._boxes(value.function, value.frame)]
            return self.stored(self.record(FunctionType, parts, Closure(value.function, tuple(value.defaults))))
        if isinstance(value, Call):
            arguments = [self.stored(each) for each in value.arguments + self._boxes(value.function, value.around)]
            body = self.program.specialise(value.function, tuple(self.types.current(a.type) for a in arguments))
            made = self.new(self.types.shape(GeneratorType, kind=body))
            self.program.tables[made.atom.tag] = body
            for at, argument in enumerate(arguments):
                self.set_field(made, str(at), argument)
            self.set_field(made, RESUME_AT, self.constant(0))
            return made
        return value

    # Calling

    def call(self, callee: Value, arguments: Arguments, named: Named | None = None) -> Value:
        named = named or {}
        if len(callee.type) > 1:
            return self.cases(callee, lambda each: self.call(each, arguments, named))
        if isinstance(callee, Lambda):
            bound = self._bind(callee.function, arguments, named, callee.defaults.get)
            return self._begin(Call(callee.function, bound, callee.frame))
        if isinstance(atom := callee.atom, Static):
            return self._call_object(atom.value, arguments, named)
        if isinstance(atom, Record) and isinstance(atom.kind, Bound):
            return self._call_object(atom.kind.method, [self.part(callee, 0), *arguments], named)
        if isinstance(atom, Record) and isinstance(atom.kind, Closure):
            (function, names), parts = atom.kind, self.parts(callee)
            bound = self._bind(function, arguments, named, dict(zip(names, parts, strict=False)).get)
            return self._begin(Call(function, bound, parts[len(names) :]))
        if method := self.special(callee, "__call__"):
            return self.call(method, arguments, named)
        self.give_up(f"calls {described(atom)}")

    def _call_object(self, callee: object, arguments: Arguments, named: Named) -> Value:
        if primitive := PRIMITIVES.get(id(getattr(callee, "__code__", callee))):
            return primitive(self, arguments, named)
        if isinstance(callee, type):
            return self._construct(callee, arguments, named)
        callee = float32.model(self.classes.model(callee))
        if isinstance(callee, FunctionType) and not is_foreign(callee):
            function = self.classes.function(callee)
            defaults = dict(zip(function.positional[::-1], (callee.__defaults__ or ())[::-1], strict=False))
            defaults |= callee.__kwdefaults__ or {}
            bound = self._bind(
                function, arguments, named, lambda n: self.constant(defaults[n]) if n in defaults else None
            )
            return self._begin(Call(function, bound, []))
        if isinstance(callee, functools.partial):
            given = {name: self.constant(value) for name, value in callee.keywords.items()}
            return self._call_object(callee.func, [*map(self.constant, callee.args), *arguments], given | named)
        if hasattr(callee, "cache_info"):  # functools.cache and lru_cache
            return self._call_object(callee.__wrapped__, arguments, named)  # type: ignore[attr-defined]
        owner = getattr(callee, "__self__", None)
        if isinstance(callee, MethodType | BuiltinFunctionType) and not isinstance(owner, ModuleType | None):
            if isinstance(owner, logging.Logger) and callee.__name__ in builtins.LOG_LEVELS:
                return self.run(builtins.ignore)
            me = self.run(draws.generator) if owner is _GLOBAL_RANDOM else self.constant(owner)
            if isinstance(callee, MethodType) and not is_foreign(callee.__func__):
                return self._call_object(callee.__func__, [me, *arguments], named)
            if not isinstance(me.atom, Static):
                return self.call(self.attribute(me, callee.__name__), arguments, named)
        module = (getattr(callee, "__module__", None) or type(callee).__module__).partition(".")[0].lstrip("_")
        name = getattr(callee, "__qualname__", getattr(callee, "__name__", type(callee).__name__))
        self.give_up(f"calls `{'' if module == 'builtins' else module + '.'}{name}`")

    def _construct(self, cls: type, arguments: Arguments, named: Named) -> Value:
        if isinstance(constructor := self.classes.constructors.get(cls) or self.classes.model(cls), FunctionType):
            return self._call_object(constructor, arguments, named)
        if issubclass(cls, enum.Enum) and self.classes.lookup(cls, "_missing_") is MISSING:
            return self.run(builtins.member_with_value, self.table(cls, "all", lambda: members_of(cls)), *arguments)
        if issubclass(cls, tuple) and hasattr(cls, "_fields") and cls.__new__.__module__ != cls.__module__:
            return self.record(cls, self.parts(self._call_object(self._packer(cls), arguments, named)))
        if (
            not self.classes.can_build(cls)
            or getattr(cls, "__abstractmethods__", None)
            or type(cls).__call__ is not type.__call__
        ):
            self.give_up(f"makes {described(Atom(cls, 0))}")
        if issubclass(cls, int | float | str | tuple):
            self.give_up(f"makes a subclass of `{cls.__mro__[-2].__name__}`")
        made = self.new_object(cls)
        if create := getattr(self.classes.model(self.classes.modelled_base(cls)), CREATE, None):
            self.run(create, made)
        if init := self.special(made, "__init__"):
            self.call(init, arguments, named)
        elif arguments or named:
            self.give_up(f"gives `{cls.__name__}` arguments that it does not take")
        return made

    def _packer(self, cls: type) -> FunctionType:
        """Return a function that takes what a NamedTuple does, and returns its fields as a plain tuple."""
        if (cls, "pack") not in self.program.tables:
            names = "".join(f"{name}, " for name in cls._fields)  # type: ignore[attr-defined]
            packer = self.program.tables[cls, "pack"] = generated(f"def pack({names}): return ({names})", {})
            packer.__defaults__ = cls.__new__.__defaults__
        return self.program.tables[cls, "pack"]  # type: ignore[return-value]

    def _bind(
        self, function: Function, arguments: Arguments, named: Named, default: Callable[[str], Value | None]
    ) -> Arguments:
        """Return a value for each of the function's parameters."""
        given, extra = dict(zip(function.positional, arguments, strict=False)), arguments[len(function.positional) :]
        by_name = {*function.positional[len(function.node.args.posonlyargs) :], *function.keyword_only}
        others = {name: value for name, value in named.items() if name not in by_name and name != OTHER_ITEMS}
        fits = (function.rest or not extra) and (function.keywords or not others) and not by_name & {*given} & {*named}
        given |= {name: value for name, value in named.items() if name in by_name}
        values = [given.get(name) or default(name) for name in function.positional + function.keyword_only]
        if not fits or None in values:
            self.give_up(f"gives `{function.node.name}` arguments that the compiler does not take")
        if function.rest:
            rest, more = self.record(tuple, extra), named.get(OTHER_ITEMS)
            values.append(self.run(operator.add, rest, more) if more and extra else more or rest)
        if function.keywords and OTHER_NAMES in others:
            for name in [name for name in others if name != OTHER_NAMES]:
                self.run(mappings.Dict.__setitem__, others[OTHER_NAMES], self.constant(name), others[name])
            values.append(others[OTHER_NAMES])
        elif function.keywords:
            values.append(self.record(dict, list(others.values()), Keywords(tuple(others))))
        return [value for value in values if value]

    def _begin(self, call: Call) -> Value:
        function = call.function
        if not function.is_model and isinstance(call.around, list):
            call.arguments = [self.lasting(argument) for argument in call.arguments]
        if function.is_generator:
            return call
        is_tiny = function.node.name == "__iter__" or (function.node.name in _TINY and not function.is_users)
        is_cheaper_in_place = isinstance(call.around, Frame) or is_tiny or any(map(is_fleeting, call.arguments))
        if is_cheaper_in_place and len(self.frame.chain()) < _MAX_IN_PLACE:
            return self.in_place(call)
        operands: list[str] = []
        signature = tuple(self._pass(each, operands) for each in call.arguments + self._boxes(function, call.around))
        return self.invoke(self.program.specialise(function, signature), operands)

    def _pass(self, value: Value, operands: list[str], depth: int = 0) -> Type | Spread:
        if isinstance(value, Parts) and len(value.parts) <= _MAX_SPREAD and depth < 3:
            parts = tuple(self._pass(part, operands, depth + 1) for part in value.parts)
            return Spread(value.record.cls, value.record.kind, parts)
        value = self.stored(value)
        operands += [value.bits, value.tag][: 1 + (len(value.type) > 1)]
        return self.types.current(value.type)

    def receive(self, signature: Signature, names: Iterator[str]) -> Arguments:
        """Return the arguments that `_pass` has turned into operands."""
        return [
            self.record(each.cls, self.receive(each.parts, names), each.kind)
            if isinstance(each, Spread)
            else self.typed(each, next(names), next(names) if len(each) > 1 else "")
            for each in signature
        ]

    def invoke(self, callee: Specialisation, operands: list[str], arena: str = "%arena") -> Value:
        self.own.callees[callee] = None
        self.note()
        pair = self.let(f"call fastcc {{i64, i64}} {callee.name}(ptr {', i64 '.join([arena, *operands])})")
        tag, bits = (self.let(f"extractvalue {{i64, i64}} {pair}, {at}") for at in (0, 1))
        succeeded = self.let(f"icmp sge i64 {tag}, 0")
        if arena != "%arena":
            for name in ("@place", "@reason") * self.program.explains:
                choice = f"i64 {self.let(f'load i64, ptr {name}')}, i64 {self.let(f'load i64, ptr {name}.kept')}"
                self.do(f"store i64 {self.let(f'select i1 {self.negated(succeeded)}, {choice}')}, ptr {name}.kept")
            return self.boolean(succeeded)
        self.pass_on(succeeded)
        return self.typed(callee.result.read(self.own), bits, tag)

    def call_in(self, arena: Value, function: FunctionType, arguments: Arguments) -> Value:
        operands: list[str] = []
        signature = tuple(self._pass(each, operands) for each in arguments)
        callee = self.program.specialise(self.classes.function(function), signature)
        return self.invoke(callee, operands, self.let(f"inttoptr i64 {arena.bits} to ptr"))

    def resume(self, generator: Value) -> Value:
        """Return what a generator in memory yields next, or DONE."""
        body = self.program.tables[generator.atom.tag]
        assert isinstance(body, Specialisation) and isinstance(generator.atom, Shape)
        self.program.refresh(body)
        return self.invoke(body, [generator.bits])

    def enter(self, arguments: Arguments) -> None:
        """Give the current frame its parameters, and then the boxes of what it captures, if they are given."""
        function, number = self.frame.function, self.frame.number
        values = dict(zip(function.parameters + function.captured, arguments, strict=False))
        for name in sorted(function.locals):
            if self.program.holds((function, name), self.own):
                self.frame.boxed.add(name)
                for changed in self.own.loops.values():  # They may remember its type from before it had a box.
                    changed.pop((number, name), None)
                box = self.new(self.types.shape(Box, (self.own, number, name)))
                if name in values:
                    self.set_field(box, ITEM, values[name])
                values[name] = box
        self.variables |= {(number, name): value for name, value in values.items()}

    def can_lower_in_place(self, call: Call) -> bool:
        chain = [frame.function for frame in self.frame.chain()]
        return len(chain) < _MAX_IN_PLACE and (call.function.is_model or call.function not in chain)

    def in_place(self, call: Call, on_yield: Callable[[Value], None] | None = None) -> Value:
        caller = self.frame
        key: Hashable = (self.own, caller.number, caller.node, call.function)
        number = self.program.frames.setdefault(key, len(self.program.frames) + 1)
        while any(name[0] == number for name in self.variables):  # It is under way already, as in zip(items, items).
            number = self.program.frames.setdefault((key, number), len(self.program.frames) + 1)
        around, boxes = (None, call.around) if isinstance(call.around, list) else (call.around, [])
        frame = self.frame = Frame(call.function, number, caller, around, call.function.node, on_yield)
        try:
            self.enter(call.arguments + boxes)
            self.lower_body()
        finally:
            self.frame = caller
        for edge in frame.returns:
            for name in [name for name in edge.variables if name[0] == number]:
                del edge.variables[name]
        return self.meet(frame.returns)
