"""Blocks, branches and loops, in SSA form, and the ways to fail.

A function returns a tag and bits. A negative tag says that it failed, and the arena's ERROR word says how: with an
exception that a handler may take, or with 0 for "only CPython knows".
"""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import NoReturn

from evo.compiler.errors import Unsupported
from evo.compiler.lower.values import UNKNOWN, Arguments, Block, Edge, Frame, Named, Value, Variable, Variables, Virtual
from evo.compiler.program import Place, Program, Specialisation
from evo.compiler.runtime import memory
from evo.compiler.types import BOOL, FLOAT, INT, NUMBERS, UNSET, Atom, Static, Type

Test = str | bool  # an i1, or its value if that is known
_UNSET = Value((UNSET,))


class Dead(Exception):
    """The path that was being lowered has ended."""


class Flow(ABC):
    def __init__(self, program: Program, own: Specialisation):
        self.program, self.own, self.types, self.classes = program, own, program.types, program.classes
        self.blocks: list[Block] = []
        self.variables: Variables = {}
        self.frame = Frame(own.function, 0, None, None, own.function.node)
        self.exits: dict[str, int | None] = {}  # the blocks that fail, and the ERROR that each sets
        self.results: list[tuple[Value, Block]] = []  # what is returned, and from where
        self._names = 0
        self._tests: dict[str, str] = {}  # the i1 behind a bool's bits
        self.block = self.new_block()

    @abstractmethod
    def stored(self, value: Value) -> Value:
        """Return the value with a tag and bits, making it in memory if it is virtual."""

    @abstractmethod
    def call(self, callee: Value, arguments: Arguments, named: Named | None = None) -> Value: ...

    def constant(self, value: object) -> Value:
        atom, bits = self.program.constants.word(self.classes.real(value) if isinstance(value, type) else value)
        return Value((atom,), bits, known=atom.value if isinstance(atom, Static) else value)

    def run(self, function: object, *arguments: Value) -> Value:
        """Call a Python function, as a rule one of the run-time library's."""
        return self.call(self.constant(function), list(arguments))

    # Instructions

    def name(self) -> str:
        self._names += 1
        return f"%v{self._names}"

    def new_block(self) -> Block:
        self.program.count_block()
        self.blocks.append(block := Block(self.name()))
        return block

    def do(self, line: str) -> None:
        self.block.lines.append(line)

    def let(self, instruction: str) -> str:
        self.block.lines.append(f"{(name := self.name())} = {instruction}")
        return name

    def declared(self, name: str, result: str, parameters: str, attributes: str = "") -> str:
        self.program.symbols[name] = f"declare {result} @{name}({parameters}) nounwind {attributes}"
        return f"{result} @{name}"

    def arena_word(self, index: int) -> str:
        return self.let(f"getelementptr i64, ptr %arena, i64 {index}")

    def integer(self, bits: str) -> Value:
        return Value((INT,), bits)

    def boolean(self, test: Test) -> Value:
        if isinstance(test, bool):
            return self.constant(test)
        self._tests[bits := self.let(f"zext i1 {test} to i64")] = test
        return Value((BOOL,), bits)

    def nonzero(self, value: Value) -> Test:
        if value.known is not UNKNOWN:
            return value.bits != "0"
        return self._tests.get(value.bits) or self.let(f"icmp ne i64 {value.bits}, 0")

    def negated(self, test: Test) -> Test:
        return not test if isinstance(test, bool) else self.let(f"xor i1 {test}, true")

    def is_among(self, value: Value, atoms: Sequence[Atom]) -> Test:
        """`atoms` are some of the value's own."""
        if len(atoms) in (0, len(value.type)):
            return bool(atoms)
        test = "false"
        for atom in atoms:
            test = self.let(f"or i1 {test}, {self.let(f'icmp eq i64 {value.tag}, {atom.tag}')}")
        return test

    # Paths

    def leave(self, value: Value | None = None) -> Edge:
        return Edge(self.block, self.variables, value)

    def fork(self, test: Test) -> tuple[list[Edge], list[Edge]]:
        """Return the paths on which the test holds, and those on which it does not."""
        if isinstance(test, bool):
            return ([self.leave()], []) if test else ([], [self.leave()])
        yes, no = self.new_block(), self.new_block()
        self.do(f"br i1 {test}, label {yes.label}, label {no.label}")
        return [Edge(yes, self.variables)], [Edge(no, dict(self.variables))]

    def along(self, edges: Iterable[Edge], lower: Callable[[], Value | None]) -> list[Edge]:
        """Lower something where these paths meet. Return the path that comes out of it, if one does."""
        frame = self.frame
        try:
            try:
                self.meet(edges)
                return [self.leave(lower())]
            except Unsupported as error:
                self.give_up(str(error))
        except Dead:
            return []
        finally:
            self.frame = frame

    def either(self, test: Test, yes: Callable[[], Value], no: Callable[[], Value]) -> Value:
        if isinstance(test, bool):
            return yes() if test else no()
        passed, failed = self.fork(test)
        return self.meet(self.along(passed, yes) + self.along(failed, no))

    def cases(self, value: Value, lower: Callable[[Value], Value | None], numbers_as_one: bool = False) -> Value:
        """Lower something for each atom that the value may be."""
        if len(value.type) == 1 or (numbers_as_one and NUMBERS.issuperset(value.type)):
            return lower(value) or _UNSET
        numbers = tuple(atom for atom in value.type if numbers_as_one and atom in NUMBERS)
        groups = [(atom,) for atom in value.type if atom not in numbers] + [numbers] * bool(numbers)
        blocks, variables = [self.new_block() for _ in groups], self.variables
        labels = [f"i64 {group[0].tag}, label {block.label}" for group, block in zip(groups, blocks, strict=True)]
        self.do(f"switch i64 {value.tag}, label {blocks[-1].label} [{' '.join(labels[:-1])}]")
        edges: list[Edge] = []
        for group, block in zip(groups, blocks, strict=True):
            edges += self.along([Edge(block, dict(variables))], lambda: lower(self.narrow(value, group)))  # noqa: B023
        return self.meet(edges)

    def narrow(self, value: Value, type: Type) -> Value:
        narrowed = value.narrowed(type)
        if len(type) == 1 and isinstance(type[0], Static):
            narrowed.known, narrowed.bits = type[0].value, "0"
        return narrowed

    def typed(self, type: Type, bits: str, tag: str = "") -> Value:
        """Return a value that has come from memory or from a call. With no type yet, this path cannot be reached."""
        if not type:
            self.give_up("uses a value that was never made")
        if len(type) == 1 and isinstance(type[0], Static):
            return Value(type, known=type[0].value)
        return Value(type, bits, tag)

    def meet(self, edges: Iterable[Edge]) -> Value:
        """Go on where these paths join, and return the value that they bring."""
        edges = [edge for edge in edges if not edge.block.discarded]
        if not edges:
            raise Dead
        if len(edges) == 1:
            self.block, self.variables, value = edges[0]
            return value or _UNSET
        names = {name: None for edge in edges for name in edge.variables}
        columns = [[edge.variables.get(name, _UNSET) for edge in edges] for name in names]
        columns.append([edge.value or _UNSET for edge in edges])
        for column in columns:
            if any(isinstance(value, Virtual) for value in column) and any(v is not column[0] for v in column):
                edges = self._store_on_edges(edges, column)
        self.block = self.new_block()
        for edge in edges:
            edge.block.lines.append(f"br label {self.block.label}")
        *values, result = (self._phi(column, edges) for column in columns)
        self.variables = dict(zip(names, values, strict=True))
        return result

    def _store_on_edges(self, edges: list[Edge], column: list[Value]) -> list[Edge]:
        moved = []
        for at, edge in enumerate(edges):
            self.block, self.variables = edge.block, edge.variables
            try:
                column[at] = self.stored(column[at])
            except Unsupported as error:
                self.require(self.let("and i1 false, false"), str(error))
                column[at] = self.constant(None)
            moved.append(self.leave(edge.value))
        return moved

    def _phi(self, values: list[Value], edges: list[Edge]) -> Value:
        first = values[0]
        if all(value is first for value in values):
            return first
        type = self.types.join(*(value.type for value in values))
        if all(value.source is first.source for value in values):
            return self.narrow(first.source, type)
        if all(value.known is not UNKNOWN and (value.tag, value.bits) == (first.tag, first.bits) for value in values):
            return first
        joined = Value(type, self.name(), self.name())
        self.define(joined, self.block, [(value, edge.block) for value, edge in zip(values, edges, strict=True)])
        return self.typed(type, joined.bits, joined.tag)

    def define(self, value: Value, block: Block, incoming: list[tuple[Value, Block]]) -> None:
        """Give a value its phi nodes. The blocks that lead here have been ended. A float stays in its own registers."""
        if len(value.type) > 1:
            block.lines.insert(0, f"{value.tag} = phi i64 " + ", ".join(f"[{v.tag}, {b.label}]" for v, b in incoming))
        if value.type != (FLOAT,):
            block.lines.insert(0, f"{value.bits} = phi i64 " + ", ".join(f"[{v.bits}, {b.label}]" for v, b in incoming))
            return
        pairs = []
        for each, before in incoming:
            before.lines.insert(-1, f"{(double := self.name())} = bitcast i64 {each.bits} to double")
            pairs.append(f"[{double}, {before.label}]")
        block.lines.insert(0, f"{(double := self.name())} = phi double {', '.join(pairs)}")
        phis = sum(" = phi " in line for line in block.lines)
        block.lines.insert(phis, f"{value.bits} = bitcast double {double} to i64")

    def repeat(self, node: ast.AST, body: Callable[[], list[Edge]]) -> None:
        """Lower a loop, whose `body` returns the paths that go round again.

        The body is lowered with the types that the variables have on entry, and again whenever it has widened one.
        """
        changed = self.own.loops.setdefault((self.frame.number, node), {})
        entry, start, frame = self.leave(), len(self.blocks), self.frame
        while True:
            self.block = self.new_block()
            entry.block.lines.append(f"br label {self.block.label}")
            self.variables = dict(entry.variables)
            first = {name: self.stored(self.variables.get(name, _UNSET)) for name in changed}
            last, head = self.block, self.new_block()
            self.do(f"br label {head.label}")
            for name, value in first.items():
                changed[name] = self.types.join(changed[name], value.type)
                self.variables[name] = Value(changed[name], self.name(), self.name())
            at_head, self.block = dict(self.variables), head
            again: list[Edge] = []
            self.along([self.leave()], lambda: again.extend(body()))  # noqa: B023
            self.frame = frame
            ends = self.along(again, lambda: self._end_of_round(at_head, changed))  # noqa: B023
            if not ends or self._is_stable(at_head, changed):
                break
            for block in self.blocks[start:]:
                block.discarded = True
            del self.blocks[start:], entry.block.lines[-1]
        for end in ends:
            end.block.lines.append(f"br label {head.label}")
        for name, value in first.items():
            self.define(at_head[name], head, [(value, last), *((e.variables.get(name, _UNSET), e.block) for e in ends)])

    def _end_of_round(self, at_head: Variables, changed: dict[Variable, Type]) -> None:
        for name, value in self.variables.items():
            if name in changed or value.source is not at_head.get(name, _UNSET).source:
                self.variables[name] = self.stored(value)
        if self.own.function.file != memory.__file__:
            left = self.burn("1")
            self.require(self.let(f"icmp sgt i64 {left}, 0"), "runs too long, or takes too much memory, in one step")

    def burn(self, amount: str) -> str:
        """Take fuel from the arena's tank, and return what is left."""
        fuel = self.arena_word(memory.FUEL)
        left = self.let(f"sub i64 {self.let(f'load i64, ptr {fuel}')}, {amount}")
        self.do(f"store i64 {left}, ptr {fuel}")
        return left

    def _is_stable(self, at_head: Variables, changed: dict[Variable, Type]) -> bool:
        stable = True
        for name in self.variables | at_head:
            value = self.variables.get(name, _UNSET)
            if name in changed:
                if self.types.covers(changed[name], value.type):
                    continue
            elif value.source is at_head.get(name, _UNSET).source:
                continue
            changed[name], stable = self.types.join(changed.get(name, ()), value.type), False
        return stable

    # Failing

    def place(self) -> Place | None:
        """Return the author's line that is being lowered, if this is their code."""
        frame = next((frame for frame in self.frame.chain() if frame.function.is_users), None)
        return Place(frame.function.file, getattr(frame.node, "lineno", 0)) if frame else None

    def note(self, reason: str = "") -> None:
        if self.program.explains:
            for name, note in (("@place", self.place()), ("@reason", reason)):
                if note:
                    self.do(f"store i64 {self.program.notes.setdefault(note, len(self.program.notes) + 1)}, ptr {name}")

    def handlers(self) -> list[tuple[tuple[type, ...], list[Edge]]]:
        return [handler for frame in self.frame.chain() for handler in reversed(frame.handlers)]

    def exit(self, error: int | None) -> str:
        """Return the label of a block that fails with this ERROR. None leaves it as it is."""
        self.exits[label := f"%fail{'' if error is None else error}"] = error
        return label

    def _failure(self, error: type | None) -> str:
        for classes, edges in self.handlers() if error else ():
            if not classes:
                return self.exit(0)
            if error and issubclass(error, classes):
                edges.append(Edge(block := self.new_block(), dict(self.variables)))
                return block.label
        return self.exit(self.program.errors.setdefault(error, len(self.program.errors) + 1) if error else 0)

    def require(self, test: Test, reason: str, error: type | None = None) -> None:
        """Go on only if the test holds. Otherwise raise `error`, or with none, leave the match to CPython."""
        if test is False:
            self.give_up(reason, error)
        if test is not True:
            self.note(reason)
            passed = self.new_block()
            self.do(f"br i1 {test}, label {passed.label}, label {self._failure(error)}, !prof !0")
            self.block = passed

    def give_up(self, reason: str, error: type | None = None) -> NoReturn:
        self.note(reason)
        self.do(f"br label {self._failure(error)}")
        raise Dead

    def pass_on(self, succeeded: str) -> None:
        """After a call: take its failure to the handler that wants it, or out of this function."""
        passed = self.new_block()
        if not (handlers := self.handlers()):
            self.do(f"br i1 {succeeded}, label {passed.label}, label {self.exit(None)}, !prof !0")
        else:
            self.do(f"br i1 {succeeded}, label {passed.label}, label {(failed := self.new_block()).label}, !prof !0")
            self.block, way_out = failed, self.exit(None)
            error = self.let(f"load i64, ptr {self.arena_word(memory.ERROR)}")
            for classes, edges in handlers:
                if not classes:
                    way_out = self.exit(0)
                    break
                number = self.program.handlers.setdefault(classes, len(self.program.handlers))
                caught, others = self.fork(self.let(f"call i1 @catches{number}(i64 {error})"))
                edges += caught
                self.meet(others)
            self.do(f"br label {way_out}")
        self.block = passed
