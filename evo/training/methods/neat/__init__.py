"""NEAT (Stanley and Miikkulainen, 2002), with neat-python's genomes and the arena's evaluator."""

from evo.training.methods.neat.method import METHOD

__all__ = ["METHOD"]
