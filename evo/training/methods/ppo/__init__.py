"""Self-play by proximal policy optimisation (Schulman et al., 2017)."""

from evo.training.methods.ppo.method import METHOD

__all__ = ["METHOD"]
