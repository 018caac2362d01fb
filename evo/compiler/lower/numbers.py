"""Arithmetic. An int has 64 bits, and what would need more is left to CPython."""

import ast
import operator

import numpy as np

from evo.compiler.constants import float_bits
from evo.compiler.lower.flow import Flow, Test
from evo.compiler.lower.values import UNKNOWN, Value
from evo.compiler.runtime import arithmetic
from evo.compiler.types import BOOL, FLOAT, FLOAT32, INT, NUMBERS, NUMPY_BOOL

OPERATORS = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv", ast.Mod: "mod",
    ast.Pow: "pow", ast.LShift: "lshift", ast.RShift: "rshift", ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor",
    ast.MatMult: "matmul", ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge",
}  # fmt: skip
_ON_FLOATS = {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}
_EXACT = 2**53  # a float holds every int up to this
TOO_LARGE = "needs an int of more than 64 bits"


def is_number(value: Value) -> bool:
    return NUMBERS.issuperset(value.type) or value.type == (FLOAT32,)


class Numbers(Flow):
    def real(self, double: str) -> Value:
        return Value((FLOAT,), self.let(f"bitcast double {double} to i64"))

    def double(self, value: Value, exact: bool = False) -> str:
        """Return a number as a double. With `exact`, an int that it cannot hold is left to CPython."""
        if isinstance(value.known, int) and abs(value.known) <= _EXACT:
            return self.let(f"bitcast i64 {float_bits(value.known)} to double")
        if value.type in ((FLOAT,), (FLOAT32,)):
            return self.let(f"bitcast i64 {value.bits} to double")
        whole = value.bits
        if FLOAT in value.type:
            is_float = self.is_among(value, [FLOAT])
            whole = self.let(f"select i1 {is_float}, i64 0, i64 {whole}")
        if exact and INT in value.type:
            fits = self.let(f"icmp ule i64 {self.let(f'add i64 {whole}, {_EXACT}')}, {2 * _EXACT}")
            self.require(fits, "mixes a float with an int that a float cannot hold")
        converted = self.let(f"sitofp i64 {whole} to double")
        if FLOAT not in value.type:
            return converted
        as_it_is = self.let(f"bitcast i64 {value.bits} to double")
        return self.let(f"select i1 {is_float}, double {as_it_is}, double {converted}")

    def rounded(self, double: str) -> str:
        return self.let(f"fpext float {self.let(f'fptrunc double {double} to float')} to double")

    def _both_whole(self, left: Value, right: Value) -> Test:
        tests = [self.is_among(side, [atom for atom in side.type if atom is not FLOAT]) for side in (left, right)]
        if False in tests:
            return False
        unsure = [test for test in tests if test is not True]
        return self.let(f"and i1 {unsure[0]}, {unsure[-1]}") if unsure else True

    def arithmetic(self, name: str, left: Value, right: Value) -> Value:
        if left.known is not UNKNOWN is not right.known and (name not in ("pow", "lshift") or abs(right.known) < 1000):  # type: ignore[arg-type]
            try:
                with np.errstate(all="raise"):
                    return self.constant(getattr(operator, f"__{name}__")(left.known, right.known))
            except (ArithmeticError, TypeError, ValueError):
                pass
        if FLOAT32 in (left.type[0], right.type[0]):
            return self._single(name, left, right)
        if name in ("and", "or", "xor") and BOOL in left.type and BOOL in right.type:
            return self.cases(left, lambda a: self.cases(right, lambda b: self._bitwise(name, a, b)))
        return self.either(
            self._both_whole(left, right),
            lambda: self._on_ints(name, self._whole(left), self._whole(right)),
            lambda: self._on_floats(name, self.double(left), self.double(right)),
        )

    def _whole(self, value: Value) -> Value:
        return self.constant(int(value.known)) if isinstance(value.known, int) else self.integer(value.bits)

    def _bitwise(self, name: str, left: Value, right: Value) -> Value:
        if left.atom is right.atom is BOOL:
            return Value((BOOL,), self.let(f"{name} i64 {left.bits}, {right.bits}"))
        return self.arithmetic(name, left, right)

    def _on_ints(self, name: str, left: Value, right: Value) -> Value:
        if name in ("add", "sub", "mul"):
            checked = self.declared(f"llvm.s{name}.with.overflow.i64", "{i64, i1}", "i64, i64")
            pair = self.let(f"call {checked}(i64 {left.bits}, i64 {right.bits})")
            self.require(self.negated(self.let(f"extractvalue {{i64, i1}} {pair}, 1")), TOO_LARGE)
            return self.integer(self.let(f"extractvalue {{i64, i1}} {pair}, 0"))
        if name in ("and", "or", "xor"):
            return self.integer(self.let(f"{name} i64 {left.bits}, {right.bits}"))
        if name == "truediv":
            return self._on_floats(name, self.double(left, exact=True), self.double(right, exact=True))
        if name == "rshift" and right.known in range(64):
            return self.integer(self.let(f"ashr i64 {left.bits}, {right.bits}"))
        if name == "pow" and isinstance(right.known, int) and right.known >= 0:
            name = "natural_pow"
        return self._in_library(f"int_{name}", left, right)

    def _on_floats(self, name: str, left: str, right: str) -> Value:
        if name not in _ON_FLOATS:
            return self._in_library(f"float_{name}", self.real(left), self.real(right))
        if name == "truediv":
            self.require(self.let(f"fcmp une double {right}, 0.0"), "divides by zero", ZeroDivisionError)
        return self.real(self.let(f"{_ON_FLOATS[name]} double {left}, {right}"))

    def _in_library(self, name: str, left: Value, right: Value) -> Value:
        if not hasattr(arithmetic, name):
            self.give_up("uses an operator on numbers that do not have it")
        return self.run(getattr(arithmetic, name), left, right)

    def _single(self, name: str, left: Value, right: Value) -> Value:
        """NumPy's float32, which `sims.chance` returns. Rounding a double's result gives the same bits."""
        a, b = (self.rounded(self.double(side, exact=True)) for side in (left, right))
        if name not in ("add", "sub", "mul", "truediv", "mod"):
            self.give_up("uses an operator on a NumPy float32 that is not + - * / or %")
        if name in ("truediv", "mod"):
            self.require(self.let(f"fcmp une double {b}, 0.0"), "divides a NumPy float32 by zero")
        return Value((FLOAT32,), self.real(self.rounded(self.double(self._on_floats(name, a, b)))).bits)

    def compare_numbers(self, name: str, left: Value, right: Value) -> Value:
        if left.known is not UNKNOWN is not right.known:
            return self.constant(getattr(operator, name)(left.known, right.known))
        on_floats = f"fcmp {'une' if name == 'ne' else 'o' + name} double"
        if FLOAT32 in (left.type[0], right.type[0]):
            a, b = (self.rounded(self.double(side, exact=True)) for side in (left, right))
            return Value((NUMPY_BOOL,), self.boolean(self.let(f"{on_floats} {a}, {b}")).bits)
        on_ints = f"icmp {name if name in ('eq', 'ne') else 's' + name} i64"
        return self.either(
            self._both_whole(left, right),
            lambda: self.boolean(self.let(f"{on_ints} {left.bits}, {right.bits}")),
            lambda: self.boolean(self.let(f"{on_floats} {self.double(left, True)}, {self.double(right, True)}")),
        )

    def unary_number(self, name: str, value: Value) -> Value:
        """`name` is neg, pos, invert or abs, and the value has one atom."""
        if value.known is not UNKNOWN and value.atom is INT:
            return self.constant(getattr(operator, name)(value.known))
        if value.atom in (FLOAT, FLOAT32):
            if name == "invert":
                self.give_up("uses ~ on a float")
            if value.known is not UNKNOWN:
                return self.constant(getattr(operator, name)(value.known))
            double = self.double(value)
            if name == "abs":
                double = self.let(f"call {self.declared('llvm.fabs.f64', 'double', 'double')}(double {double})")
            return Value(value.type, self.real(self.let(f"fneg double {double}") if name == "neg" else double).bits)
        if name == "invert":
            return self.integer(self.let(f"xor i64 {value.bits}, -1"))
        if name == "pos":
            return self.integer(value.bits)
        negative = self._on_ints("sub", self.constant(0), value)
        if name == "neg":
            return negative
        is_positive = self.let(f"icmp sgt i64 {value.bits}, 0")
        return self.integer(self.let(f"select i1 {is_positive}, i64 {value.bits}, i64 {negative.bits}"))
