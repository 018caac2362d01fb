"""One network that learns by PPO: rollout, advantages, minibatches. Attackers learn this way too."""

import itertools
import uuid
import weakref
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evo.engine.arena import Arena
from evo.jit.lanes import LANES, ROW
from evo.nets.mlp import BLOCK, aligned_zeros
from evo.nets.network import Network
from evo.players import Player
from evo.players.handicap import handicap_of
from evo.rng import MAX_NUMBERS, Rng
from evo.training.method import Tree
from evo.training.methods.ppo import normalizer
from evo.training.methods.ppo.cluster_gradients import ClusterGradients
from evo.training.methods.ppo.gradients import Gradients, Weights
from evo.training.methods.ppo.optimizer import Optimizer
from evo.training.methods.ppo.policy import ActorCritic
from evo.training.methods.ppo.program_rollout import ProgramPlayer
from evo.training.methods.ppo.rollout import Matches, Plan, Rewards, Task, forget, roll_out
from evo.training.methods.ppo.samples import slice_rows
from evo.training.methods.ppo.settings import LearnerSettings
from sims.errors import UserError
from sims.outside.program_game import ProgramGame

_WARM_UP_ROLLOUTS = 4  # before the first update, to measure the observations and let the value settle
_CHUNK = 256  # samples
_MAX_CHUNKS = 64  # about, in a minibatch: each has a whole gradient to store, and on a cluster to send
_STATISTICS_EVERY = 16  # updates


class Report(NamedTuple):
    """Of some updates. The first three have an entry for each group, and count the first side's finished matches."""

    matches: np.ndarray
    points: np.ndarray
    draws: np.ndarray
    samples: int
    entropy: float
    kl: float
    value_error: float
    clip_fraction: float


