"""Ordinary Python as machine code, with the very bits that CPython gives. docs/compiler.md is the guide."""
