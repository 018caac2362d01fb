"""The part of the pass that turns operators into calls of primitives, which either wrap around or are checked."""

import ast
import copy
import functools
import inspect
import operator

from sims.float32 import checked, scalars
from sims.float32.scalars import Operator
from sims.float32.scope import OPERATORS, UNKNOWN
from sims.float32.standins import LIBM
from sims.float32.syntax import Transformer


class ArithmeticTransformer(Transformer):
    """By itself it serves board games, which keep Python's floats and have ints of 64 bits."""

    def _fold(self, operation: Operator, node: ast.expr, operands: list[ast.expr]) -> ast.expr:
        primitive = (self.checks and self.checks.binary.get(operation)) or scalars.BINARY[operation]
        return functools.reduce(lambda a, b: self._call(primitive, node, a, b), operands)

    def _deferred(self, node: ast.expr) -> ast.expr:
        """Visit an expression of which only the low bits may matter, so that its overflow does not raise at once."""
        if self.checks and self.scope.constant(node) is UNKNOWN:
            match node:
                case ast.BinOp(left, op, right) if primitive := self.checks.deferred.get(OPERATORS.get(type(op), pow)):
                    second = self.visit(right) if isinstance(op, ast.LShift) else self._deferred(right)
                    return self._call(primitive, node, self._deferred(left), second)
                case ast.UnaryOp(ast.Invert(), operand):
                    xor = self.checks.deferred[operator.xor]
                    return self._call(xor, node, self._deferred(operand), ast.Constant(-1))
        return self.visit(node)

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        is_too_wide = type(node.value) is int and node.value >= 2**63
        return self._bind(node.value, node) if is_too_wide else node  # `_bind` refuses it for a board game.

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        current = copy.deepcopy(node.target)
        current.ctx = ast.Load()
        value = ast.copy_location(ast.BinOp(current, node.op, node.value), node)
        return self.visit(ast.copy_location(ast.Assign([node.target], value), node))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        if isinstance(node.op, ast.Invert):
            return self._fold(operator.xor, node, [self.visit(node.operand), ast.Constant(-1)])
        if isinstance(node.op, ast.USub) and self.scope.constant(node) is UNKNOWN:
            return self._call(self.checks.neg if self.checks else scalars.neg, node, self.visit(node.operand))
        return self.generic_visit(node)

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        if isinstance(node.op, ast.MatMult):
            raise self.scope.refuse(node, f"'{ast.unparse(node)}'")
        if type(value := self.scope.constant(node)) is int:
            return self.visit(ast.copy_location(ast.Constant(value), node))
        visit = self._deferred if isinstance(node.op, ast.BitAnd) else self.visit
        return self._fold(OPERATORS.get(type(node.op), operator.pow), node, [visit(node.left), visit(node.right)])

    def visit_Call(self, node: ast.Call) -> ast.expr:
        callee = self.scope.constant(node.func)
        if self.checks and hasattr(callee, "portable") and not any(type(each) is ast.Starred for each in node.args):
            return self._hashing_call(callee, node)
        call = super().visit_Call(node)
        is_libm = self.checks is checked.WIDE and any(callee is function for function in LIBM)
        return self._call(checked.finite, node, call) if is_libm else call

    def _hashing_call(self, callee: Operator, node: ast.Call) -> ast.expr:
        """The int parameters of `sims.chance` and its like wrap around by design, so `seed * 31 + n` may overflow."""
        hashed = [name for name, kind in inspect.get_annotations(callee).items() if kind is int]

        def argument(name: str | None, value: ast.expr) -> ast.expr:
            return self._call(checked.low_bits, value, self._deferred(value)) if name in hashed else self.visit(value)

        names = iter(inspect.signature(callee).parameters)
        node.func, node.args = self.visit(node.func), [argument(next(names, None), value) for value in node.args]
        for keyword in node.keywords:
            keyword.value = argument(keyword.arg, keyword.value)
        return node
