"""The kernels' gradients, against the loss written afresh for JAX and against its finite differences."""

import enum
from dataclasses import dataclass, replace

import numpy as np
import pytest

from evo.jit.lanes import LANES
from evo.nets.mlp import Mlp, aligned_zeros
from evo.rng import Rng
from evo.threads import Threads
from evo.training.methods.ppo.gradients import Gradients, Weights
from evo.training.methods.ppo.optimizer import Optimizer
from evo.training.methods.ppo.policy import ActorCritic
from evo.training.methods.ppo.samples import slice_rows
from sims import RealTimeGame

WEIGHTS = Weights(advantage_scale=1.3, clip=0.2, value=0.7, entropy=0.11, magnet=0.23, barrier=0.17)
Move = enum.Enum("Move", "A B C")


@dataclass
class Seen:
    numbers: tuple[float, float, float, float, float]


@dataclass
class Pad:
    fire: bool
    move: Move
    stick: float


GAME = RealTimeGame(
    name="pad", state=int, observation=Seen, buttons=Pad, start=lambda rules, seed: 0,
    observe=lambda rules, state, seat: None, step=lambda rules, state, a, b: 0, outcome=lambda rules, state: 0,
)  # fmt: skip


def outputs_of(xp, policy, parameters, inputs):
    for number, (first, rows, columns, _) in enumerate(policy.mlp.matrices):
        matrix = parameters[first : first + (rows + 1) * columns].reshape(-1, columns)[
            :, : policy.mlp.widths[number + 1]
        ]
        inputs = inputs @ matrix[:-1] + matrix[-1]
        if number < len(policy.hidden):
            inputs = xp.clip(inputs, 0, 1 if policy.activation == "clamp" else xp.inf)
    return inputs


def distributions(xp, outputs, legal):
    """The logs of the button's two probabilities, and of the choice's three."""
    button, choice = xp.stack([0 * outputs[:, 0], outputs[:, 0] - 0.5], 1), outputs[:, 1:4] - 200 * ~legal
    return [logits - xp.log(xp.exp(logits).sum(1, keepdims=True)) for logits in (button, choice)]


def log_probability(xp, outputs, drawn, noise):
    button, choice = distributions(xp, outputs, np.isfinite(drawn[:, 1:4]))
    bell, lanes = xp.exp(-(drawn[:, 4] - outputs[:, 4]) / noise), np.arange(LANES)
    axis = xp.log(bell / (noise * (1 + bell) ** 2))
    return button[lanes, (drawn[:, 0] > 0.5).astype(int)] + choice[lanes, drawn[:, 1:4].argmax(1)] + axis


def loss_of(xp, policy, parameters, average, old_noise, track):
    rows, cells, total = slice_rows(policy), policy.memory, 0
    noise, memory = xp.exp(parameters[policy.mlp.size + 4]), track[0, rows.memory : rows.outputs].T
    for sample in track.astype(np.float64).swapaxes(1, 2):
        drawn, advantage = sample[:, rows.drawn : rows.spare], sample[:, rows.advantage]
        outputs = outputs_of(xp, policy, parameters, xp.concatenate([sample[:, : rows.memory], memory], 1))
        reference = outputs_of(np, policy, average, sample[:, : rows.outputs])
        old = log_probability(np, sample[:, rows.outputs : rows.drawn], drawn, old_noise)
        ratio, scaled = xp.exp(log_probability(xp, outputs, drawn, noise) - old), advantage * WEIGHTS.advantage_scale
        total -= xp.minimum(ratio * scaled, xp.clip(ratio, 1 - WEIGHTS.clip, 1 + WEIGHTS.clip) * scaled).sum()
        total += WEIGHTS.value / 2 * ((outputs[:, -1] - sample[:, rows.value] - advantage) ** 2).sum()
        legal = np.isfinite(drawn[:, 1:4])
        for own, other in zip(distributions(xp, outputs, legal), distributions(np, reference, legal), strict=True):
            total += (xp.exp(own) * (WEIGHTS.entropy * own + WEIGHTS.magnet * (own - other))).sum()
        for own, allowed in zip(distributions(xp, outputs, legal), (np.ones((LANES, 2)), legal), strict=True):
            total -= WEIGHTS.barrier * (own * allowed / allowed.sum(1, keepdims=True)).sum()
        total -= WEIGHTS.entropy * (xp.log(noise) - outputs[:, 4] ** 2 - (np.pi * noise) ** 2 / 3).sum()
        total += WEIGHTS.magnet * ((outputs[:, 4] - reference[:, 4]) ** 2).sum()
        gate = 1 / (1 + xp.exp(-outputs[:, 5 + cells : -1]))
        memory = ((1 - gate) * memory + gate * xp.tanh(outputs[:, 5 : 5 + cells])) * (1 - sample[:, rows.done, None])
    return total


