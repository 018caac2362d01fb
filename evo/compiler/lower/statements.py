"""Statements, and a specialisation as a whole."""

import ast
import itertools
from types import GeneratorType
from typing import cast

from evo.compiler import library
from evo.compiler.lower.calls import RESUME_AT, is_fleeting
from evo.compiler.lower.expressions import Expressions
from evo.compiler.lower.flow import Dead
from evo.compiler.lower.numbers import OPERATORS
from evo.compiler.lower.objects import PART
from evo.compiler.lower.values import UNKNOWN, Block, Call, Edge, Handler, Keywords, Loop, Value, Virtual
from evo.compiler.runtime import iterators, memory, primitives
from evo.compiler.types import FLOAT, INT, Record, Type

_KEYWORDS = {ast.ClassDef: "class", ast.TryStar: "except*"}


class Statements(Expressions):
    def lower(self) -> str:
        """Return the specialisation's parameters and body."""
        parameters: list[str] = []
        names = (parameters.append(name := self.name()) or name for _ in itertools.count())  # type: ignore[func-returns-value]
        if self.own.function.is_generator:
            self._generator(Value((self.types.shape(GeneratorType, kind=self.own),), next(names)))
        else:
            arguments = self.receive(self.own.signature, names)
            self.along([self.leave()], lambda: self._begin_with(arguments))
            for edge in self.frame.returns:
                self.along([edge], lambda: self._give_back(edge.value))  # noqa: B023
        self._return()
        lines = [line for block in self.blocks for line in (f"{block.label[1:]}:", *block.lines)]
        return (
            f"({', i64 '.join(['ptr noalias nocapture %arena', *parameters])}) nounwind {{\n" + "\n".join(lines) + "\n}"
        )

    def _begin_with(self, arguments: list[Value]) -> None:
        self.enter(arguments)
        self.lower_body()

    def _give_back(self, value: Value | None) -> None:
        value = self.stored(value or self.constant(None))
        self.types.widen(self.own.result, value.type)
        self.results.append((value, self.block))
        self.do("br label %return")

    def _return(self) -> None:
        """All paths return in one place, from a phi for each word. Once it is inlined, LLVM can see through that."""
        incoming = [(value, block) for value, block in self.results if not block.discarded]
        for label, error in self.exits.items():
            self.blocks.append(block := Block(label))
            self.block = block
            if error is not None:
                self.do(f"store i64 {error}, ptr {self.arena_word(memory.ERROR)}")
            self.do("br label %return")
            incoming.append((Value((), "0", "-1"), block))
        self.blocks.append(block := Block("%return"))
        self.block = block
        if not incoming:
            self.do("unreachable")
            return
        bits = Value(self.own.result.type if self.own.result.type == (FLOAT,) else (INT,), self.name())
        self.define(bits, block, incoming)
        self.define(tag := self.integer(self.name()), block, [(self.integer(v.tag), b) for v, b in incoming])
        pair = self.let(f"insertvalue {{i64, i64}} poison, i64 {tag.bits}, 0")
        self.do(f"ret {{i64, i64}} {self.let(f'insertvalue {{i64, i64}} {pair}, i64 {bits.bits}, 1')}")

    def _generator(self, generator: Value) -> None:
        """Lower a function that goes on from the last `yield`. Between calls, the generator holds the variables."""
        stops: list[Block] = []

        def on_yield(item: Value) -> None:
            item = self.stored(item)
            saved = {name: self.stored(value) for name, value in self.variables.items()}
            slots = {name: self.types.slot(generator.atom, f"{at}.saved") for at, name in enumerate(saved)}
            for name, value in saved.items():
                self.store(generator.bits, slots[name], value, PART)
            self.set_field(generator, RESUME_AT, self.constant(len(stops) + 1))
            self._give_back(item)
            stops.append(self.new_block())
            self.block = stops[-1]
            self.variables = {
                name: value if value.known is not UNKNOWN else self.load(generator.bits, slots[name], value.type, PART)
                for name, value in saved.items()
            }

        def begin() -> None:
            self._begin_with([self.field(generator, str(at)) for at in range(len(self.own.signature))])

        for at, type in enumerate(self.own.signature):
            self.types.widen(generator.shape.cell(str(at)), cast(Type, type))
        self.types.widen(generator.shape.cell(RESUME_AT), self.constant(0).type)
        resume_at = self.field(generator, RESUME_AT)
        self.set_field(generator, RESUME_AT, self.constant(-1))
        entry, start, finished = self.block, self.new_block(), self.new_block()
        self.frame.on_yield = on_yield
        self.along([Edge(start, {})], begin)
        for edge in [Edge(finished, {}), *self.frame.returns]:
            self.along([edge], lambda: self._give_back(self.constant(primitives.DONE)))
        labels = [f"i64 {at}, label {block.label}" for at, block in enumerate([start, *stops]) if not block.discarded]
        entry.lines.append(f"switch i64 {resume_at.bits}, label {finished.label} [{' '.join(labels)}]")

    def lower_body(self) -> None:
        frame = self.frame
        frame.returns += [
            e._replace(value=self.constant(None)) for e in self._suite([self.leave()], frame.function.node.body)
        ]

    def _suite(self, edges: list[Edge], statements: list[ast.stmt]) -> list[Edge]:
        def lower() -> None:
            for statement in statements:
                self.frame.node = statement
                if not (method := getattr(self, f"_{type(statement).__name__}", None)):
                    self.give_up(f"uses `{_KEYWORDS.get(type(statement), type(statement).__name__)}`")
                method(statement)

        return self.along(edges, lower) if statements else edges

    def _Pass(self, _: ast.stmt) -> None:
        pass

    _Global = _Nonlocal = _Pass

    def _Expr(self, node: ast.Expr) -> None:
        if isinstance(node.value, ast.Yield) and (on_yield := self.frame.on_yield):
            on_yield(self.lasting(self.evaluate(node.value.value)) if node.value.value else self.constant(None))
        else:
            self.evaluate(node.value)

    def _Return(self, node: ast.Return) -> None:
        value = self.evaluate(node.value) if node.value else self.constant(None)
        if not (isinstance(value, Call) and value.around == [] and not any(map(is_fleeting, value.arguments))):
            value = self.lasting(value)
        self.frame.returns.append(self.leave(value))
        raise Dead

    def _Assign(self, node: ast.Assign) -> None:
        value = self.evaluate(node.value)
        if len(node.targets) > 1 and isinstance(value, Virtual):
            value = self.stored(value)
        for target in node.targets:
            self._assign(target, value)

    def _assign(self, target: ast.expr, value: Value) -> None:
        outer, self.frame.node = self.frame.node, target
        match target:
            case ast.Name(name):
                self.set_variable(name, value)
            case ast.Attribute(owner, name):
                self.set_attribute(self.evaluate(owner), name, self.lasting(value))
            case ast.Subscript(owner, index):
                self.call_special(self.evaluate(owner), "__setitem__", self.evaluate(index), self.lasting(value))
            case ast.Tuple(targets) | ast.List(targets):
                star = next((at for at, each in enumerate(targets) if isinstance(each, ast.Starred)), None)
                if star is None:
                    values = self.unpack(value, len(targets))
                else:
                    after = len(targets) - star - 1
                    three = self.parts(
                        self.run(iterators.around_star, value, self.constant(star), self.constant(after))
                    )
                    values = [*self.unpack(three[0], star), three[1], *self.unpack(three[2], after)]
                for each, part in zip(targets, values, strict=True):
                    self._assign(each.value if isinstance(each, ast.Starred) else each, part)
        self.frame.node = outer

    def _AugAssign(self, node: ast.AugAssign) -> None:
        def updated(old: Value) -> Value:
            return self.binary(OPERATORS[type(node.op)], old, self.evaluate(node.value), in_place=True)

        match node.target:
            case ast.Name(name):
                self.set_variable(name, updated(self.variable(name)))
            case ast.Attribute(of, name):
                owner = self.evaluate(of)
                self.set_attribute(owner, name, updated(self.attribute(owner, name)))
            case ast.Subscript(of, at):
                owner, index = self.evaluate(of), self.evaluate(at)
                self.call_special(owner, "__setitem__", index, updated(self.subscript(owner, index)))

    def _Delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            if isinstance(target, ast.Subscript):
                self.call_special(self.evaluate(target.value), "__delitem__", self.evaluate(target.slice))
            elif isinstance(target, ast.Name) and (variable := self.plain_variable(target.id)):
                self.variable(target.id)
                del self.variables[variable]
            elif isinstance(target, ast.Attribute):
                self.run(delattr, self.evaluate(target.value), self.constant(target.attr))
            else:
                self.give_up("deletes a shared variable, or several in brackets")

    def _If(self, node: ast.If) -> None:
        yes, no = self.branches(node.test)
        self.meet(self._suite(yes, node.body) + self._suite(no, node.orelse))

    def _round(self, edges: list[Edge], body: list[ast.stmt], breaks: list[Edge]) -> list[Edge]:
        """Lower a loop's body, and return the paths that go round again."""
        self.frame.loops.append(loop := Loop(breaks, []))
        edges = self._suite(edges, body)
        self.frame.loops.pop()
        return edges + loop.continues

    def _While(self, node: ast.While) -> None:
        breaks, finished = list[Edge](), list[Edge]()

        def body() -> list[Edge]:
            yes, no = self.branches(node.test)
            finished.extend(no)
            return self._round(yes, node.body, breaks)

        self.repeat(node, body)
        self.meet(self._suite(finished, node.orelse) + breaks)

    def _For(self, node: ast.For) -> None:
        rounds, breaks = self._known_rounds(node.iter), list[Edge]()
        items = self.evaluate(node.iter) if rounds is None else self.constant(None)
        if isinstance(items.known, primitives.Unrolled):
            rounds = [*map(self.constant, range(items.known.rounds))]
        frames = {name[0] for name in self.variables} | {frame.number for frame in self.frame.chain()}

        def body(item: Value) -> None:
            self._assign(node.target, item)
            self.meet(self._round([self.leave()], node.body, breaks))

        def loop() -> None:
            for item in rounds or ():
                body(item)
            if rounds is None:
                self.each(items, body)

        returned = len(self.frame.returns)
        finished = self.along([self.leave()], loop)
        for edge in breaks + self.frame.returns[returned:]:  # These leave the generators that were lowered in place.
            for name in [name for name in edge.variables if name[0] not in frames]:
                del edge.variables[name]
        self.meet(self._suite(finished, node.orelse) + breaks)

    def _known_rounds(self, node: ast.expr) -> list[Value] | None:
        """A loop over `kwargs.items()` is written out, so that each name is a constant."""
        match node:
            case ast.Call(ast.Attribute(ast.Name(name), "items")) if len((named := self.variable(name)).type) == 1:
                if isinstance(record := named.atom, Record) and isinstance(record.kind, Keywords):
                    pairs = zip(map(self.constant, record.kind.names), self.parts(named), strict=True)
                    return [self.record(tuple, list(pair)) for pair in pairs]
        return None

    def _Break(self, _: ast.Break) -> None:
        self.frame.loops[-1].breaks.append(self.leave())
        raise Dead

    def _Continue(self, _: ast.Continue) -> None:
        self.frame.loops[-1].continues.append(self.leave())
        raise Dead

    def _Raise(self, node: ast.Raise) -> None:
        """An exception is only its class: what is said in it can matter to no match that goes on."""
        raised = node.exc.func if isinstance(node.exc, ast.Call) else node.exc
        cls = self.evaluate(raised).known if raised else None
        if not (isinstance(cls, type) and issubclass(cls, BaseException)):
            self.give_up("raises an exception")
        if cls is NotImplementedError and not self.frame.function.is_users:
            why = [str(each.value) for each in getattr(node.exc, "args", ()) if isinstance(each, ast.Constant)]
            lead = "needs CPython for " * (not why or self.frame.function.file.startswith(library.__path__[0]))
            self.give_up(lead + (why[0] if why else "an unusual use of a library"))
        self.give_up(f"raises {cls.__name__}", cls)

    def _Try(self, node: ast.Try) -> None:
        frame = self.frame
        if node.finalbody and any(isinstance(each, ast.Yield) for each in ast.walk(node)):
            self.give_up("yields inside a `with`, or a `try` that has a `finally`")
        ways_out = [(edges, len(edges)) for edges in (frame.returns, *(frame.loops[-1] if frame.loops else ()))]
        wanted = [
            self.classes_in(self.evaluate(each.type)) if each.type else (BaseException,) for each in node.handlers
        ]
        handlers, outer = [Handler(classes, []) for classes in wanted], frame.handlers
        around = outer + [Handler((), [])] * bool(node.finalbody)
        frames = {name[0] for name in self.variables} | {each.number for each in frame.chain()}
        frame.handlers = around + handlers[::-1]
        edges = self._suite([self.leave()], node.body)
        frame.handlers = around
        edges = self._suite(edges, node.orelse)
        for clause, handler in zip(node.handlers, handlers, strict=True):
            caught = [
                e._replace(variables={n: v for n, v in e.variables.items() if n[0] in frames}) for e in handler.edges
            ]
            edges += self._suite(caught, clause.body)
        frame.handlers = outer
        leaving = [(way, way[count:]) for way, count in ways_out if node.finalbody]
        for way, count in ways_out if node.finalbody else ():
            del way[count:]
        for way, edge in [(way, edge) for way, some in leaving for edge in some]:
            way += [each._replace(value=edge.value) for each in self._suite([edge], node.finalbody)]
        self.meet(self._suite(edges, node.finalbody))
