"""Arithmetic that Python has no operator for. The compiler puts one instruction in the place of each call."""

import ctypes


def float32(x: float) -> float:
    """Round to single precision. What is too large becomes infinite."""
    return ctypes.c_float(x).value


def wrapping_add(a: int, b: int) -> int:
    return ctypes.c_int64(a + b).value


def wrapping_mul(a: int, b: int) -> int:
    return ctypes.c_int64(a * b).value
