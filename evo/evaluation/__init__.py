"""Measuring players: evaluation, tournaments and attacks. Nothing here feeds back into a run."""
