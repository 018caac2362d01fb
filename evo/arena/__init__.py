"""Plays matches: any game, any pair of players, on every lane of every core. See docs/architecture.md."""
