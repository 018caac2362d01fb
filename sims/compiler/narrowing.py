"""The part of the float32 pass that is about arithmetic: operators become the primitives of `sims.compiler.scalars`."""

import ast
import copy
import functools
import operator
from typing import Any

from sims.compiler import scalars
from sims.compiler.scope import OPERATORS, UNKNOWN
from sims.compiler.syntax import Transformer

_MAX_MULTIPLIED_OUT = 8  # the largest exponent that keeps an int an int


class NarrowingTransformer(Transformer):
    def _fold(self, operation: Any, node: ast.expr, operands: list[ast.expr]) -> ast.expr:
        return functools.reduce(lambda a, b: self._call(scalars.BINARY[operation], node, a, b), operands)

    def visit(self, node: Any) -> Any:
        """A float literal becomes a global, as only those can be float32."""
        if isinstance(node, ast.Constant | ast.BinOp | ast.UnaryOp | ast.Call):
            value = self.scope.constant(node)
            if isinstance(value, int | str | None):
                return ast.copy_location(ast.Constant(value), node)
            if value is not UNKNOWN and not isinstance(value, range):
                return self._bind(value, node)
        return super().visit(node)

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        current: Any = copy.deepcopy(node.target)
        current.ctx = ast.Load()
        value = ast.copy_location(ast.BinOp(current, node.op, node.value), node)
        return self.visit(ast.copy_location(ast.Assign([node.target], value), node))

    def visit_Compare(self, node: ast.Compare) -> Any:
        operands = [node.left, *node.comparators]
        # A chain is split into pairs, which would run a `:=` in its middle twice.
        assigns = any(isinstance(part, ast.NamedExpr) for middle in operands[1:-1] for part in ast.walk(middle))
        if assigns or not all(type(operation) in OPERATORS for operation in node.ops):
            return super().visit_Compare(node)
        operands = [self.visit(operand) for operand in operands]
        tests = [self._fold(OPERATORS[type(op)], node, operands[i : i + 2]) for i, op in enumerate(node.ops)]
        return ast.copy_location(ast.BoolOp(ast.And(), tests), node) if tests[1:] else tests[0]

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        if isinstance(node.op, ast.Invert):
            return self._fold(operator.xor, node, [self.visit(node.operand), ast.Constant(-1)])
        if isinstance(node.op, ast.USub):
            return self._call(scalars.neg, node, self.visit(node.operand))
        return self.generic_visit(node)

    def visit_BinOp(self, node: ast.BinOp) -> Any:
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
        if type(exponent) is int and 1 <= exponent <= _MAX_MULTIPLIED_OUT:
            return self._fold(operator.mul, node, [left] * exponent)
        return self._call(pow, node, left, self.visit(node.right))

    def visit_Call(self, node: ast.Call) -> Any:
        callee = self.scope.constant(node.func)
        if (callee is min or callee is max) and not node.keywords:
            if any(isinstance(argument, ast.Starred) for argument in node.args):
                node.args = [ast.copy_location(ast.Tuple(node.args, ast.Load()), node)]
            elif len(node.args) > 1:
                return self._fold(callee, node, [self.visit(argument) for argument in node.args])
        return super().visit_Call(node)
