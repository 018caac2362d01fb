"""Seeded chance with no state: a draw is a hash of a seed and the number of the draw."""

from sims.rewrite import portable

NOISE_STEPS = 1 << 24  # every draw is a whole multiple of 1 / NOISE_STEPS


@portable
def _scramble(bits: int) -> int:
    """A bijection on 32 bits, with MurmurHash3's final constants. The masks make the shifts unsigned."""
    bits = (bits ^ ((bits >> 16) & 0xFFFF)) * 0x85EBCA6B
    bits = (bits ^ ((bits >> 13) & 0x7FFFF)) * 0xC2B2AE35
    return bits ^ ((bits >> 16) & 0xFFFF)


@portable
def chance(seed: int, draw: int) -> float:
    """Uniform in [0, 1). Use another `draw`, from 0 up, for each random number that a match needs."""
    bits = _scramble(_scramble(seed + 0x3C6EF372) + draw * 0x9E3779B9)
    return ((bits >> 8) & 0xFFFFFF) * (1 / NOISE_STEPS)


@portable
def uniform(seed: int, draw: int, low: float, high: float) -> float:
    """Uniform between `low` and `high`."""
    return low + (high - low) * chance(seed, draw)


@portable
def noise(seed: int, step: int, seat: int) -> float:
    """A player's private random number. Its draws are negative, so no game ever shares one."""
    return chance(seed, -1 - 2 * step - seat)


@portable
def random_button(noise: float, button: int) -> bool:
    """A coin for each button, from the low bits of a draw."""
    return (int(noise * NOISE_STEPS) >> button) & 1 == 1
