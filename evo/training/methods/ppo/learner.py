"""One network that learns by PPO: rollout, advantages, minibatches. Attackers learn this way too."""

import functools
import uuid
import weakref
from collections.abc import Callable, Sequence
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
from evo.store.documents import MALFORMED, Tree
from evo.training import normalizer
from evo.training.equivariance import Ties
from evo.training.methods.ppo import samples, shaping
from evo.training.methods.ppo.advantages import NO_PULL, Pull, estimate_advantages
from evo.training.methods.ppo.gradients import Gradients, Weights
from evo.training.methods.ppo.optimizer import Optimizer
from evo.training.methods.ppo.policy import ActorCritic
from evo.training.methods.ppo.program_rollout import ProgramPlayer
from evo.training.methods.ppo.rollout import Matches, Plan, Rewards, Task, forget, is_bot, roll_out
from evo.training.methods.ppo.settings import LearnerSettings
from sims import math
from sims.errors import UserError
from sims.outside.program_game import ProgramGame

_CHUNK = 256  # samples
_MAX_CHUNKS = 64  # about, in a minibatch, as each has a whole gradient to store
_LONGEST_WAIT = 8  # times the updates that were asked for
_EARLY_UPDATES = 100  # A slow game gets little further, and its samples are dear. A fast one is past them in seconds.
_PULL = 2.0  # what a rusher gets for closing in by one standard deviation of the distance
_STATISTICS_EVERY = 16  # updates; and each of as many at the start


class Report(NamedTuple):
    """Of some updates. The first three have an entry for each group, and count the first side's finished matches."""

    matches: np.ndarray
    points: np.ndarray
    draws: np.ndarray
    samples: int  # decisions that were played
    entropy: float
    kl: float
    value_error: float
    clip_fraction: float


