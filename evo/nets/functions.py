"""What a node can compute. Each function is plain scalar Python, so the float32 pass can compile it.

The names that start with `neat_` are neat-python's functions, which scale and limit their input.
"""

from collections.abc import Callable

from sims import math


def clamp(z: float) -> float:
    return min(1.0, max(0.0, z))


def identity(z: float) -> float:
    return z


def relu(z: float) -> float:
    return max(0.0, z)


def sigmoid(z: float) -> float:
    return math.sigmoid(z)


def tanh(z: float) -> float:
    return math.tanh(z)


def sin(z: float) -> float:
    return math.sin(z)


def inverse_root(z: float) -> float:
    """One over the square root, from two functions that every export format has."""
    return math.exp(-0.5 * math.log(max(1e-30, z)))


def neat_sigmoid(z: float) -> float:
    return math.sigmoid(math.clamp(5 * z, -60.0, 60.0))


def neat_tanh(z: float) -> float:
    return math.tanh(2.5 * z)


def neat_sin(z: float) -> float:
    return math.sin(math.clamp(5 * z, -60.0, 60.0))


def neat_gauss(z: float) -> float:
    return math.exp(-5 * math.clamp(z, -3.4, 3.4) ** 2)


def neat_elu(z: float) -> float:
    return z if z > 0 else math.exp(z) - 1


def neat_lelu(z: float) -> float:
    return z if z > 0 else 0.005 * z


def neat_selu(z: float) -> float:
    return 1.0507009873554805 * (z if z > 0 else 1.6732632423543772 * (math.exp(z) - 1))


def neat_softplus(z: float) -> float:
    return 0.2 * math.log(1 + math.exp(math.clamp(5 * z, -60.0, 60.0)))


def neat_clamped(z: float) -> float:
    return math.clamp(z, -1.0, 1.0)


def neat_inv(z: float) -> float:
    return 1 / z if z != 0 else 0.0


def neat_log(z: float) -> float:
    return math.log(max(1e-7, z))


def neat_exp(z: float) -> float:
    return math.exp(math.clamp(z, -60.0, 60.0))


def neat_abs(z: float) -> float:
    return abs(z)


def neat_hat(z: float) -> float:
    return max(0.0, 1 - abs(z))


def neat_square(z: float) -> float:
    return z * z


def neat_cube(z: float) -> float:
    return z * z * z


def axis(output: float) -> float:
    return min(1.0, max(-1.0, output))


def logistic_noise(uniform: float) -> float:
    """Added to a button's output, it presses with a sigmoid's chance. Added to an axis, it spreads it."""
    return math.log(uniform / (1 - uniform))


def gumbel_noise(uniform: float) -> float:
    """Added to a choice's outputs, it makes the largest a draw from their softmax (the Gumbel-max trick)."""
    return -math.log(-math.log(uniform))


def gated_update(old: float, candidate: float, gate: float) -> float:
    """The next value of one number of a network's memory, as in a GRU."""
    return old + math.sigmoid(gate) * (math.tanh(candidate) - old)


ACTIVATIONS: dict[str, Callable[[float], float]] = {
    function.__name__: function
    for function in (
        clamp, identity, relu, sigmoid, tanh, sin, inverse_root, neat_sigmoid, neat_tanh, neat_sin, neat_gauss,
        neat_elu, neat_lelu, neat_selu, neat_softplus, neat_clamped, neat_inv, neat_log, neat_exp, neat_abs, neat_hat,
        neat_square, neat_cube,
    )
}  # fmt: skip
AGGREGATIONS = ("sum", "product", "max", "min", "maxabs", "median", "mean")
