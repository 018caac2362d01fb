"""PPO wholly in JAX: the game, the rollout and every minibatch of an update are one `jit`.

Minibatches are whole decisions, so little is gathered, and the quickest generator draws a rollout's numbers at once.
"""

import jax
import jax.numpy as jnp
from ppo_arrays import DRAWS, SAMPLES, S, advance, annealed, as_player, descend, first_layers, observe, starts


class Learner:
    def __init__(self, seed):
        key, layers = jax.random.key(seed, impl="unsafe_rbg"), jax.device_put(first_layers(seed))
        state = starts(jnp, jax.random.uniform(key, (DRAWS, S.matches)))
        self.carry = layers, [(0 * layer, 0 * layer) for layer in layers], state, key, jnp.float32(0)

    def player(self):
        return as_player(self.carry[0])

    def update(self):
        self.carry = jax.block_until_ready(_update(*self.carry))
        return SAMPLES


def _forward(layers, values):
    for index in (0, 2):
        values = jax.nn.relu(layers[index] @ values + layers[index + 1])
    return layers[4] @ values + layers[5]


def _log_likelihood(logits, buttons):
    return (buttons * logits - jax.nn.softplus(logits)).sum(axis=0)


def _loss(layers, entropy_weight, inputs, buttons, old, target, advantage):
    outputs = _forward(layers, inputs)
    ratio = jnp.exp(_log_likelihood(outputs[:4], buttons) - old)
    objective = jnp.minimum(ratio * advantage, jnp.clip(ratio, 1 - S.clip, 1 + S.clip) * advantage)
    entropy = -_log_likelihood(outputs[:4], jax.nn.sigmoid(outputs[:4]))
    return (S.value_weight / 2 * (outputs[4] - target) ** 2 - objective - entropy_weight * entropy).mean()


@jax.jit
def _update(layers, moments, state, key, updates):
    def decide(state, draws):
        inputs = observe(jnp, state)
        outputs = _forward(layers, inputs)
        buttons = (draws[0] < jax.nn.sigmoid(outputs[:4])).astype(jnp.float32)
        state, reward, done = advance(jnp, state, buttons, starts(jnp, draws[1]))
        return state, (inputs, buttons, _log_likelihood(outputs[:4], buttons), outputs[4], reward, done)

    def estimate(later, step):
        value, reward, done = step
        advantage = reward + (1 - done) * S.discount * (later[0] + S.gae_lambda * later[1]) - value
        return (value, advantage), advantage

    def learn(carry, decisions):
        layers, moments, count = carry
        minibatch = [jnp.concatenate(list(field[decisions]), axis=-1) for field in samples]
        gradients = jax.grad(_loss)(layers, annealed(S.entropy, S.final_entropy, updates), *minibatch)
        rate = annealed(S.learning_rate, S.final_learning_rate, updates)
        return (*descend(jnp, layers, moments, gradients, count + 1, rate), count + 1), None

    key, *keys = jax.random.split(key, 4)
    shapes = (S.decisions, 4, 2 * S.matches), (S.decisions, DRAWS, S.matches)
    draws = tuple(map(jax.random.uniform, keys, shapes))
    state, (*decided, values, rewards, dones) = jax.lax.scan(decide, state, draws)
    last = _forward(layers, observe(jnp, state))[4]
    _, advantages = jax.lax.scan(estimate, (last, 0 * last), (values, rewards, dones), reverse=True)
    samples = *decided, values + advantages, advantages / (jnp.sqrt((advantages**2).mean()) + 1e-6)
    order = jax.random.permutation(keys[2], S.decisions).reshape(SAMPLES // S.minibatch, -1)
    (layers, moments, _), _ = jax.lax.scan(learn, (layers, moments, updates * len(order)), order)
    return layers, moments, state, key, updates + 1
