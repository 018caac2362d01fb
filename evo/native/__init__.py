"""Turns plain scalar Python into cached machine code. The only package that touches Numba's extension API."""
