"""What the evaluator has as machine instructions, in the few operations that every export format has.

These are only ever translated, never called. Each gives the same bits as its original.
"""

from sims.compiler.scalars import round_down


def larger(a: float, b: float) -> float:
    return b if b > a else a


def smaller(a: float, b: float) -> float:
    return b if b < a else a


def magnitude(x: float) -> float:
    return x if x > 0 else 0 - x


def farther(a: float, b: float) -> float:
    return b if abs(b) > abs(a) else a


def times(a: float, b: float) -> float:
    return a * b


def parity(whole: float) -> float:
    return whole - 2 * round_down(whole * 0.5)


def power_of_two(exponent: float) -> float:
    left, size = abs(exponent), 1.0
    size, left = (size * 2**64, left - 64) if left >= 64 else (size, left)
    size, left = (size * 2**32, left - 32) if left >= 32 else (size, left)
    size, left = (size * 2**16, left - 16) if left >= 16 else (size, left)
    size, left = (size * 2**8, left - 8) if left >= 8 else (size, left)
    size, left = (size * 2**4, left - 4) if left >= 4 else (size, left)
    size, left = (size * 2**2, left - 2) if left >= 2 else (size, left)
    size = size * 2 if left >= 1 else size
    return 1 / size if exponent < 0 else size


def exponent_of(x: float) -> float:
    exponent, x = (-126.0, x * 2**126) if x < 1 else (0.0, x)
    exponent, x = (exponent + 64, x / 2**64) if x >= 2**64 else (exponent, x)
    exponent, x = (exponent + 32, x / 2**32) if x >= 2**32 else (exponent, x)
    exponent, x = (exponent + 16, x / 2**16) if x >= 2**16 else (exponent, x)
    exponent, x = (exponent + 8, x / 2**8) if x >= 2**8 else (exponent, x)
    exponent, x = (exponent + 4, x / 2**4) if x >= 2**4 else (exponent, x)
    exponent, x = (exponent + 2, x / 2**2) if x >= 2**2 else (exponent, x)
    return exponent + 1 if x >= 2 else exponent
