"""Rewrites one function's syntax tree: operators become primitives, and globals become what they stand for."""

import ast
import copy
import functools
import operator
import re
from collections.abc import Callable
from types import FunctionType
from typing import Any

from sims import scalars
from sims.scope import OPERATORS, UNKNOWN, Scope

MAX_UNROLLED = 64
_PASS_IT_ON = "a match must be deterministic, so keep what changes in a game's state or a bot's `memory`"
_DRAW_IT = "a match must be deterministic, so use sims.chance on a game's seed, or a bot's `noise`"
_CHANCE = {"random", "secrets", "time", "datetime", "urandom", "uuid"}
_NOT_COMPILED: dict[type, tuple[str, str]] = {
    ast.Global: ("global", _PASS_IT_ON),
    ast.Nonlocal: ("nonlocal", _PASS_IT_ON),
    ast.Try: ("try", "test for the case with if"),
    ast.With: ("with", ""),
    ast.Import: ("an import inside a function", "move it to the top of the file"),
    ast.ImportFrom: ("an import inside a function", "move it to the top of the file"),
    ast.ClassDef: ("a class inside a function", "move it to the top of the file"),
    ast.Dict: ("a dict", "use a NamedTuple"),
    ast.DictComp: ("a dict", "use a NamedTuple"),
    ast.Set: ("a set", "use a tuple"),
    ast.SetComp: ("a set", "use a tuple"),
    ast.Yield: ("yield", ""),
    ast.YieldFrom: ("yield", ""),
}
_TAKE_A_SEQUENCE = (all, any, enumerate, max, min, sum, zip)


