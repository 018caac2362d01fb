"""Arithmetic in which CPython does more than one instruction or one call of the C library would."""

import math
import sys
from collections.abc import Iterable, Sequence

NEW_NORM = sys.version_info >= (3, 12)
SUM_COMPENSATES = sys.version_info >= (3, 12)
SUM_COMPENSATES_INTS = sys.version_info >= (3, 14)
POWERS_OF_TEN = tuple(float(10**n) for n in range(23))  # those that a float holds exactly
EXACT = 2.0**52


def _split(x: float) -> tuple[float, float]:
    """Return two halves whose products are exact (Veltkamp)."""
    large = x * 134217729.0
    high = large - (large - x)
    return high, x - high


def _product(a: float, b: float) -> tuple[float, float]:
    """Return a * b and its rounding error (Dekker)."""
    (a_high, a_low), (b_high, b_low), product = _split(a), _split(b), a * b
    return product, ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low


def _add(large: float, small: float, errors: float) -> tuple[float, float]:
    """Return the sum, and `errors` with its rounding error added."""
    total = large + small
    return total, errors + ((large - total) + small)


def _add_square(x: float, sign: float, total: float, a: float, b: float, c: float) -> tuple[float, float, float, float]:
    """Add or subtract x * x, and gather the rounding errors in a, b and c."""
    if NEW_NORM:
        square, error = _product(sign * x, x)
        total, b = _add(total, square, b)
        return total, a + error, b, c
    high, low = _split(x)
    total, a = _add(total, sign * high * high, a)
    total, b = _add(total, sign * 2.0 * high * low, b)
    if sign > 0.0:
        return total, a, b, c + low * low
    total, c = _add(total, -low * low, c)
    return total, a, b, c


def _norm(sides: Sequence[float]) -> float:
    largest = 0.0
    for side in sides:
        if not abs(float(side)) < 1e290:
            raise NotImplementedError("a huge length")
        largest = max(largest, abs(float(side)))
    if largest == 0.0 or len(sides) == 1:
        return largest
    if largest < 1e-290:
        raise NotImplementedError("a tiny length")
    large = largest * (EXACT + 1.0)
    power = 2.0 * (large - large * (1.0 - 0.5 / EXACT))  # the next power of two above `largest` (Rump)
    scale, total, a, b, c = 1.0 / power, 1.0, 0.0, 0.0, 0.0
    for side in sides:
        total, a, b, c = _add_square(abs(float(side)) * scale, 1.0, total, a, b, c)
    root = math.sqrt(total - 1.0 + (a + b + c))
    total, a, b, c = _add_square(root, -1.0, total, a, b, c)
    return (root + (total - 1.0 + (a + b + c)) / (2.0 * root)) * power


def hypot(*sides: float) -> float:
    return _norm(sides)


def dist(p: Sequence[float], q: Sequence[float]) -> float:
    if len(p) != len(q):
        raise ValueError
    if len(p) == 2:  # needs no list
        return hypot(float(p[0]) - float(q[0]), float(p[1]) - float(q[1]))
    return _norm([float(p[i]) - float(q[i]) for i in range(len(p))])


def total(iterable: Iterable[float], /, start: float = 0) -> float:
    """`sum`, of anything that adds. From Python 3.12 on, that of floats is compensated (Neumaier)."""
    result, errors = start, 0.0
    for item in iterable:
        if (
            SUM_COMPENSATES
            and isinstance(result, float)
            and (isinstance(item, float) or (SUM_COMPENSATES_INTS and isinstance(item, int)))
        ):
            x = float(item)
            result, errors = _add(result, x, errors) if abs(result) >= abs(x) else _add(x, result, errors)
        else:
            result = result + item
    if SUM_COMPENSATES and isinstance(result, float) and errors != 0.0 and math.isfinite(errors):
        return result + errors
    return result


