"""Turns plain scalar Python into cached machine code, and holds the building blocks that kernels share."""
