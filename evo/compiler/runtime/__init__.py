"""Python's own types and builtins, written in Python and compiled with the game.

None of this runs in CPython, but for the `CONVERTERS`, which turn a real constant into its model's fields. `MODELS`
maps the full name of a real class or function to its model, and `CONSTRUCTORS` gives the function behind a call such
as `int(x)`. A test of a type, or of the length of a tuple, is decided while compiling.
"""
