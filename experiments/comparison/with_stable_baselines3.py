"""Stable-Baselines3's PPO, with one policy in both seats, as PettingZoo's tutorials have it.

Observations and rewards go through VecNormalize, as its docs advise. Each core steps many matches for one message,
which is far quicker than SubprocVecEnv's process for each. Batches and the rate are larger than its defaults, which
are made for one slow environment. Its player draws its buttons, as in training.
"""

import multiprocessing
import random

import numpy as np
import torch
from gymnasium import spaces
from plain import Duel, as_bot
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv, VecNormalize

MATCHES = 32  # on each core
SETTINGS = {"n_steps": 128, "batch_size": 1024, "n_epochs": 4, "learning_rate": 1e-3, "ent_coef": 0.01}


def serve(file, seed, pipe):
    random.seed(seed)
    duel = Duel(file)
    states, rewards = [duel.start() for _ in range(MATCHES)], np.zeros((MATCHES, 2), np.float32)
    while True:
        pipe.send((duel.observe(states), rewards.ravel()))
        for at, (first, second) in enumerate(pipe.recv().tolist()):
            states[at], ending = duel.step(states[at], first, second)
            rewards[at] = ending or 0
            states[at] = duel.start() if ending else states[at]


class SelfPlay(VecEnv):
    def __init__(self, duel, file, seed, cores):
        self._pipes = []
        for core in range(cores):
            ours, theirs = multiprocessing.Pipe()
            multiprocessing.Process(target=serve, args=(file, cores * seed + core, theirs), daemon=True).start()
            self._pipes.append(ours)
        seen = spaces.Box(-np.inf, np.inf, (duel.inputs,))
        super().__init__(2 * MATCHES * cores, seen, spaces.MultiBinary(duel.buttons))

    def reset(self):
        return self.step_wait()[0]

    def step_async(self, actions):
        for pipe, own in zip(self._pipes, (actions > 0).reshape(len(self._pipes), MATCHES, 2, -1), strict=True):
            pipe.send(own)

    def step_wait(self):
        seen, rewards = map(np.concatenate, zip(*(pipe.recv() for pipe in self._pipes), strict=True))
        return seen, rewards, rewards != 0, [{} for _ in rewards]

    def _nothing(self, *_):
        return [None] * self.num_envs

    close = get_attr = set_attr = env_method = env_is_wrapped = _nothing


def player_of(duel, model):
    """Return a copy of the policy in NumPy, which is quicker to score."""
    linear = *model.policy.mlp_extractor.policy_net[::2], model.policy.action_net
    *hidden, last = ([each.detach().numpy().copy() for each in (layer.weight, layer.bias)] for layer in linear)
    env = model.get_vec_normalize_env()
    mean, spread = env.obs_rms.mean.copy(), np.sqrt(env.obs_rms.var + env.epsilon)
    limit = env.clip_obs

    def decide(inputs):
        values = ((inputs - mean) / spread).clip(-limit, limit)
        for weights, biases in hidden:
            values = np.tanh(weights @ values + biases)
        return np.random.logistic(size=duel.buttons) < last[0] @ values + last[1]

    return as_bot(duel, decide)


def train(file, seed, cores, clock):
    torch.set_num_threads(1)  # For so small a network, a second thread only takes the core from the matches.
    duel = Duel(file)
    model = PPO("MlpPolicy", VecNormalize(SelfPlay(duel, file, seed, cores)), seed=seed, device="cpu", **SETTINGS)
    while not clock.is_over(lambda: player_of(duel, model)):
        model.learn(1, reset_num_timesteps=False)
