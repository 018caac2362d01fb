"""What ints and floats do beyond single instructions, and the `math` module."""

import math
import operator
from collections.abc import Callable

import numpy as np

from evo.compiler.library import numbers
from evo.compiler.library.numbers import float_floordiv, float_mod  # noqa: F401  (lowering finds them here)
from evo.compiler.runtime.primitives import Item, bits_of, call_math, instruction, truncated

_PRIME = 2**61 - 1  # numbers hash to their value modulo this


def int_floordiv(a: int, b: int) -> int:
    if b == 0:
        raise ZeroDivisionError
    if b == -1:
        return -a
    rest = instruction("srem", a, b)
    return instruction("sub", instruction("sdiv", a, b), 1 if rest and (rest ^ b) < 0 else 0)


def int_mod(a: int, b: int) -> int:
    if b == 0:
        raise ZeroDivisionError
    rest = 0 if b == -1 else instruction("srem", a, b)
    return instruction("add", rest, b) if rest and (rest ^ b) < 0 else rest


def int_lshift(a: int, b: int) -> int:
    if b < 0:
        raise ValueError
    if b > 63 or instruction("ashr", instruction("shl", a, b), b) != a:
        raise NotImplementedError("needs an int of more than 64 bits")
    return instruction("shl", a, b)


def int_rshift(a: int, b: int) -> int:
    if b < 0:
        raise ValueError
    return instruction("ashr", a, b if b < 63 else 63)


def int_natural_pow(a: int, b: int) -> int:
    result = 1
    while b > 1:
        if b & 1:
            result *= a
        a, b = a * a, b >> 1
    return result * a if b else result


def int_pow(a: int, b: int) -> float:
    return int_natural_pow(a, b) if b >= 0 else float_pow(float(a), float(b))


def float_pow(a: float, b: float) -> float:
    result = call_math("pow", a, b)
    if not isfinite(result):
        raise NotImplementedError("takes a power that is not a finite float")
    return result


def power(base: Item, exp: Item, mod: Item = None) -> Item:
    if mod is None:
        return base**exp
    if operator.index(exp) < 0:
        raise NotImplementedError("takes a modular inverse")
    result = 1 % mod
    while exp:
        result, base, exp = result * base % mod if exp & 1 else result, base * base % mod, exp >> 1
    return result


def to_int(x: Item = 0) -> Item:
    if isinstance(x, (float, np.float32)):
        if not abs(float(x)) < 2.0**63:
            raise NotImplementedError("makes an int of a float that is huge or not a number")
        return truncated(x)
    if isinstance(x, np.bool_):
        return bits_of(x)
    return operator.index(x) if isinstance(x, int) else x.__int__()


def real(x: Item) -> float:
    """A number as a float. `float` would take a string too."""
    if isinstance(x, str):
        raise NotImplementedError("uses a string as a number")
    return float(x)


def rounded(number: Item, ndigits: Item = None) -> Item:
    if isinstance(number, np.float32) and ndigits is None:
        return round(float(number))
    if not isinstance(number, (int, float)):
        return number.__round__() if ndigits is None else number.__round__(ndigits)
    if ndigits is not None:
        return numbers.round_to(number, ndigits)
    return int(number) if isinstance(number, int) else int(call_math("llvm.rint.f64", number))


def divide(a: Item, b: Item) -> tuple[Item, Item]:
    return a // b, a % b


def int_hash(x: int) -> int:
    code = int(x) if -_PRIME < x < _PRIME else instruction("srem", x, _PRIME)
    return -2 if code == -1 else code


def float_hash(x: float) -> int:
    if not isfinite(x):
        raise NotImplementedError("hashes a float that is not finite")
    exponent, digits = (bits_of(x) >> 52) & 0x7FF, bits_of(x) & (2**52 - 1)
    digits, turn = digits | 2**52 if exponent else digits, (max(exponent, 1) - 1075) % 61
    code = (instruction("shl", digits, turn) & _PRIME) | digits >> (61 - turn)
    return int_hash(-code if x < 0.0 else code)


class Int:
    def bit_length(self: Item) -> int:
        bits, rest = 0, abs(self)
        while rest:
            bits, rest = bits + 1, rest >> 1
        return bits

    def bit_count(self: Item) -> int:
        bits, rest = 0, abs(self)
        while rest:
            bits, rest = bits + 1, rest & (rest - 1)
        return bits


class Float:
    def is_integer(self: Item) -> bool:
        return isfinite(self) and call_math("llvm.floor.f64", self) == self


def _finite(result: float) -> float:
    if not isfinite(result):
        raise NotImplementedError("gets a result from `math` that is not finite")
    return result


def _of_one(name: str) -> Callable[[float], float]:
    return lambda x: _finite(call_math(name, real(x)))


def _of_two(name: str) -> Callable[[float, float], float]:
    return lambda x, y: _finite(call_math(name, real(x), real(y)))


def _to_whole(name: str) -> Callable[[float], int]:
    return lambda x: int(x) if isinstance(x, int) else int(call_math(name, real(x)))


def sqrt(x: float) -> float:
    if real(x) < 0.0:
        raise ValueError
    return call_math("llvm.sqrt.f64", real(x))


def isqrt(n: int) -> int:
    root = int(sqrt(operator.index(n)))
    return root - 1 if root * root > n else root


def log(x: float, base: float | None = None) -> float:
    return _finite(call_math("log", real(x))) if base is None else log(x) / log(base)


def isfinite(x: float) -> bool:
    return abs(real(x)) < math.inf


def factorial(n: int) -> int:
    if n < 0:
        raise ValueError
    return math.prod(range(2, n + 1))


def lcm(*numbers: int) -> int:
    result = 1
    for number in numbers:
        result = abs(result // math.gcd(result, number) * number) if number and result else 0
    return result


def comb(n: int, k: int) -> int:
    if n < 0 or k < 0:
        raise ValueError
    ways = 1
    for taken in range(k):
        ways = ways * (n - taken) // (taken + 1)
    return ways


_IN_C = "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp exp2 expm1 log2 log10 cbrt erf erfc"
MODELS = {
    **{f"math.{name}": _of_one(name) for name in _IN_C.split()},
    **{f"math.{name}": _of_two(name) for name in ("atan2", "pow", "fmod", "remainder")},
    **{f"math.{name}": _to_whole(f"llvm.{name}.f64") for name in ("floor", "ceil", "trunc")},
    **{f"math.{model.__name__}": model for model in (sqrt, isqrt, log, isfinite, factorial, lcm, comb)},
    "math.modf": lambda x: (math.copysign(math.fmod(x, 1.0), x), call_math("llvm.trunc.f64", real(x))),
    "math.fabs": lambda x: abs(real(x)),
    "math.copysign": lambda x, y: call_math("llvm.copysign.f64", real(x), real(y)),
    "math.isnan": lambda x: real(x) != real(x),
    "math.isinf": lambda x: abs(real(x)) == math.inf,
    "builtins.pow": power,
    "builtins.round": rounded,
    "builtins.divmod": divide,
    "builtins.int": Int,
    "builtins.float": Float,
}
CONSTRUCTORS = {"builtins.int": to_int}
