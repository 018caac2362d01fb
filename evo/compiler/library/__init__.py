"""Models of library code, in plain Python that goes through the compiler with the game.

Each gives the very bits that the real thing gives. A module's `MODELS` maps the full name of each real object to its
model. A model raises in any case that is rare or an error: the match is then played again in CPython, so the type of
the exception does not matter. Every int fits in 64 bits at every step.
"""