class Learner:
    """Its matches go on from one call to the next, in groups of LANES."""

    def __init__(self, arena: Arena, policy: ActorCritic, settings: LearnerSettings):
        self.arena, self.policy, self.settings, self.groups = arena, policy, settings, settings.matches // LANES
        self._rows, hold = slice_rows(policy), policy.hold if policy.hold > 1 else settings.repeat
        if (numbers := 2 * settings.matches * (settings.decisions + 1) * self._rows.size) > 4 * MAX_NUMBERS:
            raise UserError(
                f"A rollout would hold {numbers:,} numbers, and the limit is {4 * MAX_NUMBERS:,}. "
                "Lower ppo.matches or ppo.decisions."
            )
        self._plan = Plan(
            policy.hidden, policy.activation, policy.memory, policy.delay, hold, settings.decisions, settings.dense
        )
        self.optimizer, self.average = Optimizer(policy.mlp, aligned_zeros(policy.size)), aligned_zeros(policy.size)
        parts = policy, self.optimizer, self.average, settings.decisions if policy.memory else BLOCK // LANES
        self._gradients = ClusterGradients(arena, *parts) if arena.cluster else Gradients(*parts)
        self._name, self._serial = uuid.uuid4().hex, 0
        weakref.finalize(self, forget, self._name)
        self._matches = [Matches()] * self.groups
        self._in_program = ProgramPlayer(arena.game, self._plan) if isinstance(arena.game, ProgramGame) else None
        self._set_statistics(normalizer.no_statistics(policy.game))
        self.normalizes = True
        self.reward_statistics = np.zeros(2)  # matches, and the sum of the squares of the game's own reward
        self.updates = 0

    def start_from(self, source: "Network | Learner | None", rng: Rng) -> None:
        """Begin anew: with random weights, with a network's, or with those of a learner of the same shape."""
        self.updates, self.normalizes = 0, source is None
        self._set_statistics(normalizer.no_statistics(self.policy.game))
        if isinstance(source, Learner):
            self._set_statistics(source.statistics)
            self.average[:], self.reward_statistics = source.average, source.reward_statistics
        elif source is None:
            self.average[:] = self.policy.random_parameters(rng)
        else:
            self.average[:] = self.policy.parameters_of(source, rng, self.settings.temperature)
        self.optimizer.load(self.average)
        self.optimizer.moments[:] = self.optimizer.corrections[:] = 0

    def network(self, *, averaged: bool = True) -> Network:
        """Return the player: by default the moving average of the weights, which is steadier than the latest."""
        parameters = self.average if averaged else self.optimizer.parameters
        return self.policy.network(parameters, self._normalization, self.settings.temperature)

    def on_equal_terms(self, player: Player) -> Player:
        """Return a network deciding as seldom as the learner does, which costs much strength. Bots stay as they are."""
        own = isinstance(player, Network) and player.topology.hold <= self._plan.hold
        return replace(handicap_of(player), hold=self._plan.hold) if own else player

    def learn(self, opponents: Sequence[Player | None], updates: int, rng: Rng, pace: float = 1.0) -> Report:
        """Make some updates. Each group has an opponent, None for self-play. `pace` multiplies the learning rate."""
        self._matches = [matches._replace(opponent_rows=None) for matches in self._matches]
        for _ in range(_WARM_UP_ROLLOUTS if self.updates == 0 and self.normalizes else 0):
            self._measure(self._roll_out(opponents, rng)[0], force=True)
        counts, sums, samples = np.zeros((3, self.groups)), np.zeros(4), 0
        for _ in range(updates):
            tracks, groups = self._roll_out(opponents, rng)
            played = sum(map(len, tracks)) * self.settings.decisions * LANES
            sums += self._update(tracks, float(np.sqrt(groups["squared_advantages"].sum() / played)), rng, pace)
            self._measure(tracks)
            counts, samples = counts + [groups[name] for name in ("matches", "score", "draws")], samples + played
        return Report(counts[0], counts[1], counts[2], samples, *(sums / updates).tolist())

    def _roll_out(self, opponents: Sequence[Player | None], rng: Rng) -> tuple[list[np.ndarray], np.ndarray]:
        """Return each task's tracks, and every group's counts."""
        settings, self._serial = self.settings, self._serial + 1
        seeds = rng.seeds(self.groups, settings.decisions + 1, LANES)
        if self.policy.game.contract.practice:  # The low bits of a seed are as good as any.
            seeds ^= -((seeds & 1023) < settings.practice * 1024).astype(np.int32)
        matches, squares = self.reward_statistics.tolist()
        scale = float(np.sqrt(matches / squares)) if squares else 1.0
        rewards = Rewards(1 + settings.win_bonus, -settings.draw_cost, scale, settings.discount, settings.gae_lambda)
        common = self._serial, self._plan, rewards, self.optimizer.parameters, self._normalization
        count = min(self.arena.workers, self.groups)
        cuts = [slice(*ends) for ends in itertools.pairwise(self.groups * n // count for n in range(count + 1))]
        tasks = [
            Task(self._name, cut.start, *common, self._matches[cut], list(opponents[cut]), seeds[cut]) for cut in cuts
        ]
        rollouts = list(map(self._in_program.play, tasks)) if self._in_program else self.arena.map(roll_out, tasks)
        self._matches = [matches for rollout in rollouts for matches in rollout.matches]
        groups = np.concatenate([rollout.groups for rollout in rollouts])
        self.arena.steps += int(groups["steps"].sum())
        self.reward_statistics = 0.99 * self.reward_statistics + [
            groups["matches"].sum(),
            groups["squared_rewards"].sum(),
        ]
        return [_aligned(rollout.tracks) for rollout in rollouts], groups

    def _set_statistics(self, statistics: np.ndarray) -> None:
        self.statistics, self._normalization = statistics, normalizer.normalization(statistics, self.policy.game)

    def _measure(self, tracks: list[np.ndarray], force: bool = False) -> None:
        if self.normalizes and (force or self.updates % _STATISTICS_EVERY == 0):
            fed = np.concatenate([own[:, :-1:4, : self._rows.memory] for own in tracks]).swapaxes(2, 3)
            mean, scale = self._normalization
            inputs = fed.reshape(-1, len(mean)).astype(np.float64) / scale + mean
            self._set_statistics(normalizer.with_batch(self.statistics, inputs))

    def _annealed(self, first: float, final: float) -> float:
        """Halfway after `annealing` updates. The schedule may not read the budget, so it never quite ends."""
        return final + (first - final) / (1 + self.updates / self.settings.annealing)

    def _update(self, tracks: list[np.ndarray], advantage_size: float, rng: Rng, pace: float) -> np.ndarray:
        """Return the means of the entropy, the KL from the old policy, the squared value error and what was clipped."""
        settings, gradients = self.settings, self._gradients
        entropy = self._annealed(settings.entropy, settings.final_entropy)
        rate = self._annealed(settings.learning_rate, settings.final_learning_rate) * pace
        gradients.prepare(
            Weights(1 / (advantage_size + 1e-6), settings.clip, settings.value_weight, entropy, settings.magnet)
        )
        firsts = np.concatenate([own.ctypes.data + np.arange(len(own)) * own.strides[0] for own in tracks])
        slices = firsts[:, None] + np.arange(settings.decisions) * self._rows.size * ROW
        # With memory, a track stays whole and in order.
        units = slices if self.policy.memory else slices.reshape(-1, 1)
        width = max(
            gradients.length, min(_CHUNK, settings.minibatch, settings.decisions * LANES) // BLOCK * BLOCK // LANES
        )
        width *= max(1, min(settings.minibatch // LANES, units.size) // (_MAX_CHUNKS * width))
        sums, samples = np.zeros(4), 0
        for _ in range(settings.epochs):
            shuffled = units[np.argsort(rng.uniform(len(units)), kind="stable")].ravel()
            chunks = shuffled[: len(shuffled) // width * width].reshape(-1, width)
            for minibatch in np.array_split(
                chunks, min(len(chunks), max(1, chunks.size * LANES // settings.minibatch))
            ):
                parts, totals = gradients.of(minibatch, self.arena.threads)
                if not (
                    np.isfinite(totals).all()
                    and self.optimizer.step(parts, 1 / (minibatch.size * LANES), rate, settings.decay)
                ):
                    raise _diverged(totals, self.updates)
                sums, samples = sums + totals, samples + minibatch.size * LANES
        self.updates += 1
        # While the run is young and moves fast, a long average would lag behind it.
        self.average += (self.optimizer.parameters - self.average) / np.float32(
            min(settings.averaging, 1 + self.updates / 20)
        )
        return sums / samples

    def state(self) -> Tree:
        optimizer = self.optimizer
        return {
            "parameters": optimizer.parameters, "moments": optimizer.moments, "corrections": optimizer.corrections,
            "average": self.average, "updates": self.updates, "normalizes": self.normalizes,
            "statistics": self.statistics, "rewards": self.reward_statistics,
            "matches": [[matches.rows, matches.snapshot] for matches in self._matches],
        }  # fmt: skip

    def restore(self, state: Tree) -> None:
        self.optimizer.load(state["parameters"])
        self.optimizer.moments[:], self.optimizer.corrections[:] = state["moments"], state["corrections"]
        self.average[:], self.updates, self.normalizes = (
            state["average"],
            int(state["updates"]),
            bool(state["normalizes"]),
        )
        self._set_statistics(state["statistics"].reshape(self.statistics.shape))
        self.reward_statistics = state["rewards"]
        self._matches = [
            Matches(rows, None, snapshot) for (rows, snapshot), _ in zip(state["matches"], self._matches, strict=True)
        ]


def _aligned(tracks: np.ndarray) -> np.ndarray:
    """An array that came from another process may begin anywhere."""
    if tracks.ctypes.data % ROW == 0:
        return tracks
    aligned = aligned_zeros(*tracks.shape)
    aligned[:] = tracks
    return aligned


def _diverged(totals: np.ndarray, updates: int) -> UserError:
    names = ("entropy", "policy's loss", "value's loss")
    cause = next((name for name, total in zip(names, totals, strict=False) if not np.isfinite(total)), "gradient")
    return UserError(
        f"In update {updates + 1:,} of ppo, the {cause} is not finite. The last save stands. "
        "Look for a huge observation or reward, or lower ppo.learning_rate."
    )
