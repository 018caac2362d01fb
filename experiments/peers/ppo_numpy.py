"""PPO in NumPy: float32 throughout, a hand-written backward pass, and blocks of samples that stay in the cache.

Minibatches are whole decisions, so nothing is gathered.
"""

import numpy as np
from ppo_arrays import DRAWS, SAMPLES, S, advance, annealed, as_player, descend, first_layers, observe, starts


class Learner:
    def __init__(self, seed):
        self.rng, self.layers, self.updates, self.count = np.random.default_rng(seed), first_layers(seed), 0, 0
        self.moments = [(0 * layer, 0 * layer) for layer in self.layers]
        self.state = starts(np, self._uniform(DRAWS, S.matches))

    def player(self):
        return as_player(self.layers)

    def update(self):
        rollout, fresh = [], starts(np, self._uniform(DRAWS, S.decisions, S.matches))
        for decision in range(S.decisions):
            inputs = observe(np, self.state)
            outputs = self._forward(inputs)[-1]
            chances = 1 / (1 + np.exp(-outputs[:4]))
            buttons = (self._uniform(*chances.shape) < chances).astype(np.float32)
            self.state, reward, done = advance(np, self.state, buttons, fresh[:, decision])
            rollout.append([inputs, buttons, _likelihood(chances, buttons), outputs[4], reward, done])
        later, advantage, samples = self._forward(observe(np, self.state))[-1][4], 0, []
        for *decided, value, reward, done in reversed(rollout):
            advantage = reward + (1 - done) * S.discount * (later + S.gae_lambda * advantage) - value
            samples.append((*decided, advantage + (later := value), advantage))
        scale = 1 / (float(np.sqrt(np.mean([np.mean(sample[-1] ** 2) for sample in samples]))) + 1e-6)
        rate = annealed(S.learning_rate, S.final_learning_rate, self.updates)
        for minibatch in self.rng.permutation(S.decisions).reshape(SAMPLES // S.minibatch, -1):
            parts = [self._gradients(*samples[decision], scale) for decision in minibatch]
            gradients, self.count = [sum(part) / S.minibatch for part in zip(*parts, strict=True)], self.count + 1
            self.layers, self.moments = descend(np, self.layers, self.moments, gradients, self.count, rate)
        self.updates += 1
        return SAMPLES

    def _uniform(self, *shape):
        return self.rng.random(shape, np.float32)

    def _forward(self, inputs):
        values = [inputs]
        for index in (0, 2, 4):
            value = self.layers[index] @ values[-1]
            value += self.layers[index + 1]
            values.append(np.maximum(value, 0, out=value) if index < 4 else value)
        return values

    def _gradients(self, inputs, buttons, old, target, advantage, scale):
        *values, outputs = self._forward(inputs)
        chances, entropy = 1 / (1 + np.exp(-outputs[:4])), annealed(S.entropy, S.final_entropy, self.updates)
        ratio = _likelihood(chances, buttons) / old
        weight = -scale * advantage * ratio * np.where(advantage > 0, ratio <= 1 + S.clip, ratio >= 1 - S.clip)
        of_logits = weight * (buttons - chances) + entropy * chances * (1 - chances) * outputs[:4]
        error, gradients = np.vstack([of_logits, S.value_weight * (outputs[4] - target)]), []
        ones = np.ones((len(old), 1), np.float32)
        for index in (4, 2, 0):
            gradients[:0] = error @ values[index // 2].T, error @ ones
            if index:
                error = self.layers[index].T @ error
                error *= values[index // 2] > 0
        return gradients


def _likelihood(chances, buttons):
    return np.abs(1 - buttons - chances).prod(axis=0) + 1e-30
