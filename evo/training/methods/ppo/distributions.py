"""The scalar maths of the loss, which the float32 pass compiles. `weight` multiplies the log of the probability."""

from sims.controls import THRESHOLD
from sims.math import exp, log, sigmoid, tanh

_LOGISTIC_VARIANCE = 3.2898681  # pi^2 / 3, at a noise of 1


def button_terms(output: float, drawn: float) -> tuple[float, float]:
    """Return the log of the probability of what was drawn, and the entropy."""
    logit = output - THRESHOLD
    odds = exp(-abs(logit))
    likelier = -log(1 + odds)
    return likelier - (0.0 if (drawn > THRESHOLD) == (logit > 0) else abs(logit)), abs(logit) * odds / (
        1 + odds
    ) - likelier


def button_gradient(
    output: float, drawn: float, weight: float, average: float, entropy: float, magnet: float, barrier: float
) -> float:
    down = sigmoid(output - THRESHOLD)
    pull = entropy * (output - THRESHOLD) + magnet * (output - average)
    return weight * (float(drawn > THRESHOLD) - down) + down * (1 - down) * pull + barrier * (down - 0.5)


def axis_terms(output: float, drawn: float, noise: float) -> tuple[float, float]:
    """Return the log of the density of what was drawn, and the entropy."""
    distance = abs(drawn - output) / noise
    return -distance - 2 * log(1 + exp(-distance)) - log(noise), log(noise) + 2


def axis_gradient(
    output: float, drawn: float, weight: float, average: float, entropy: float, magnet: float, noise: float
) -> tuple[float, float]:
    """Return the gradients of the output and of the log of its noise."""
    distance = (drawn - output) / noise
    slope = tanh(distance / 2)
    of_output = weight * slope / noise + 2 * entropy * output + 2 * magnet * (output - average)
    return of_output, weight * (distance * slope - 1) + entropy * (2 * _LOGISTIC_VARIANCE * noise * noise - 1)


def gate_gradients(later: float, old: float, candidate: float, gate: float) -> tuple[float, float, float]:
    """Return the gradients of `gated_update`'s arguments, given that of its result."""
    opening, target = sigmoid(gate), tanh(candidate)
    return (
        later * (1 - opening),
        later * opening * (1 - target * target),
        later * (target - old) * opening * (1 - opening),
    )
