"""Stable-Baselines3's PPO with its own Adam, on the batched NumPy game. The actor and the critic share their layers."""

import numpy as np
import torch
from gymnasium import spaces
from ppo_arrays import DRAWS, SAMPLES, S, advance, as_player, observe, starts
from stable_baselines3 import PPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecEnv


class SelfPlay(VecEnv):
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        super().__init__(2 * S.matches, spaces.Box(-np.inf, np.inf, (13,)), spaces.MultiBinary(4))

    def reset(self):
        self.state = self._starts()
        return observe(np, self.state).T

    def step_async(self, actions):
        self.buttons = actions.T

    def step_wait(self):
        self.state, rewards, dones = advance(np, self.state, self.buttons, self._starts())
        return observe(np, self.state).T, rewards, dones > 0, [{}] * self.num_envs

    def _starts(self):
        return starts(np, self.rng.random((DRAWS, S.matches), np.float32))

    def _nothing(self, *_):
        return [None] * self.num_envs

    close = get_attr = set_attr = env_method = env_is_wrapped = _nothing


class Hidden(BaseFeaturesExtractor):
    def __init__(self, space):
        super().__init__(space, 64)
        self.layers = torch.nn.Sequential(torch.nn.Linear(13, 64), torch.nn.ReLU(), torch.nn.Linear(64, 64))

    def forward(self, inputs):
        return self.layers(inputs).relu()


class Learner:
    def __init__(self, seed):
        self.model = PPO(
            "MlpPolicy", SelfPlay(seed), 0.003, S.decisions, S.minibatch, S.epochs, S.discount, S.gae_lambda,
            ent_coef=S.final_entropy, policy_kwargs={"net_arch": [], "features_extractor_class": Hidden}, seed=seed,
        )  # fmt: skip

    def player(self):
        policy = self.model.policy
        layers = *policy.features_extractor.layers[::2], policy.action_net
        return as_player([part.detach().numpy() for layer in layers for part in (layer.weight, layer.bias)])

    def update(self):
        self.model.learn(SAMPLES, reset_num_timesteps=False)
        return SAMPLES
