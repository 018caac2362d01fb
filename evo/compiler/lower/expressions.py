"""Expressions, and the tests that narrow a variable's type."""

import ast
import inspect
from collections.abc import Callable
from types import FunctionType

from evo.compiler.lower.calls import OTHER_ITEMS, OTHER_NAMES
from evo.compiler.lower.flow import Test
from evo.compiler.lower.numbers import OPERATORS
from evo.compiler.lower.operators import Operators
from evo.compiler.lower.values import Arguments, Bound, Edge, Keywords, Lambda, Named, Super, Value
from evo.compiler.runtime import iterators, primitives, sequences
from evo.compiler.simplify import Nested
from evo.compiler.types import BOOL, INT, NONE, TEXT, Atom, Record, Static

Branches = tuple[list[Edge], list[Edge]]  # the paths on which a test holds, and those on which it does not
_UNARY = {ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"}
_WRAPPING = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul"}
_MOST_STARRED = 4  # `f(*items)` has a branch for each length that the list may have, up to so many more than one


class Expressions(Operators):
    def evaluate(self, node: ast.expr) -> Value:
        frame, outer = self.frame, self.frame.node
        frame.node = node
        if not (lower := getattr(self, f"_{type(node).__name__}", None)):
            self.give_up(f"has an expression of the kind `{type(node).__name__}` where the compiler takes none")
        value: Value = lower(node)
        frame.node = outer
        return value

    def _Constant(self, node: ast.Constant) -> Value:
        return self.constant(node.value)

    def _Name(self, node: ast.Name) -> Value:
        return self.variable(node.id)

    def _NamedExpr(self, node: ast.NamedExpr) -> Value:
        self.set_variable(node.target.id, value := self.lasting(self.evaluate(node.value)))
        return value

    def _Attribute(self, node: ast.Attribute) -> Value:
        return self.attribute(self.evaluate(node.value), node.attr)

    def _Subscript(self, node: ast.Subscript) -> Value:
        return self.subscript(self.evaluate(node.value), self.evaluate(node.slice))

    def _Nested(self, node: Nested) -> Value:
        function, given = self.frame.function.child(node), node.args
        names = function.positional[len(function.positional) - len(given.defaults) :] + function.keyword_only
        defaults = zip(names, [*given.defaults, *given.kw_defaults], strict=True)
        return Lambda(function, self.frame, {name: self.lasting(self.evaluate(d)) for name, d in defaults if d})

    def _Tuple(self, node: ast.Tuple) -> Value:
        return self._display(node.elts, lambda items: self.record(tuple, items), lambda made: self.run(tuple, made))

    def _List(self, node: ast.List) -> Value:
        return self._display(node.elts, self.new_list, lambda made: made)

    def _display(
        self, nodes: list[ast.expr], from_items: Callable[[Arguments], Value], from_list: Callable[[Value], Value]
    ) -> Value:
        items: Arguments = []
        made = None
        for node in nodes:
            is_starred = isinstance(node, ast.Starred)
            value = self.evaluate(node.value if isinstance(node, ast.Starred) else node)
            if not made and (not is_starred or self.is_tuple(value)):
                items += self.parts(value) if is_starred else [self.lasting(value)]
            else:
                made = made or self.new_list(items)
                self.call_special(made, "extend" if is_starred else "append", value)
        return from_list(made) if made else from_items(items)

    def _UnaryOp(self, node: ast.UnaryOp) -> Value:
        value = self.evaluate(node.operand)
        if isinstance(node.op, ast.Not):
            return self.boolean(self.negated(self.truth(value)))
        return self.unary(_UNARY[type(node.op)], value)

    def _BinOp(self, node: ast.BinOp) -> Value:
        if (mask := self._mask(node)) is not None:
            left = self._wrapped(node.left)
            if {INT}.issuperset(left.type):
                return self.integer(self.let(f"and i64 {left.bits}, {mask}"))
        else:
            left = self.evaluate(node.left)
        return self.binary(OPERATORS[type(node.op)], left, self.evaluate(node.right))

    def _mask(self, node: ast.BinOp) -> int | None:
        """For `x & CONSTANT` and `x % 2**n`, return the bits of x that matter. Hashes overflow in the others."""
        if not (isinstance(node.op, ast.BitAnd | ast.Mod) and isinstance(node.left, ast.BinOp)):
            return None
        inside = list(ast.walk(node.right))
        if not all(isinstance(each, ast.Constant | ast.Name | ast.BinOp | ast.operator | ast.Load) for each in inside):
            return None
        if any(isinstance(each, ast.Name) and self.frame.function.owner(each.id) for each in inside):
            return None
        known = self.evaluate(node.right).known
        if type(known) is not int or (isinstance(node.op, ast.Mod) and known.bit_count() != 1):
            return None
        mask = known - isinstance(node.op, ast.Mod)
        return mask if 0 <= mask < 2**63 else None

    def _wrapped(self, node: ast.expr) -> Value:
        """Evaluate a sum or a product of which only the low bits matter, if all its terms are ints."""
        pending: list[Value] = []

        def terms(node: ast.expr) -> None:
            if isinstance(node, ast.BinOp) and type(node.op) in _WRAPPING:
                terms(node.left)
                terms(node.right)
            else:
                pending.append(self.evaluate(node))

        def combined(node: ast.expr) -> Value:
            if not (isinstance(node, ast.BinOp) and type(node.op) in _WRAPPING):
                return pending.pop(0)
            left, right = combined(node.left), combined(node.right)
            if wraps:
                return self.integer(self.let(f"{_WRAPPING[type(node.op)]} i64 {left.bits}, {right.bits}"))
            return self.binary(OPERATORS[type(node.op)], left, right)

        terms(node)
        wraps = all({INT, BOOL}.issuperset(term.type) for term in pending)
        return combined(node)

    def _IfExp(self, node: ast.IfExp) -> Value:
        yes, no = self.branches(node.test)
        edges = self.along(yes, lambda: self.evaluate(node.body))
        return self.meet(edges + self.along(no, lambda: self.evaluate(node.orelse)))

    def _BoolOp(self, node: ast.BoolOp) -> Value:
        is_and, done = isinstance(node.op, ast.And), list[Edge]()

        def operands() -> Value:
            for operand in node.values[:-1]:
                value = self.lasting(self.evaluate(operand))
                yes, no = self._narrowed(self.fork(self.truth(value)), operand, _may_be_true, self._may_be_false)
                type = tuple(filter(self._may_be_false if is_and else _may_be_true, value.type))
                done.extend(
                    edge._replace(value=self.narrow(value, type or value.type)) for edge in (no if is_and else yes)
                )
                self.meet(yes if is_and else no)
            return self.evaluate(node.values[-1])

        return self.meet(self.along([self.leave()], operands) + done)

    def _Compare(self, node: ast.Compare) -> Value:
        done: list[Edge] = []

        def links() -> Value:
            left = self.evaluate(node.left)
            for operator, operand in zip(node.ops, node.comparators, strict=True):
                result = self._link(operator, left, right := self.evaluate(operand))
                if operand is not node.comparators[-1]:
                    yes, no = self.fork(self.truth(result))
                    done.extend(edge._replace(value=result) for edge in no)
                    self.meet(yes)
                left = right
            return result

        return links() if len(node.ops) == 1 else self.meet(self.along([self.leave()], links) + done)

    def _link(self, operator: ast.cmpop, left: Value, right: Value) -> Value:
        if type(operator) in OPERATORS:
            return self.compare(OPERATORS[type(operator)], left, right)
        test = self._is(left, right) if isinstance(operator, ast.Is | ast.IsNot) else self.contains(right, left)
        return self.boolean(self.negated(test) if isinstance(operator, ast.IsNot | ast.NotIn) else test)

    def _is(self, left: Value, right: Value) -> Test:
        tuples = [{atom.cls for atom in side.type if issubclass(atom.cls, tuple)} for side in (left, right)]
        if tuples[0] & tuples[1] and not self.frame.function.is_model:
            return self.truth(self.run(sequences.is_same_object, self.stored(left), self.stored(right)))
        return self.identical(left, right)

    # Tests

    def branches(self, node: ast.expr) -> Branches:
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return self.branches(node.operand)[::-1]
        if not isinstance(node, ast.BoolOp):
            return self._simple_branches(node)
        goes_on, stopped = int(isinstance(node.op, ast.Or)), list[Edge]()
        edges = [self.leave()]
        for operand in node.values:
            found: list[Branches] = []
            self.along(edges, lambda: found.append(self.branches(operand)))  # noqa: B023
            edges = found[0][goes_on] if found else []
            stopped += found[0][1 - goes_on] if found else []
        return (stopped, edges) if goes_on else (edges, stopped)

    def _simple_branches(self, node: ast.expr) -> Branches:
        match node:
            case ast.Compare(subject, [ast.Is() | ast.IsNot() as operator], [other]):
                left, right = self.evaluate(subject), self.evaluate(other)
                paths = self.fork(self._is(left, right))
                if len(right.type) == 1 and isinstance(only := right.atom, Static):
                    paths = self._narrowed(paths, subject, lambda atom: atom is only, lambda atom: atom is not only)
                return paths if isinstance(operator, ast.Is) else paths[::-1]
            case ast.Call(ast.Name() | ast.Constant() as callee, [subject, classes], []):
                if not isinstance(subject, ast.Starred) and self.evaluate(callee).known is isinstance:
                    value, given = self.evaluate(subject), self.evaluate(classes)
                    if len(given.type) > 1:
                        return self.fork(self.truth(self.run(isinstance, value, given)))
                    wanted = self.classes_in(given)
                    paths = self.fork(self.is_among(value, [atom for atom in value.type if self.is_a(atom, wanted)]))
                    return self._narrowed(
                        paths, subject, lambda a: self.is_a(a, wanted), lambda a: not self.is_a(a, wanted)
                    )
        return self._narrowed(self.fork(self.truth(self.evaluate(node))), node, _may_be_true, self._may_be_false)

    def classes_in(self, value: Value) -> tuple[type, ...]:
        """Return the classes that `isinstance` or `except` is given."""
        if self.is_tuple(value):
            return tuple(cls for part in self.parts(value) for cls in self.classes_in(part))
        found = getattr(value.known, "__args__", (value.known,))
        if not all(isinstance(cls, type) for cls in found):
            self.give_up("tests for a class that is not always the same")
        return tuple(self.classes.real(cls) for cls in found if isinstance(cls, type))

    def is_a(self, atom: Atom, classes: tuple[type, ...]) -> bool:
        if isinstance(atom, Static) and atom.value is primitives.Caught:
            self.give_up("looks into an exception")
        return self.classes.is_subclass(str if atom is TEXT else atom.cls, classes)

    def _may_be_false(self, atom: Atom) -> bool:
        return atom is NONE or atom is TEXT or hasattr(atom.cls, "__bool__") or hasattr(atom.cls, "__len__")

    def _narrowed(self, paths: Branches, subject: ast.expr, *keeps: Callable[[Atom], bool]) -> Branches:
        subject = subject.target if isinstance(subject, ast.NamedExpr) else subject
        if isinstance(subject, ast.Name) and (variable := self.plain_variable(subject.id)):
            for edges, keep in zip(paths, keeps, strict=True):
                for edge in edges:
                    value = edge.variables[variable]
                    edge.variables[variable] = self.narrow(value, tuple(filter(keep, value.type)) or value.type)
        return paths

    # Calls

    def _Call(self, node: ast.Call) -> Value:
        if isinstance(node.func, ast.Attribute):
            owner, name = self.evaluate(node.func.value), node.func.attr
            if len(owner.type) > 1:  # A call for each class costs less than a bound method in memory.
                arguments, named = self._arguments(node)
                return self.cases(owner, lambda each: self._apply(self.attribute(each, name), arguments, named))
            callee = self.attribute(owner, name)
        else:
            callee = self.evaluate(node.func)
        if callee.known is super:
            return self._super(node)
        return self._apply(callee, *self._arguments(node))

    def _super(self, node: ast.Call) -> Value:
        function = self.frame.function
        cls, me = [self.evaluate(each) for each in node.args] or (
            self.constant(function.outside("__class__")),
            self.variable(function.positional[0]),
        )
        return self.record(super, [me], Super(self.classes_in(cls)[0]))

    def _arguments(self, node: ast.Call) -> tuple[list[tuple[Value, bool]], list[tuple[str | None, Value]]]:
        """Return the positional arguments, each with whether it is starred, and the named ones."""
        arguments = []
        for each in node.args:
            value = self.evaluate(each.value if isinstance(each, ast.Starred) else each)
            if isinstance(each, ast.Starred) and len(value.type) == 1 and self.special(value, "_as_tuple"):
                value = self.run(tuple, value)
            if isinstance(each, ast.Starred) and not all(
                isinstance(a, Record) and issubclass(a.cls, tuple) for a in value.type
            ):
                value = self.run(list, value)
            arguments.append((value, isinstance(each, ast.Starred)))
        return arguments, [(each.arg, self.evaluate(each.value)) for each in node.keywords]

    def _apply(self, callee: Value, given: list[tuple[Value, bool]], named: list[tuple[str | None, Value]]) -> Value:
        """Spread each `*items` and `**names`, and call."""
        if len(callee.type) > 1:
            return self.cases(callee, lambda each: self._apply(each, given, named))
        if (at := next((at for at, (_, is_starred) in enumerate(given) if is_starred), None)) is None:
            spread = {name: value for name, value in named if name}
            for value in [value for name, value in named if not name]:
                more = self._names_in(value, callee, len(given), spread)
                self.require(not more.keys() & spread.keys(), "gives an argument twice")
                spread |= more
            return self.call(callee, [value for value, _ in given], spread)

        def go_on(items: Arguments, after: list[tuple[Value, bool]], *more: tuple[str, Value]) -> Value:
            return self._apply(callee, [*given[:at], *((item, False) for item in items), *after], [*named, *more])

        if (items := given[at][0]).type[0].cls is not list:
            return self.cases(items, lambda each: go_on(self.parts(each), given[at + 1 :]))
        if len(given) > at + 1:  # From the first list on, they all become one list.
            items = self.run(list, items)
            for value, is_starred in given[at + 1 :]:
                self.call_special(items, "extend" if is_starred else "append", value)
        if callee.known is zip and not (at or named):
            return self.run(iterators.transposed, items)
        parameters = self._parameters(callee)
        most = sum(each.kind <= each.POSITIONAL_OR_KEYWORD for each in parameters) - at if parameters else _MOST_STARRED
        if callee.known not in (zip, map) and any(each.kind is each.VAR_POSITIONAL for each in parameters or ()):
            first, rest = self.parts(self.run(iterators.split_at, items, self.constant(max(0, most))))
            return go_on(self.unpack(first, max(0, most)), [], (OTHER_ITEMS, rest))
        most = _MOST_STARRED if callee.known in (zip, map) else most
        return self._by_length(items, range(max(0, most - _MOST_STARRED), most + 1), lambda found: go_on(found, []))

    def _parameters(self, callee: Value) -> list[inspect.Parameter] | None:
        atom = callee.type[0]
        bound = atom.kind.method if isinstance(atom, Record) and isinstance(atom.kind, Bound) else None
        if len(callee.type) > 1 or not isinstance(
            target := self.classes.model(bound or callee.known), type | FunctionType
        ):
            return None
        try:
            return list(inspect.signature(target, follow_wrapped=False).parameters.values())[bool(bound) :]
        except ValueError:
            return None

    def _by_length(self, items: Value, lengths: range, go_on: Callable[[Arguments], Value]) -> Value:
        if not lengths:
            self.give_up("spreads a number of items with `*` that the compiler did not expect")
        return self.either(
            self.let(f"icmp eq i64 {self.field(items, '_size').bits}, {lengths[-1]}"),
            lambda: go_on([self.item(items, self.constant(at)) for at in range(lengths[-1])]),
            lambda: self._by_length(items, lengths[:-1], go_on),
        )

    def _names_in(self, mapping: Value, callee: Value, positional: int, taken: Named) -> Named:
        if len(mapping.type) == 1 and isinstance(record := mapping.atom, Record) and isinstance(record.kind, Keywords):
            return dict(zip(record.kind.names, self.parts(mapping), strict=True))
        if type(mapping.known) is dict:
            return {name: self.constant(value) for name, value in mapping.known.items()}
        parameters = self._parameters(callee)
        if parameters is None:
            self.give_up("spreads a dict with `**` into a function that the compiler cannot see into")
        found, rest = {}, self.run(dict, mapping)
        for at, each in enumerate(parameters):
            is_open = each.kind is each.KEYWORD_ONLY or (each.kind is each.POSITIONAL_OR_KEYWORD and at >= positional)
            if is_open and each.name not in taken:
                default = [] if each.default is each.empty else [self.constant(each.default)]
                found[each.name] = self.call_special(rest, "pop", self.constant(each.name), *default)
        if parameters and parameters[-1].kind is inspect.Parameter.VAR_KEYWORD:
            return found | {OTHER_NAMES: rest}
        self.require(self.negated(self.truth(rest)), "spreads names that are not taken")
        return found


def _may_be_true(atom: Atom) -> bool:
    return atom is not NONE
