"""Models of library code, in plain Python that goes through the compiler with the game.

Each gives the very bits that the real thing gives, and every int fits in 64 bits at every step. A module's `MODELS`
maps the full name of each real object to its model, and its `CONVERTERS` makes a model's instance from a real one.
A game may catch an exception, so a model raises the class that the real thing raises. In a rare case it raises
`NotImplementedError` instead, which nothing catches: the match is then played again in CPython.
"""
