"""A game as its author wrote it, as machine code. Any match that needs CPython is played again there."""