class Learner:
    """Its matches go on from one call to the next, in groups of LANES."""

    def __init__(self, arena: Arena, policy: ActorCritic, settings: LearnerSettings):
        self.arena, self.policy, self.settings, self.groups = arena, policy, settings, settings.matches // LANES
        game, self._rows = policy.game, samples.slice_rows(policy)
        if (numbers := 2 * settings.matches * (settings.decisions + 1) * self._rows.size) > 4 * MAX_NUMBERS:
            raise UserError(
                f"A rollout would hold {numbers:,} numbers, and the limit is {4 * MAX_NUMBERS:,}. "
                "Lower ppo.matches or ppo.decisions."
            )
        shape = policy.hidden, policy.activation, policy.memory, policy.delay, policy.features
        hold = policy.hold if policy.hold > 1 else settings.repeat
        self._plan = Plan(*shape, hold, settings.persistence, settings.decisions, settings.dense)
        self.optimizer, self.average = Optimizer(policy.mlp, aligned_zeros(policy.size)), aligned_zeros(policy.size)
        length = settings.decisions if policy.memory else BLOCK // LANES
        self._magnet = aligned_zeros(policy.size)  # the parameters whose policy the learner is pulled towards
        self._gradients = Gradients(policy, self.optimizer, self._magnet, length)
        self._ties, self._is_tied = Ties(game, policy.mlp, policy.size), False
        self._name, self._serial = uuid.uuid4().hex, 0
        weakref.finalize(self, forget, self._name)
        self._matches = [Matches()] * self.groups
        self._in_program = ProgramPlayer(game, self._plan) if isinstance(game, ProgramGame) else None
        self.statistics = normalizer.no_statistics(policy.inputs)
        self.normalization = normalizer.no_normalization(policy.inputs)
        self.reward_statistics = np.zeros(2)  # matches, and the sum of the squares of the game's own reward
        self.endings, self.potential = np.zeros((0, policy.inputs + 1), np.float32), np.zeros(policy.inputs, np.float32)
        self.began_trained = False
        self.urgency = 1.0  # multiplies the win bonus and the draw cost
        self.rushing = 0  # how many of the first groups play with the switch on, and are paid for closing in
        self._anchor: np.ndarray | None = None  # parameters, for inputs that are not normalised
        self.adjust: Callable[[list[np.ndarray]], None] | None = None  # may change the advantages in these tracks
        self.updates = self.earlier_updates = 0  # its own, and those of the player that it goes on from

    def start_from(
        self, network: Network | None, rng: Rng, learnt: Tree | None = None, *, keep_schedule: bool = False
    ) -> None:
        """Begin with random weights, or with a network's. `learnt` is what `to_go_on` gave with that network."""
        self.began_trained = network is not None
        if network is None:
            self.average[:] = self._ties.tied(self.policy.random_parameters(rng))
        else:
            self.average[:] = self.policy.parameters_of(network, rng, self.settings.temperature)
        self.optimizer.load(self.average)
        self._is_tied = self._ties.hold_in(self.average)
        if network is None or not learnt:
            return
        try:
            # A run's version 0 still has random weights, which were drawn for inputs that are normalised.
            self.began_trained = bool(learnt["began_trained"] or learnt["updates"])
            self.policy.set_value(self.average, learnt["value"])
            self.optimizer.load(self.average)
            self._set_statistics(learnt["statistics"].reshape(self.statistics.shape))
            self.potential[:], self.reward_statistics[:] = learnt["potential"], learnt["rewards"]
            if keep_schedule:
                self.earlier_updates, self.urgency = max(0, int(learnt["updates"])), float(learnt["urgency"])
        except MALFORMED:
            raise UserError("The player to begin from is damaged: its value head does not fit its network.") from None

    def anchor_to(self, network: Network) -> None:
        """Pull the learner towards this network of its own shape, by `anchor`, and no longer towards its average."""
        self._anchor = self.policy.parameters_of(network, Rng(0), self.settings.temperature)

    def network(self, *, averaged: bool = True) -> Network:
        """Return the player: by default the moving average of the weights, which is steadier than the latest."""
        parameters = self.average if averaged else self.optimizer.parameters
        return self.policy.network(parameters, self.normalization, self.settings.temperature)

    def to_go_on(self) -> Tree:
        """Return what the learner knows besides `network`. docs/formats.md describes it."""
        return {
            "value": self.policy.value(self.average, self.normalization), "potential": self.potential.copy(),
            "statistics": self.statistics, "rewards": self.reward_statistics.copy(), "updates": self._age,
            "urgency": self.urgency, "began_trained": self.began_trained,
        }  # fmt: skip

    def as_trained(self, network: Network) -> Network:
        """Return one of its own networks, deciding as seldom as the learner does."""
        topology, hold = network.topology, self._plan.hold
        return network if topology.hold == hold else Network(replace(topology, hold=hold), network.parameters)

    def on_equal_terms(self, player: Player) -> Player:
        """Return a network deciding as seldom as the learner does, which costs much strength. Bots stay as they are."""
        own = handicap_of(player)
        is_quicker = isinstance(own.player, Network) and own.hold < self._plan.hold
        return replace(own, hold=self._plan.hold) if is_quicker else player

    def learn(self, opponents: Sequence[Player | None], updates: int, rng: Rng, pace: float = 1.0) -> Report:
        """Make some updates. Each group has an opponent, None for self-play. `pace` multiplies the learning rate.

        Matches against a bot may begin anew at each call, so it makes more updates if too few of those have ended.
        """
        settings, rows = self.settings, self._rows
        self._matches = [matches._replace(opponent_rows=None) for matches in self._matches]
        if not self.statistics[0].any():
            self._measure(self._roll_out(opponents, rng)[0])
        if len(self.endings) >= shaping.LEAST_ENDINGS:
            self.potential = shaping.fitted_potential(self.endings, self.normalization) * np.float32(settings.shaping)
        counts, sums, played = np.zeros((3, self.groups)), np.zeros(4), 0
        made, bots = 0, np.flatnonzero(list(map(is_bot, opponents)))
        while made < updates or (made < _LONGEST_WAIT * updates and counts[0, bots].sum() < LANES * len(bots)):
            made += 1
            tracks, groups = self._roll_out(opponents, rng, may_be_last=made >= updates)
            potential = self.potential / self.normalization.scale
            estimate_advantages(tracks, rows, potential, settings.discount, settings.gae_lambda, self._pull())
            if self.adjust:
                self.adjust(tracks)
            if settings.shaping and not settings.dense:
                self.endings = shaping.with_endings(self.endings, tracks, rows, self.normalization)
            # With memory, a lane's decisions stay together and in order.
            batch = samples.decisions_of(tracks, rows, settings.decisions if self.policy.memory else 1)
            if batch.decisions:
                sums += self._update(batch, rng, pace)
            if self._age < _STATISTICS_EVERY or self._age % _STATISTICS_EVERY == 0:
                self._measure(tracks)
            counts, played = counts + [groups[name] for name in ("matches", "score", "draws")], played + batch.decisions
        return Report(counts[0], counts[1], counts[2], played, *(sums / made).tolist())

    @property
    def _age(self) -> int:
        return self.earlier_updates + self.updates

    def _pull(self) -> Pull:
        if not (self.rushing and self.policy.features.rush):
            return NO_PULL
        switch, distance = self.policy.features.rush
        mean, scale = (float(row[switch]) for row in self.normalization)
        return Pull(switch, distance, _PULL / scale, _PULL * mean)

    def _roll_out(
        self, opponents: Sequence[Player | None], rng: Rng, *, may_be_last: bool = False
    ) -> tuple[list[np.ndarray], np.ndarray]:
        """Return each task's tracks, and every group's counts."""
        settings, self._serial = self.settings, self._serial + 1
        seeds = rng.seeds(self.groups, settings.decisions + 1, LANES)
        if self.policy.game.contract.practice:  # The low bits of a seed are as good as any.
            seeds ^= -((seeds & 1023) < settings.practice * 1024).astype(np.int32)
        matches, squares = self.reward_statistics.tolist()
        scale = float(np.sqrt(matches / squares)) if squares else 1.0
        rewards = Rewards(1 + self.urgency * settings.win_bonus, -self.urgency * settings.draw_cost, scale)
        may_move = may_be_last or self.arena.cluster is not None
        # Noise that lasts finds the first wins. It also biases the gradient, so it fades as the learner matures.
        persistent = min(self._annealed(2, 0), 1)
        parameters = self.optimizer.parameters
        common = self._serial, may_move, self._plan, persistent, self.rushing, rewards, parameters, self.normalization
        tasks = [
            Task(self._name, cut.start, *common, self._matches[cut], list(opponents[cut]), seeds[cut])
            for cut in self.arena.portions(self.groups)
        ]
        rollouts = list(map(self._in_program.play, tasks)) if self._in_program else self.arena.map(roll_out, tasks)
        self._matches = [matches for rollout in rollouts for matches in rollout.matches]
        groups = np.concatenate([rollout.groups for rollout in rollouts])
        self.arena.steps += int(groups["steps"].sum())
        ended = groups["matches"].sum(), groups["squared_rewards"].sum()
        self.reward_statistics = 0.99 * self.reward_statistics + ended
        return [_aligned(rollout.tracks) for rollout in rollouts], groups

    def _measure(self, tracks: list[np.ndarray]) -> None:
        # An odd stride, as a seat that takes turns decides in every other slice.
        some = np.concatenate([own[:, ::3] for own in tracks]).swapaxes(2, 3)
        if len(fed := some[some[..., self._rows.decided] != 0][:, : self._rows.memory]):
            inputs = self.normalization.undone(fed)
            inputs = self._ties.inputs(inputs) if self._is_tied else inputs
            self._set_statistics(normalizer.with_batch(self.statistics, inputs))

    def _set_statistics(self, statistics: np.ndarray) -> None:
        """Random weights suit any normalisation. Those of a trained network are changed so that it plays as it did."""
        before, self.statistics = self.normalization, statistics
        self.normalization = normalizer.normalization(statistics, self.policy.game)
        if self.began_trained:
            for parameters in (self.average, self.optimizer.parameters):
                self.policy.renormalize(parameters, before, self.normalization)
            self.optimizer.load(self.optimizer.parameters)

    def _annealed(self, first: float, final: float) -> float:
        """Halfway after `annealing` updates. The schedule may not read the budget, so it never quite ends."""
        return final + (first - final) / (1 + self._age / self.settings.annealing)

    def _update(self, batch: samples.Samples, rng: Rng, pace: float) -> np.ndarray:
        """Return the means of the entropy, the KL from the old policy, the squared value error and what was clipped."""
        settings, gradients, units = self.settings, self._gradients, batch.slices
        entropy = self._annealed(settings.entropy, settings.final_entropy)
        rate = self._annealed(settings.learning_rate, settings.final_learning_rate) * pace
        scale, magnet = 1 / (batch.advantage_size + 1e-6), settings.magnet if self._anchor is None else settings.anchor
        self._magnet[:] = self.average if self._anchor is None else self._anchor
        if self._anchor is not None:
            self.policy.renormalize(self._magnet, normalizer.no_normalization(self.policy.inputs), self.normalization)
        barrier = settings.barrier * self._annealed(1, settings.final_barrier_share)
        gradients.prepare(Weights(scale, settings.clip, settings.value_weight, entropy, magnet, barrier))
        width = max(gradients.length, min(_CHUNK, settings.minibatch, units.size * LANES) // BLOCK * BLOCK // LANES)
        width = gradients.length if self.policy.memory else width
        width *= max(1, min(settings.minibatch // LANES, units.size) // (_MAX_CHUNKS * width))
        sums, count = np.zeros(4), 0
        for _ in range(max(settings.epochs, settings.early_epochs * (self._age < _EARLY_UPDATES))):
            shuffled = units[np.argsort(rng.uniform(len(units)), kind="stable")].ravel()
            chunks = shuffled[: len(shuffled) // width * width].reshape(-1, width)
            minibatches = min(len(chunks), max(1, chunks.size * LANES // settings.minibatch))
            for minibatch in np.array_split(chunks, minibatches):
                (parts, totals), size = gradients.of(minibatch, self.arena.threads), minibatch.size * LANES
                parts = self._ties.gradient(parts) if self._is_tied else parts
                if not (np.isfinite(totals).all() and self.optimizer.step(parts, 1 / size, rate, settings.decay)):
                    raise _diverged(totals, self.updates)
                sums, count = sums + totals, count + size
        if self._is_tied:  # Muon's rounding would let the twins drift apart.
            self.optimizer.load(self._ties.tied(self.optimizer.parameters))
        if settings.least_noise:
            self.policy.keep_noise_above(self.optimizer.parameters, _log(settings.least_noise))
        self.updates += 1
        # While the run is young and moves fast, a long average would lag behind it. One that circles needs it longer.
        window = np.float32(min(settings.averaging, 1 + self._age / (5 if settings.magnet else 20)))
        self.average += (self.optimizer.parameters - self.average) / window
        return sums / count

    def state(self) -> Tree:
        optimizer = self.optimizer
        return {
            "parameters": optimizer.parameters, "moments": optimizer.moments, "corrections": optimizer.corrections,
            "average": self.average, "updates": self.updates, "earlier_updates": self.earlier_updates,
            "began_trained": self.began_trained, "statistics": self.statistics, "rewards": self.reward_statistics,
            "endings": self.endings, "potential": self.potential, "urgency": self.urgency,
            "matches": [[matches.rows, matches.snapshot] for matches in self._matches],
        }  # fmt: skip

    def restore(self, state: Tree) -> None:
        self._set_statistics(state["statistics"].reshape(self.statistics.shape))
        self.optimizer.load(state["parameters"])
        self.optimizer.moments[:], self.optimizer.corrections[:] = state["moments"], state["corrections"]
        self.average[:], self.began_trained = state["average"], bool(state["began_trained"])
        self._is_tied = self._ties.hold_in(self.optimizer.parameters)
        self.updates, self.earlier_updates = int(state["updates"]), int(state["earlier_updates"])
        self.reward_statistics, self.potential[:] = state["rewards"], state["potential"]
        self.endings, self.urgency = state["endings"].reshape(-1, self.endings.shape[1]), float(state["urgency"])
        self._matches = [
            Matches(rows, None, snapshot) for (rows, snapshot), _ in zip(state["matches"], self._matches, strict=True)
        ]


_log = functools.lru_cache(maxsize=8)(math.log)  # It is the same on every CPU, and slow.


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
