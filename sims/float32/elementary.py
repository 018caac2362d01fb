"""The elementary functions behind `sims.math`, from + - * / and sqrt. The float32 pass always narrows them."""

from sims.float32.scalars import copysign, exponent_of, power_of_two, round_down, sqrt

__all__ = [
    "acos", "asin", "atan", "atan2", "ceil", "clamp", "copysign", "cos", "degrees", "dist", "exp", "fabs", "floor",
    "hypot", "isfinite", "isinf", "isnan", "log", "log2", "log10", "pi", "pow", "radians", "sigmoid", "sign", "sin",
    "sqrt", "tan", "tanh", "trunc",
]  # fmt: skip

pi = 3.141592653589793
_INFINITY = float("inf")
_NAN = float("nan")
# Each constant is split so that a small whole number times its high part is exact.
_LN2_HIGH, _LN2_LOW = 0.693359375, -2.1219444005469057e-4
_PI_HIGH, _PI_MIDDLE, _PI_LOW = 3.140625, 9.67502593994140625e-4, 1.509957990978376e-7


def clamp(x: float, low: float, high: float) -> float:
    return min(max(x, low), high)


def sign(x: float) -> float:
    """-1, 0 or 1."""
    return 1.0 if x > 0 else -1.0 if x < 0 else 0.0


def fabs(x: float) -> float:
    return abs(float(x))


def isnan(x: float) -> bool:
    return x != x


def isinf(x: float) -> bool:
    return fabs(x) == _INFINITY


def isfinite(x: float) -> bool:
    return fabs(x) < _INFINITY


def trunc(x: float) -> int:
    return int(x)


def floor(x: float) -> int:
    return int(round_down(x))


def ceil(x: float) -> int:
    return int(-round_down(-x))


def hypot(x: float, y: float) -> float:
    return sqrt(x * x + y * y)


def dist(p: tuple[float, float], q: tuple[float, float]) -> float:
    """Between two points in the plane."""
    (px, py), (qx, qy) = p, q
    return hypot(px - qx, py - qy)


def radians(x: float) -> float:
    return x * (pi / 180)


def degrees(x: float) -> float:
    return x * (180 / pi)


def exp(x: float) -> float:
    """e ** x, with x held within -87 and 88 so that the result is a normal float32."""
    x = min(88.0, max(-87.0, x))
    doublings = round_down(x * 1.4426950408889634 + 0.5)
    r = x - doublings * _LN2_HIGH - doublings * _LN2_LOW
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720 + r * (1 / 5040)))))))
    return series * power_of_two(doublings)


def log(x: float) -> float:
    """The natural logarithm: minus infinity at 0, NaN below."""
    held = min(1e38, max(1.2e-38, x))
    doublings = exponent_of(held * 1.4142135)
    mantissa = held / power_of_two(doublings)
    s = (mantissa - 1) / (mantissa + 1)
    q = s * s
    series = 2 * s * (1 + q * (1 / 3 + q * (1 / 5 + q * (1 / 7 + q * (1 / 9)))))
    result = doublings * _LN2_HIGH + (series + doublings * _LN2_LOW)
    return result if x > 0 else -_INFINITY if x == 0 else _NAN


def log2(x: float) -> float:
    return log(x) / 0.6931471805599453


def log10(x: float) -> float:
    return log(x) / 2.302585092994046


def pow(base: float, exponent: float) -> float:
    size = exp(exponent * log(abs(float(base))))
    if exponent == 0 or base == 0:
        return 1.0 if exponent == 0 else 0.0 if exponent > 0 else _INFINITY
    if base > 0:
        return size
    if round_down(exponent) != exponent:
        return _NAN
    return -size if int(exponent) & 1 else size


def sigmoid(x: float) -> float:
    return 1 / (1 + exp(-x))


def tanh(x: float) -> float:
    # Near zero the formula with exp would lose its digits to cancellation.
    q = x * x
    near_zero = x * (1 - q * (1 / 3 - q * (2 / 15 - q * (17 / 315 - q * (62 / 2835)))))
    return near_zero if q < 0.0625 else 1 - 2 / (exp(2 * x) + 1)


def _sine_after(x: float, half_turns: float) -> float:
    """sin(x - half_turns * pi), for a difference within a quarter turn."""
    r = x - half_turns * _PI_HIGH - half_turns * _PI_MIDDLE - half_turns * _PI_LOW
    r = min(2.0, max(-2.0, r))
    q = r * r
    return r - r * q * (1 / 6 - q * (1 / 120 - q * (1 / 5040 - q * (1 / 362880 - q * (1 / 39916800)))))


def sin(x: float) -> float:
    """Accurate for |x| up to about 10,000."""
    half_turns = round_down(x * (1 / pi) + 0.5)
    value = _sine_after(x, half_turns)
    return -value if int(half_turns) & 1 else value


def cos(x: float) -> float:
    """Accurate for |x| up to about 10,000."""
    half_turns = round_down(x * (1 / pi))
    value = _sine_after(x, half_turns + 0.5)
    return 1.0 if x == 0 else value if int(half_turns) & 1 else -value


def tan(x: float) -> float:
    return sin(x) / cos(x)


def atan2(y: float, x: float) -> float:
    small, large = min(fabs(x), fabs(y)), max(fabs(x), fabs(y))
    slope = small / max(large, 1e-38)
    steep = slope > 0.41421357
    s = (slope - 1) / (slope + 1) if steep else slope
    q = s * s
    angle = s * (1 - q * (1 / 3 - q * (1 / 5 - q * (1 / 7 - q * (1 / 9 - q * (1 / 11 - q * (1 / 13 - q / 15)))))))
    angle = angle + pi / 4 if steep else angle
    angle = pi / 2 - angle if fabs(y) > fabs(x) else angle
    return copysign(pi - angle if x < 0 else angle, y)


def atan(x: float) -> float:
    return atan2(x, 1.0)


def asin(x: float) -> float:
    return atan2(x, sqrt((1 - x) * (1 + x)))


def acos(x: float) -> float:
    return atan2(sqrt((1 - x) * (1 + x)), x)
