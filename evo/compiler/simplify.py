"""Rewrites a function in a smaller Python, so that the later stages have fewer forms to know.

Comprehensions become functions with loops, `match` becomes `if`, and `def` becomes an assignment. A `Constant` here
may hold any object. Names that begin with a dot are made up, and cannot clash with the author's.
"""

import ast
import importlib
import itertools
from collections.abc import Sequence

from evo.compiler.runtime import primitives


class Nested(ast.expr):
    """A function as a value."""

    _fields = ("args", "body")
    name = "<lambda>"
    is_comprehension = False

    def __init__(self, args: ast.arguments, body: list[ast.stmt]):
        self.args, self.body = args, body


def simplified(node: ast.FunctionDef | ast.Lambda, class_name: str) -> Nested:
    """`class_name` is that of the class around it, for names such as `__secret`."""
    return ast.fix_missing_locations(_Simplifier(class_name).function(node))


def _load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def _assign(name: str, value: ast.expr) -> ast.Assign:
    return ast.Assign([ast.Name(name, ast.Store())], value)


def _constant(value: object) -> ast.Constant:
    return ast.Constant(value)  # type: ignore[arg-type]


def _call(function: object, *arguments: ast.expr) -> ast.Call:
    return ast.Call(function if isinstance(function, ast.expr) else _constant(function), list(arguments), [])


def _method(name: str, *arguments: ast.expr) -> ast.stmt:
    return ast.Expr(_call(ast.Attribute(_load(".result"), name, ast.Load()), *arguments))


def _all(tests: Sequence[ast.expr]) -> ast.expr:
    return ast.BoolOp(ast.And(), [_constant(True), *tests])


def _bind(name: str, value: ast.expr) -> ast.expr:
    """An assignment as a test that always passes."""
    return ast.Tuple([ast.NamedExpr(ast.Name(name, ast.Store()), value)], ast.Load())


def _only_read(node: ast.expr) -> ast.expr:
    """A dict that is written out only to look something up, as in `{UP: 1, DOWN: -1}[key]`, may be a constant."""
    if not isinstance(node, ast.Dict) or None in node.keys:
        return node
    parts = [part for pair in zip(node.keys, node.values, strict=True) for part in pair if part]
    return ast.copy_location(_call(primitives.table, *parts), node)


def _frozen(node: ast.expr) -> ast.expr:
    """CPython makes a frozenset of a set of constants, which decides the order of a loop over it."""
    if not isinstance(node, ast.Set) or any(isinstance(each, ast.Name | ast.Starred) for each in ast.walk(node)):
        return node
    test = ast.fix_missing_locations(ast.Expression(ast.Compare(_load("x"), [ast.In()], [node])))
    ready = [each for each in compile(test, "", "eval").co_consts if isinstance(each, frozenset)]
    return ast.copy_location(_constant(ready[0]), node) if ready else node


def _may_change(name: str, body: list[ast.stmt]) -> bool:
    """Whether the dict in this variable may be changed, here or by code that gets hold of it."""
    nodes, only_read = [each for statement in body for each in ast.walk(statement)], set[ast.expr]()
    for node in nodes:
        match node:
            case ast.Attribute(used, "get" | "items" | "keys" | "values" | "copy") | ast.Subscript(used, _, ast.Load()):
                only_read.add(used)
            case ast.keyword(None, used) | ast.If(used) | ast.UnaryOp(_, used) | ast.Compare(_, _, [used]):
                only_read.add(used)
    return any(isinstance(each, ast.Name) and each.id == name and each not in only_read for each in nodes)