def fsum(values: Iterable[float]) -> float:
    """The exact sum is kept as parts that do not overlap (Shewchuk), and rounded once."""
    parts: list[float] = []
    for value in values:
        x, kept = float(value), []
        for part in parts:
            x, error = _add(x, part, 0.0) if abs(x) >= abs(part) else _add(part, x, 0.0)
            if error != 0.0:
                kept.append(error)
        if not math.isfinite(x):
            raise NotImplementedError("a sum that is not finite")
        if x != 0.0:
            kept.append(x)
        parts = kept
    result, error = 0.0, 0.0
    while parts and error == 0.0:
        result, error = _add(result, parts.pop(), 0.0) if result else (parts.pop(), 0.0)
    if parts and (error < 0.0) == (parts[-1] < 0.0) and (result + 2.0 * error) - result == 2.0 * error:
        return result + 2.0 * error  # it looked like a tie, but the smaller parts break it
    return result


def fmean(data: Iterable[float]) -> float:
    values = list(data)
    if not values:
        raise NotImplementedError("the mean of nothing")
    return fsum(values) / len(values)


def round_to(number: float, ndigits: int) -> float:
    """`round` with digits, which rounds the exact decimal value, and ties to even."""
    if ndigits < -18 or ndigits > 22:
        raise NotImplementedError("rounding to very many digits")
    if isinstance(number, int):
        if ndigits >= 0:
            return int(number)
        unit = int(POWERS_OF_TEN[-ndigits])
        count, rest = number // unit, number % unit
        return (count + 1 if 2 * rest > unit or (2 * rest == unit and count % 2) else count) * unit
    power = POWERS_OF_TEN[abs(ndigits)]
    if ndigits >= 0:
        scaled, error = _product(abs(number), power)
    else:
        scaled = abs(number) / power
        back, error = _product(scaled, power)
        error = (abs(number) - back) - error
    if not scaled < EXACT:
        raise NotImplementedError("rounding to more digits than a float has")
    whole = int(scaled)
    if scaled - whole > 0.5 or (scaled - whole == 0.5 and (error > 0.0 or (error == 0.0 and whole % 2))):
        whole += 1
    return math.copysign(whole / power if ndigits >= 0 else whole * power, number)


def _remainder(a: float, b: float) -> float:
    if b == 0.0:
        raise ZeroDivisionError
    return math.fmod(a, b) if math.isfinite(a) else math.nan


def float_mod(a: float, b: float) -> float:
    rest = _remainder(a, b)
    if rest == 0.0:
        return math.copysign(0.0, b)
    return rest + b if (b < 0.0) != (rest < 0.0) else rest


def float_floordiv(a: float, b: float) -> float:
    rest = _remainder(a, b)
    quotient = (a - rest) / b
    if rest != 0.0 and (b < 0.0) != (rest < 0.0):
        quotient -= 1.0
    if quotient == 0.0:
        return math.copysign(0.0, a / b)
    if not abs(quotient) < EXACT:
        return quotient
    whole = float(math.floor(quotient))
    return whole + 1.0 if quotient - whole > 0.5 else whole


def isclose(a: float, b: float, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    if rel_tol < 0 or abs_tol < 0:
        raise ValueError
    x, y = float(a), float(b)
    return x == y or (
        math.isfinite(x) and math.isfinite(y) and abs(y - x) <= max(rel_tol * max(abs(x), abs(y)), abs_tol)
    )


def gcd(*numbers: int) -> int:
    result = 0
    for number in numbers:
        other = abs(number | 0)  # `|` refuses a float
        while other:
            result, other = other, result % other
    return result


def prod(iterable: Iterable[float], /, *, start: float = 1) -> float:
    result = start
    for item in iterable:
        result = result * item
    return result


def degrees(x: float) -> float:
    return x * (180.0 / math.pi)


def radians(x: float) -> float:
    return x * (math.pi / 180.0)


MODELS = {
    "builtins.sum": total,
    "statistics.fmean": fmean,
    **{f"math.{model.__name__}": model for model in (hypot, dist, fsum, isclose, gcd, prod, degrees, radians)},
}
