"""Rewrites one function's syntax tree: globals become what they stand for, and the rest what Numba takes."""

import ast
import copy
from collections.abc import Callable
from types import FunctionType
from typing import Any

from sims.compiler import scalars
from sims.compiler.refusals import CONSTRUCTS, KEEP_IT_IN_STATE, refuse_global
from sims.compiler.scope import UNKNOWN, Scope

MAX_UNROLLED = 64
_TAKE_A_SEQUENCE = (all, any, enumerate, max, min, sum, zip)


class Transformer(ast.NodeTransformer):
    """`stand_in` gives what a global stands for, or NotImplemented. The globals are gathered in `namespace`."""

    def __init__(self, function: FunctionType, stand_in: Callable[[Any, Scope], Any], *, lists: bool):
        self.function, self.stand_in, self.lists = function, stand_in, lists
        self.scope = Scope(function)
        self.namespace: dict[str, Any] = {}

    def rewrite(self) -> ast.FunctionDef:
        tree, parameters = self.scope.tree, self.scope.tree.args
        for node in ast.walk(tree):
            if isinstance(node, ast.arg):
                node.annotation = None
        tree.decorator_list, tree.returns = [], None
        defaults = zip(self.function.__defaults__ or (), parameters.defaults, strict=True)
        parameters.defaults = [self._bind(value, node) for value, node in defaults]
        # Numba takes no keyword-only parameters, so they become ordinary ones.
        for parameter, default in zip(parameters.kwonlyargs, parameters.kw_defaults, strict=True):
            parameters.args.append(parameter)
            if default or parameters.defaults:
                value = (self.function.__kwdefaults__ or {}).get(parameter.arg)
                parameters.defaults.append(self._bind(value, default or parameter))
        parameters.kwonlyargs, parameters.kw_defaults = [], []
        tree.body = [self.visit(statement) for statement in tree.body]
        return tree

    def _bind(self, value: Any, node: Any) -> ast.expr:
        stand_in = self.stand_in(value, self.scope)
        if stand_in is NotImplemented:
            raise refuse_global(self.scope, node, value)
        name = f"_{len(self.namespace)}_{getattr(value, '__name__', 'constant').strip('<>')}"
        self.namespace[name] = stand_in
        return ast.copy_location(ast.Name(name, ast.Load()), node)

    def _call(self, function: Any, node: Any, *arguments: ast.expr) -> ast.expr:
        return ast.copy_location(ast.Call(self._bind(function, node), list(arguments), []), node)

    def _sequence(self, node: ast.expr) -> ast.expr:
        """Something that is looped over, searched or indexed at run time, and so needs items of one type."""
        if isinstance(node, ast.List | ast.Set):
            node = ast.copy_location(ast.Tuple(node.elts, ast.Load()), node)
        return self._call(scalars.alike, node, self.visit(node))

    def visit(self, node: Any) -> Any:
        if type(node) in CONSTRUCTS:
            raise self.scope.refuse(node, *CONSTRUCTS[type(node)])
        if isinstance(node, ast.List | ast.ListComp) and not self.lists:
            raise self.scope.refuse(node, "a list", "use a tuple")
        if isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
            value = self.scope.constant(node)
            if value is not UNKNOWN:
                return self._bind(value, node)
        return super().visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        plain = ast.Assign([node.target], node.value) if node.value else ast.Pass()
        return self.visit(ast.copy_location(plain, node))

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        if isinstance(node.ctx, ast.Store):
            fix = "make a new record with _replace" if self.scope.constant(node.value) is UNKNOWN else KEEP_IT_IN_STATE
            raise self.scope.refuse(node, f"changing '{ast.unparse(node)}'", fix)
        return self.generic_visit(node)

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        if isinstance(node.ctx, ast.Store) and self.scope.constant(node.value) is not UNKNOWN:
            raise self.scope.refuse(node, f"changing '{ast.unparse(node)}'", KEEP_IT_IN_STATE)
        if isinstance(node.slice, ast.Slice) or self.scope.constant(node.slice) is not UNKNOWN:
            return self.generic_visit(node)
        node.value, node.slice = self._sequence(node.value), self.visit(node.slice)
        return node

    def visit_Starred(self, node: ast.Starred) -> Any:
        value = self.visit(node.value)
        node.value = self._call(scalars.unnamed, node, value) if isinstance(node.ctx, ast.Load) else value
        return node

    def visit_NamedExpr(self, node: ast.NamedExpr) -> Any:
        # Numba loses the value of `x := f()` unless it arrives from a branch. LLVM removes the branch again.
        value = self.visit(node.value)
        node.value = ast.copy_location(ast.IfExp(self._bind(True, node), value, value), node)
        return node

    def visit_For(self, node: ast.For) -> Any:
        items, node.iter = self._sequence(node.iter), ast.Constant(None)
        self.generic_visit(node)
        node.iter = items
        return node

    def visit_GeneratorExp(self, node: ast.GeneratorExp | ast.ListComp) -> Any:
        """Written out as a tuple."""
        loop = node.generators[0]
        items = self.scope.constant(loop.iter)
        if len(node.generators) > 1 or loop.ifs or not isinstance(items, tuple | list | range):
            fix = "it may have one `for`, over a constant tuple or range, and no `if`"
            raise self.scope.refuse(node, "this generator", fix)
        if len(items) > MAX_UNROLLED:
            raise self.scope.refuse(node, f"a generator of over {MAX_UNROLLED} items", "use a for loop")
        outer, written = self.scope.unrolled, []
        for item in items:
            self.scope.unrolled = outer | _assigned(loop.target, item)
            written.append(self.visit(copy.deepcopy(node.elt)))
        self.scope.unrolled = outer
        return ast.copy_location(ast.Tuple(written, ast.Load()), node)

    def visit_Match(self, node: ast.Match) -> Any:
        """As a chain of `if`."""
        subject = f"_subject_{len(self.scope.locals)}"
        chain: list[Any] = []
        self.scope.locals.add(subject)
        for case in reversed(node.cases):
            test = self._matches(subject, case.pattern)
            test = ast.BoolOp(ast.And(), [test, case.guard]) if case.guard else test
            chain = [ast.copy_location(ast.If(test, case.body, chain), case.pattern)]
        keep = ast.Assign([ast.Name(subject, ast.Store())], node.subject)
        block = ast.copy_location(ast.If(ast.Constant(True), [keep, *chain], []), node)
        return self.visit(ast.fix_missing_locations(block))

    def _matches(self, subject: str, pattern: ast.pattern) -> ast.expr:
        match pattern:
            case ast.MatchValue(value):
                return ast.Compare(ast.Name(subject, ast.Load()), [ast.Eq()], [value])
            case ast.MatchOr(patterns):
                return ast.BoolOp(ast.Or(), [self._matches(subject, option) for option in patterns])
            case ast.MatchAs(None, None):
                return ast.Constant(True)
        raise self.scope.refuse(pattern, f"'case {ast.unparse(pattern)}'", "match on numbers, or use if")

    def visit_Compare(self, node: ast.Compare) -> Any:
        if len(node.ops) == 1 and isinstance(node.ops[0], ast.In | ast.NotIn):
            node.left, node.comparators = self.visit(node.left), [self._sequence(node.comparators[0])]
            return node
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> Any:
        if any(keyword.arg is None for keyword in node.keywords):
            raise self.scope.refuse(node, "** in a call", "name each argument")
        if isinstance(node.func, ast.Attribute) and node.func.attr == "_replace":
            record = self.visit(node.func.value)
            for keyword in node.keywords:
                name = ast.Constant(keyword.arg)
                record = self._call(scalars.replace_field, node, record, name, self.visit(keyword.value))
            return record
        callee = self.scope.constant(node.func)
        if callee is tuple and len(node.args) == 1 and isinstance(node.args[0], ast.GeneratorExp | ast.ListComp):
            return self.visit_GeneratorExp(node.args[0])
        starred = any(isinstance(argument, ast.Starred) for argument in node.args)
        if not any(callee is function for function in _TAKE_A_SEQUENCE) or node.keywords or starred:
            return self.generic_visit(node)
        return self._call(callee, node.func, *map(self._sequence, node.args))


def _assigned(target: ast.expr, value: Any) -> dict[str, Any]:
    if isinstance(target, ast.Tuple) and isinstance(value, tuple | list) and len(value) == len(target.elts):
        return {k: v for pair in zip(target.elts, value, strict=True) for k, v in _assigned(*pair).items()}
    return {target.id: value} if isinstance(target, ast.Name) else {}
