"""The arena's machine code as Python, in the few operations that every export format has.

These are translated, and never called. In float32 each gives the same bits as its original.
"""

import math
from collections.abc import Sequence

from sims.draws import NOISE_STEPS
from sims.float32.scalars import round_down

Floats = Sequence[float]

_HALF = 4096  # the square root of NOISE_STEPS
_LARGEST = 3.4028234663852886e38  # in float32


def larger(a: float, b: float) -> float:
    return b if b > a else a


def smaller(a: float, b: float) -> float:
    return b if b < a else a


def magnitude(x: float) -> float:
    return x if x > 0 else 0 - x


def modulo(whole: float, divisor: float) -> float:
    return whole - divisor * round_down(whole / divisor)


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


def at_level(level: float, values: Floats, count: int) -> float:
    found, place = values[0], 1.0
    for i in range(count):
        found, place = values[i] if level >= place else found, place + 1
    return found


def weighted_sum(total: float, values: Floats, weights: Floats, count: int) -> float:
    for i in range(count):
        total = total + weights[i] * values[i]
    return total


def weighted_product(values: Floats, weights: Floats, count: int) -> float:
    result = weights[0] * values[0]
    for i in range(1, count):
        result = result * (weights[i] * values[i])
    return result


def weighted_max(values: Floats, weights: Floats, count: int) -> float:
    result = weights[0] * values[0]
    for i in range(1, count):
        result = larger(result, weights[i] * values[i])
    return result


def weighted_min(values: Floats, weights: Floats, count: int) -> float:
    result = weights[0] * values[0]
    for i in range(1, count):
        result = smaller(result, weights[i] * values[i])
    return result


def weighted_maxabs(values: Floats, weights: Floats, count: int) -> float:
    result = weights[0] * values[0]
    for i in range(1, count):
        term = weights[i] * values[i]
        result = term if abs(term) > abs(result) else result
    return result


def sorted_term(values: Floats, weights: Floats, count: int, place: int) -> float:
    """Return the term that an exchange sort leaves at `place`. In such a sort, no term moves past a NaN."""
    found = 0.0
    for i in range(count):
        term, rank, passed, reachable = weights[i] * values[i], 0.0, 0.0, 1.0
        for j in range(count):
            rival = weights[j] * values[j]
            passed, is_number = passed + 1, rival <= math.inf
            reachable = 1.0 if j < i else reachable if is_number else 0.0
            if_earlier = (rank if rival > term else rank + 1) if is_number else passed
            rank = if_earlier if j < i else rank + reachable if rival < term else rank
        found = term if rank == place else found
    return found


def best_legal(values: Floats, legal: Floats, count: int) -> float:
    """Return the position of the first of the largest legal values, or -1 if none is legal."""
    best, highest, position = -1.0, 0.0, 0.0
    for i in range(count):
        better = 0.0 if legal[i] == 0 else 1.0 if best < 0 else 1.0 if values[i] > highest else 0.0
        best, highest = (position, values[i]) if better > 0 else (best, highest)
        position = position + 1
    return best


def legal_member(member: float, legal: Floats, count: int) -> float:
    """Return `member` if it is legal, and else the first one that is, or -1 if none is."""
    found, position = -1.0, 0.0
    for i in range(count):
        takes = 0.0 if legal[i] == 0 else 1.0 if found < 0 else 1.0 if position == member else 0.0
        found = position if takes > 0 else found
        position = position + 1
    return found


def random_button(bits: float, bit_value: float) -> float:
    return modulo(round_down(bits / bit_value), 2)


def uniform_draw(bits: float, multiplier: float, increment: float) -> float:
    """Return `open_unit(bits * multiplier + increment)`, by long multiplication, which is exact in float32."""
    bits_low, multiplier_low = modulo(bits, _HALF), modulo(multiplier, _HALF)
    low = bits_low * multiplier_low + modulo(increment, _HALF)
    high = round_down(low / _HALF) + round_down(increment / _HALF)
    high = high + modulo(round_down(bits / _HALF) * multiplier_low, _HALF)
    high = high + modulo(round_down(multiplier / _HALF) * bits_low, _HALF)
    return (modulo(high, _HALF) * _HALF + modulo(low, _HALF) - modulo(low, 2) + 1) / NOISE_STEPS


# The rest serve the languages that compute in doubles.


def to_24_bits(x: float) -> float:
    """Round a double as float32 does (Veltkamp's splitting)."""
    scaled = x * 2**29 + x
    return scaled - (scaled - x)


def overflowed(x: float) -> float:
    return math.inf if x > _LARGEST else -math.inf if x < -_LARGEST else x


def held_exp(x: float) -> float:
    return math.exp(min(88.0, max(-87.0, x)))


def held_log(x: float) -> float:
    return math.log(min(1e38, x)) if x > 0 else -math.inf if x == 0 else math.nan
