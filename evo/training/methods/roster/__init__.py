"""A cast of players that are good and different."""

from evo.training.methods.roster.method import METHOD

__all__ = ["METHOD"]