def made_up_case(policy, steps=8):
    """The kernel's gradient, the parameters, and the loss as a function of an array library and of those."""
    rng, rows = Rng(7), slice_rows(policy)
    parameters, average = policy.random_parameters(rng), policy.random_parameters(rng)
    for weights in (parameters, average):
        policy.mlp.layers(weights)[-1][:] = 0.3 * rng.normal(*policy.mlp.layers(weights)[-1].shape)
    track = aligned_zeros(steps, rows.size, LANES)
    track[:] = rng.normal(*track.shape)
    track[:, rows.done] = rng.uniform(steps, LANES) < 0.2
    track[1:, rows.memory : rows.outputs] *= 1 - track[:-1, rows.done, None]
    for sample in track:
        near = outputs_of(np, policy, parameters, sample[: rows.outputs].T).T[:5]
        sample[rows.outputs : rows.drawn] = near + 0.1 * rng.normal(5, LANES)
        sample[rows.drawn : rows.spare] = near + rng.normal(5, LANES)
        sample[rows.drawn + 2, ::3] = -np.inf
    gradients = Gradients(policy, optimizer := Optimizer(policy.mlp, parameters), average, steps)
    gradients.prepare(WEIGHTS)
    old_noise = float(np.exp(parameters[policy.mlp.size + 4]))
    optimizer.parameters[policy.mlp.size + 4] += 0.05
    found, sums = gradients.of(track.ctypes.data + np.arange(steps)[None] * track.strides[0], Threads(1))
    assert 0 < sums[3] < steps * LANES  # Some samples are clipped, and some are not.
    at = optimizer.parameters.astype(np.float64)
    return found[0], at, lambda xp, point: loss_of(xp, policy, point, average, old_noise, track)


SHAPES = [ActorCritic(GAME, (20, 70)), ActorCritic(GAME, (9,), "clamp", memory=3), ActorCritic(GAME, ())]


@pytest.mark.parametrize("policy", SHAPES, ids=["deep", "memory", "linear"])
def test_the_gradient_agrees_with_finite_differences(policy):
    found, at, loss = made_up_case(policy)
    used = np.flatnonzero(at)
    for index in (*used[:: len(used) // 60 + 1], policy.mlp.size + 4):
        step = 1e-6 * (np.arange(len(at)) == index)
        assert found[index] == pytest.approx((loss(np, at + step) - loss(np, at - step)) / 2e-6, rel=2e-3, abs=2e-3)


def test_the_whole_gradient_agrees_with_jax():
    jax = pytest.importorskip("jax")
    found, at, loss = made_up_case(replace(SHAPES[1], hidden=(9, 18), activation="relu"), steps=4)
    wanted = np.asarray(jax.jit(jax.grad(lambda point: loss(jax.numpy, point)))(at))
    assert np.abs(wanted).max() > 1
    assert found == pytest.approx(wanted, rel=2e-3, abs=2e-3)


@pytest.mark.parametrize("widths", [(5, 40, 3), (50, 20, 3)], ids=["wide", "tall"])
def test_a_first_step_is_orthogonal_in_a_hidden_layer_and_a_sign_elsewhere(widths):
    mlp, rng = Mlp(widths), Rng(1)
    gradient = aligned_zeros(1, mlp.size)
    for layer in mlp.layers(gradient[0]):
        layer[:] = rng.normal(*layer.shape)
    hidden, last = (layer.copy() for layer in mlp.layers(gradient[0]))
    optimizer = Optimizer(mlp, aligned_zeros(mlp.size))
    assert optimizer.step(gradient, 1.0, 1.0, 0.0)
    moved_hidden, moved_last = mlp.layers(-optimizer.parameters)
    assert moved_last == pytest.approx(np.sign(last), abs=0.01)
    left, _, right = np.linalg.svd(hidden[:-1], full_matrices=False)
    singular = left.T @ moved_hidden[:-1] @ right.T / (0.2 * np.sqrt(-(-max(widths) // 16) * 16))
    assert singular == pytest.approx(np.diag(np.diag(singular)), abs=0.01)
    assert np.diag(singular).min() > 0.6 and np.diag(singular).max() < 1.25


def test_a_gradient_that_is_not_finite_changes_nothing():
    optimizer = Optimizer(mlp := Mlp((5, 40, 3)), aligned_zeros(mlp.size))
    assert not optimizer.step(np.full((1, mlp.size), np.inf, np.float32), 1.0, 1.0, 0.0)
    assert not optimizer.parameters.any() and not optimizer.moments.any()