class _Simplifier(ast.NodeTransformer):
    def __init__(self, class_name: str):
        self._prefix, self._numbers = class_name.lstrip("_"), itertools.count()

    def visit(self, node: ast.AST) -> ast.AST:
        new = super().visit(node)
        for each in new if isinstance(new, list) else [new]:
            if each is not node:
                ast.copy_location(each, node)
        return new

    def function(self, node: ast.FunctionDef | ast.Lambda) -> Nested:
        for each in ast.walk(node.args):
            if isinstance(each, ast.arg):
                each.annotation = None
        body: list[ast.stmt]
        body = node.body if isinstance(node, ast.FunctionDef) else [ast.copy_location(ast.Return(node.body), node)]
        if (named := node.args.kwarg) and _may_change(named.arg, body):  # Until it is copied, it is a fixed record.
            copied = _call(ast.Attribute(_load(named.arg), "copy", ast.Load()))
            body = [ast.copy_location(_assign(named.arg, copied), node), *body]
        nested = Nested(node.args, body)
        nested.name = getattr(node, "name", nested.name)
        self.generic_visit(nested)
        return ast.copy_location(nested, node)

    visit_Lambda = function

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        value: ast.expr = self.function(node)
        for decorator in reversed(node.decorator_list):
            value = _call(self.visit(decorator), value)
        return _assign(node.name, value)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        node.value = _only_read(node.value) if node.attr == "get" else node.value
        if self._prefix and node.attr.startswith("__") and not node.attr.endswith("__"):
            node.attr = f"_{self._prefix}{node.attr}"
        return self.generic_visit(node)

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        is_one_item = isinstance(node.ctx, ast.Load) and not isinstance(node.slice, ast.Slice)
        node.value = _only_read(node.value) if is_one_item else node.value
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        return self.generic_visit(ast.Assign([node.target], node.value)) if node.value else ast.Pass()

    def visit_Assign(self, node: ast.Assign) -> ast.AST | list[ast.AST]:
        """Nothing can be sent to a generator, so `yield` gives None."""
        if not isinstance(node.value, ast.Yield):
            return self.generic_visit(node)
        return [self.generic_visit(each) for each in (ast.Expr(node.value), ast.Assign(node.targets, _constant(None)))]

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        node.body[:0] = [ast.copy_location(_assign(node.name, _constant(primitives.Caught)), node)] if node.name else []
        return self.generic_visit(node)

    def visit_With(self, node: ast.With) -> list[ast.AST]:
        first, *others = node.items
        name, body = self._temporary(), [ast.copy_location(ast.With(others, node.body), node)] if others else node.body
        entered = _call(ast.Attribute(_load(name), "__enter__", ast.Load()))
        left = ast.Expr(_call(ast.Attribute(_load(name), "__exit__", ast.Load()), *[_constant(None)] * 3))
        begin = ast.Assign([first.optional_vars], entered) if first.optional_vars else ast.Expr(entered)
        return [
            self.generic_visit(each)
            for each in (_assign(name, first.context_expr), begin, ast.Try([*body], [], [], [left]))
        ]

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        if not __debug__:
            return ast.Pass()
        return self.generic_visit(ast.If(node.test, [ast.Pass()], [ast.Raise(_constant(AssertionError), None)]))

    def visit_Import(self, node: ast.Import) -> list[ast.stmt]:
        names = [(each.asname, each.name) if each.asname else (each.name.split(".")[0],) * 2 for each in node.names]
        return [_assign(name, _call(importlib.import_module, _constant(module))) for name, module in names]

    def visit_ImportFrom(self, node: ast.ImportFrom) -> list[ast.stmt]:
        module = _call(importlib.import_module, _constant("." * node.level + (node.module or "")))
        return [_assign(each.asname or each.name, ast.Attribute(module, each.name, ast.Load())) for each in node.names]

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        if isinstance(node.value, ast.YieldFrom):
            name = self._temporary()
            body: list[ast.stmt] = [ast.Expr(ast.Yield(_load(name)))]
            return self.generic_visit(ast.For(ast.Name(name, ast.Store()), node.value.value, body, []))
        return ast.Pass() if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        last = node.comparators[-1]
        if isinstance(node.ops[-1], ast.In | ast.NotIn) and isinstance(last, ast.List | ast.Set):
            node.comparators[-1] = ast.copy_location(ast.Tuple(last.elts, ast.Load()), last)
        return self.generic_visit(node)

    def visit_Slice(self, node: ast.Slice) -> ast.AST:
        parts = (part or _constant(None) for part in (node.lower, node.upper, node.step))
        return self.generic_visit(_call(slice, *parts))

    def visit_Dict(self, node: ast.Dict) -> ast.AST:
        made: ast.expr = _call(dict)
        for key, value in zip(node.keys, node.values, strict=True):
            name, arguments = ("_with", (key, value)) if key else ("__ior__", (value,))
            made = _call(ast.Attribute(made, name, ast.Load()), *(self.visit(each) for each in arguments))  # type: ignore[arg-type]
        return made

    def visit_Set(self, node: ast.Set) -> ast.AST:
        if len(node.elts) > 2 and (ready := _frozen(node)) is not node:
            return _call(set, ready)
        return self.generic_visit(_call(set, ast.List(node.elts, ast.Load())))

    def visit_For(self, node: ast.For) -> ast.AST:
        node.iter = _frozen(node.iter)
        return self.generic_visit(node)

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        return self.generic_visit(_call(primitives.concatenated, *node.values))

    def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.AST:
        value = node.value if node.conversion < 0 else _call(str if node.conversion == ord("s") else repr, node.value)
        return self.generic_visit(_call(format, value, node.format_spec or _constant("")))

    def visit_ListComp(self, node: ast.ListComp) -> ast.AST:
        return self._comprehension(node, ast.List([], ast.Load()), _method("append", node.elt))

    def visit_SetComp(self, node: ast.SetComp) -> ast.AST:
        return self._comprehension(node, _call(set), _method("add", node.elt))

    def visit_DictComp(self, node: ast.DictComp) -> ast.AST:
        return self._comprehension(node, _call(dict), _method("__setitem__", node.key, node.value))

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.AST:
        return self._comprehension(node, None, ast.Expr(ast.Yield(node.elt)))

    def _comprehension(
        self, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp, empty: ast.expr | None, body: ast.stmt
    ) -> ast.AST:
        first = node.generators[0]
        for loop in reversed(node.generators):
            if loop.ifs:
                body = ast.If(_all(loop.ifs), [body], [])
            body = ast.For(loop.target, _load(".items") if loop is first else loop.iter, [body], [])
        statements = [_assign(".result", empty), body, ast.Return(_load(".result"))] if empty else [body]
        function = Nested(ast.arguments([], [ast.arg(".items")], None, [], [], None, []), statements)
        function.is_comprehension = True
        ast.fix_missing_locations(ast.copy_location(function, node))
        return self.generic_visit(_call(function, _frozen(first.iter)))

    def visit_Match(self, node: ast.Match) -> list[ast.AST]:
        subject = self._temporary()
        rest: list[ast.stmt] = []
        for case in reversed(node.cases):
            test = _all([self._test(case.pattern, _load(subject)), *([case.guard] if case.guard else [])])
            rest = [ast.fix_missing_locations(ast.copy_location(ast.If(test, case.body, rest), case.pattern))]
        return [self.generic_visit(each) for each in (_assign(subject, node.subject), *rest)]

    def _test(self, pattern: ast.pattern, subject: ast.expr) -> ast.expr:
        if not isinstance(subject, ast.Name):
            name = self._temporary()
            return _all([_bind(name, subject), self._test(pattern, _load(name))])
        match pattern:
            case ast.MatchValue(value):
                return ast.Compare(subject, [ast.Eq()], [value])
            case ast.MatchSingleton(single):
                return ast.Compare(subject, [ast.Is()], [_constant(single)])
            case ast.MatchOr(patterns):
                return ast.BoolOp(ast.Or(), [self._test(each, subject) for each in patterns])
            case ast.MatchAs(inner, alias):
                tests = [self._test(inner, subject)] if inner else []
                return _all([*tests, _bind(alias, subject)] if alias else tests)
            case ast.MatchClass(cls, patterns, names, named):
                parts: list[ast.expr] = [
                    _call(primitives.matched_part, subject, cls, _constant(at)) for at in range(len(patterns))
                ]
                parts += [ast.Attribute(subject, name, ast.Load()) for name in names]
                return _all([_call(isinstance, subject, cls), *map(self._test, patterns + named, parts)])
            case ast.MatchMapping(keys, patterns, None):
                tests = [_call(isinstance, subject, _constant(dict))]
                tests += [ast.Compare(key, [ast.In()], [subject]) for key in keys]
                return _all([*tests, *map(self._test, patterns, (ast.Subscript(subject, k, ast.Load()) for k in keys))])
            case ast.MatchSequence(patterns):
                return self._sequence_test(patterns, subject)
        return _call(primitives.unsupported, _constant("uses this kind of pattern"))

    def _sequence_test(self, patterns: list[ast.pattern], subject: ast.expr) -> ast.expr:
        count = len(patterns)
        star = next((at for at, each in enumerate(patterns) if isinstance(each, ast.MatchStar)), count)
        length = [ast.Eq() if star == count else ast.GtE()], [_constant(count - (star < count))]
        tests = [_call(primitives.is_sequence, subject), ast.Compare(_call(len, subject), *length)]  # type: ignore[arg-type]
        for at, pattern in enumerate(patterns):
            if not isinstance(pattern, ast.MatchStar):
                index = _constant(at if at < star else at - count)
                tests.append(self._test(pattern, ast.Subscript(subject, index, ast.Load())))
            elif pattern.name:
                middle = _constant(slice(at, at + 1 - count or None))
                tests.append(_bind(pattern.name, ast.Subscript(_call(list, subject), middle, ast.Load())))
        return _all(tests)

    def _temporary(self) -> str:
        return f".{next(self._numbers)}"
