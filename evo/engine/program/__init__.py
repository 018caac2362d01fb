"""Playing a game that runs as a program of its own, which steps all its arenas at once."""
