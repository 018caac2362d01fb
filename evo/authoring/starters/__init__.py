"""The files that `new` writes. Each is a whole game."""