class Transformer(ast.NodeTransformer):
    """`stand_in` gives what a global stands for, or NotImplemented. The globals are gathered in `namespace`."""

    def __init__(self, function: FunctionType, stand_in: Callable[[Any, Scope], Any], *, narrow: bool, lists: bool):
        self.function, self.stand_in, self.narrow, self.lists = function, stand_in, narrow, lists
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
            source = ast.unparse(node)
            owner = type(getattr(value, "__self__", None))
            if _CHANCE & set(re.findall("[a-z]+", f"{source} {getattr(value, '__module__', '')} {owner}")):
                raise self.scope.refuse(node, f"'{source}'", _DRAW_IT)
            if isinstance(getattr(value, "__self__", None), list | dict | set):
                raise self.scope.refuse(node, f"'{source}'", _PASS_IT_ON)
            raise self.scope.refuse(node, f"'{source}'" + f" (of type {type(value).__name__})" * (not callable(value)))
        name = f"_{len(self.namespace)}_{getattr(value, '__name__', 'constant').strip('<>')}"
        self.namespace[name] = stand_in
        return ast.copy_location(ast.Name(name, ast.Load()), node)

    def _call(self, function: Any, node: Any, *arguments: ast.expr) -> ast.expr:
        return ast.copy_location(ast.Call(self._bind(function, node), list(arguments), []), node)

    def _fold(self, operation: Any, node: ast.expr, operands: list[ast.expr]) -> ast.expr:
        return functools.reduce(lambda a, b: self._call(scalars.BINARY[operation], node, a, b), operands)

    def _sequence(self, node: ast.expr) -> ast.expr:
        """Something that is looped over, searched or indexed at run time, and so needs items of one type."""
        if isinstance(node, ast.List | ast.Set):
            node = ast.copy_location(ast.Tuple(node.elts, ast.Load()), node)
        return self._call(scalars.alike, node, self.visit(node))

    def visit(self, node: Any) -> Any:
        if type(node) in _NOT_COMPILED:
            raise self.scope.refuse(node, *_NOT_COMPILED[type(node)])
        if isinstance(node, ast.List | ast.ListComp) and not self.lists:
            raise self.scope.refuse(node, "a list", "use a tuple")
        folded = self.narrow and isinstance(node, ast.Constant | ast.BinOp | ast.UnaryOp | ast.Call)
        if folded or isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
            value = self.scope.constant(node)
            if folded and isinstance(value, int | str | None):
                return ast.copy_location(ast.Constant(value), node)
            if value is not UNKNOWN and not (folded and isinstance(value, range)):
                return self._bind(value, node)
        return super().visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        plain = ast.Assign([node.target], node.value) if node.value else ast.Pass()
        return self.visit(ast.copy_location(plain, node))

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        if not self.narrow:
            return self.generic_visit(node)
        current: Any = copy.deepcopy(node.target)
        current.ctx = ast.Load()
        value = ast.copy_location(ast.BinOp(current, node.op, node.value), node)
        return self.visit(ast.copy_location(ast.Assign([node.target], value), node))

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        if isinstance(node.ctx, ast.Store):
            fix = "make a new record with _replace" if self.scope.constant(node.value) is UNKNOWN else _PASS_IT_ON
            raise self.scope.refuse(node, f"changing '{ast.unparse(node)}'", fix)
        return self.generic_visit(node)

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        if isinstance(node.ctx, ast.Store) and self.scope.constant(node.value) is not UNKNOWN:
            raise self.scope.refuse(node, f"changing '{ast.unparse(node)}'", _PASS_IT_ON)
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
        operands = [node.left, *node.comparators]
        assigns = any(isinstance(part, ast.NamedExpr) for middle in operands[1:-1] for part in ast.walk(middle))
        if not self.narrow or assigns or not all(type(operation) in OPERATORS for operation in node.ops):
            return self.generic_visit(node)
        operands = [self.visit(operand) for operand in operands]
        tests = [self._fold(OPERATORS[type(op)], node, operands[i : i + 2]) for i, op in enumerate(node.ops)]
        return ast.copy_location(ast.BoolOp(ast.And(), tests), node) if tests[1:] else tests[0]

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        if self.narrow and isinstance(node.op, ast.Invert):
            return self._fold(operator.xor, node, [self.visit(node.operand), ast.Constant(-1)])
        if self.narrow and isinstance(node.op, ast.USub):
            return self._call(scalars.neg, node, self.visit(node.operand))
        return self.generic_visit(node)

    def visit_BinOp(self, node: ast.BinOp) -> Any:
        if not self.narrow:
            return self.generic_visit(node)
        constants = self.scope.constant(node.left), self.scope.constant(node.right)
        too_wide = any(type(value) is int and value != scalars.to_int(value) for value in constants)
        if too_wide and isinstance(node.op, ast.Mod | ast.FloorDiv | ast.BitAnd | ast.RShift):
            raise self.scope.refuse(node, f"'{ast.unparse(node)}'", "an int has 32 bits, and one is its sign")
        if isinstance(node.op, ast.MatMult):
            raise self.scope.refuse(node, f"'{ast.unparse(node)}'")
        left, exponent = self.visit(node.left), constants[1]
        if not isinstance(node.op, ast.Pow):
            return self._fold(OPERATORS[type(node.op)], node, [left, self.visit(node.right)])
        if type(exponent) is float and exponent == 0.5:
            return self._call(scalars.sqrt, node, left)
        if type(exponent) is int and 1 <= exponent <= 8:
            return self._fold(operator.mul, node, [left] * exponent)
        return self._call(pow, node, left, self.visit(node.right))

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
        if not any(callee is function for function in _TAKE_A_SEQUENCE) or node.keywords:
            return self.generic_visit(node)
        starred = any(isinstance(argument, ast.Starred) for argument in node.args)
        if callee in (min, max) and self.narrow and (starred or len(node.args) > 1):
            if not starred:
                return self._fold(callee, node, [self.visit(argument) for argument in node.args])
            node.args = [ast.copy_location(ast.Tuple(node.args, ast.Load()), node)]
        elif starred:
            return self.generic_visit(node)
        return self._call(callee, node.func, *map(self._sequence, node.args))


def _assigned(target: ast.expr, value: Any) -> dict[str, Any]:
    if isinstance(target, ast.Tuple) and isinstance(value, tuple | list) and len(value) == len(target.elts):
        return {k: v for pair in zip(target.elts, value, strict=True) for k, v in _assigned(*pair).items()}
    return {target.id: value} if isinstance(target, ast.Name) else {}
