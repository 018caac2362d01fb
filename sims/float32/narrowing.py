"""The part of the pass that only float32 code gets: literals, comparisons, records and tables become primitives."""

import ast
import operator

import numpy as np

from sims.float32 import records, scalars
from sims.float32.arithmetic import ArithmeticTransformer
from sims.float32.scalars import Operator
from sims.float32.scope import OPERATORS, UNKNOWN
from sims.float32.tables import Step, table_of

_MAX_MULTIPLIED_OUT = 8  # the largest exponent that keeps an int an int
_LONGEST_REPEAT = 1024
_TEXT_TESTS: dict[type, Operator] = {
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.In: lambda item, text: item in text,
    ast.NotIn: lambda item, text: item not in text,
}  # fmt: skip


class NarrowingTransformer(ArithmeticTransformer):
    def _visit(self, node: ast.AST) -> ast.AST:
        """A float literal becomes a global, as only those can be float32."""
        if isinstance(node, ast.Constant | ast.BinOp | ast.UnaryOp | ast.Call):
            value = self.scope.constant(node)
            if isinstance(value, int | str | None):
                return ast.copy_location(ast.Constant(value), node)
            if value is not UNKNOWN and not isinstance(value, range):
                return self._bind(value, node)
        if isinstance(node, ast.Subscript | ast.Attribute | ast.Compare) and (read := self._table_read(node)):
            return read
        return super()._visit(node)

    def _table_read(self, node: ast.expr) -> ast.expr | None:
        """Return the read of a table for such as `FRAMES[move].reach` or `MAP[y][x] == "#"`."""
        steps: list[Step] = []
        indices: list[ast.expr] = []
        part = node
        if isinstance(node, ast.Compare):
            text, test = self.scope.constant(node.comparators[0]), _TEXT_TESTS.get(type(node.ops[0]))
            is_text = isinstance(text, str) or (isinstance(text, tuple) and all(type(item) is str for item in text))
            if not (is_text and test and len(node.ops) == 1):
                return None
            steps, part = [lambda item: bool(test(item, text))], node.left
        while (root := self.scope.constant(part)) is UNKNOWN:
            if not isinstance(part, ast.Subscript | ast.Attribute) or not isinstance(part.ctx, ast.Load):
                return None
            if isinstance(part, ast.Attribute):
                steps.insert(0, operator.attrgetter(part.attr))
            else:
                is_array = isinstance(self.scope.constant(part.value), np.ndarray)
                for index in reversed(part.slice.elts if is_array and type(part.slice) is ast.Tuple else [part.slice]):
                    if isinstance(index, ast.Slice):
                        return None
                    key = self.scope.constant(index)
                    steps.insert(0, None if key is UNKNOWN else operator.itemgetter(key))
                    indices[:0] = [index] * (key is UNKNOWN)
            part = part.value
        if not (indices or isinstance(root, np.ndarray)) or (table := table_of(root, steps)) is None:
            return None
        if not indices:
            return self._bind(table.items[0], node)
        return self._call(table, node, self._tuple([self.visit(index) for index in indices], node))

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        varies = not isinstance(node.slice, ast.Slice) and self.scope.constant(node.slice) is UNKNOWN
        if varies and isinstance(node.ctx, ast.Load):
            return self._call(scalars.item_at, node, self._sequence(node.value), self.visit(node.slice))
        return super().visit_Subscript(node)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        operands = [node.left, *node.comparators]
        # A chain is split into pairs, which would run a `:=` in its middle twice.
        assigns = any(isinstance(part, ast.NamedExpr) for middle in operands[1:-1] for part in ast.walk(middle))
        if assigns or not all(type(operation) in OPERATORS for operation in node.ops):
            return super().visit_Compare(node)
        operands = [self.visit(operand) for operand in operands]
        tests = [self._fold(OPERATORS[type(op)], node, operands[i : i + 2]) for i, op in enumerate(node.ops)]
        return ast.copy_location(ast.BoolOp(ast.And(), tests), node) if tests[1:] else tests[0]

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        constants = self.scope.constant(node.left), self.scope.constant(node.right)
        too_wide = any(type(value) is int and value != scalars.to_int(value) for value in constants)
        if too_wide and isinstance(node.op, ast.Mod | ast.FloorDiv | ast.BitAnd | ast.RShift):
            raise self.scope.refuse(node, f"'{ast.unparse(node)}'", "an int has 32 bits, and one is its sign")
        if isinstance(node.op, ast.Mult) and isinstance(node.left, ast.Tuple) and type(constants[1]) is int:
            if len(node.left.elts) * constants[1] > _LONGEST_REPEAT:
                raise self.scope.refuse(node, f"a tuple of over {_LONGEST_REPEAT:,} items")
            return self._tuple([self.visit(item) for item in node.left.elts] * constants[1], node)
        if not isinstance(node.op, ast.Pow):
            return super().visit_BinOp(node)
        left, exponent = self.visit(node.left), constants[1]
        if type(exponent) is float and exponent == 0.5:
            return self._call(scalars.sqrt, node, left)
        if type(exponent) is int and 1 <= exponent <= _MAX_MULTIPLIED_OUT:
            return self._fold(operator.mul, node, [left] * exponent)
        return self._call(pow, node, left, self.visit(node.right))

    def visit_Call(self, node: ast.Call) -> ast.expr:
        callee = self.scope.constant(node.func)
        if records.is_enum(callee) and len(node.args) == 1 and not node.keywords:
            members = self._named({member.value: member for member in callee}, node)
            if read := self._table_read(ast.copy_location(ast.Subscript(members, node.args[0], ast.Load()), node)):
                return read
        if records.is_record(callee) and (items := self._fields(callee, node)) is not None:
            build = records.Constructor(callee, bool(self.checks))
            return self._call(build, node, self._tuple(list(map(self.visit, items)), node))
        if (callee is min or callee is max) and not node.keywords:
            if any(isinstance(argument, ast.Starred) for argument in node.args):
                node.args = [ast.copy_location(ast.Tuple(node.args, ast.Load()), node)]
            elif len(node.args) > 1:
                return self._fold(callee, node, [self.visit(argument) for argument in node.args])
        return super().visit_Call(node)

    def _fields(self, record: records.RecordType, call: ast.Call) -> list[ast.expr] | None:
        """Return what a call gives for each field of a record, in order, if that can be told from its source."""
        if any(isinstance(argument, ast.Starred) for argument in call.args):
            return None if call.keywords or record._field_defaults else call.args
        named = {keyword.arg: keyword.value for keyword in call.keywords}
        rest = record._fields[len(call.args) :]
        if len(call.args) > len(record._fields) or not set(rest) - set(record._field_defaults) <= set(named) <= {*rest}:
            return None
        return [*call.args, *(named.get(name) or self._named(record._field_defaults[name], call) for name in rest)]
