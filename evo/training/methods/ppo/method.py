"""The method: one learner plays itself, a pool of its past and its attackers, and sparring partners."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from evo.nets.network import Network
from evo.players import Player
from evo.rng import Rng
from evo.training.baselines import BASELINES
from evo.training.gauntlet import Verdict
from evo.training.maximin import MaximinGauntlet
from evo.training.method import Context, Method, Tree
from evo.training.methods.ppo import advantages, loss, optimizer, rollout_kernel
from evo.training.methods.ppo.defaults import HIDDEN, defaults_for, for_attack, settings_for
from evo.training.methods.ppo.learner import Learner
from evo.training.methods.ppo.policy import ActorCritic
from evo.training.methods.ppo.settings import PpoSettings
from evo.training.pool import Member, Pool
from evo.training.sparring import mutant_of, random_network
from evo.training.variation import continued
from sims.errors import UserError
from sims.game import Game

_IDLE = BASELINES["idle"]
_FIRST_MATCHES = 512  # summed over a generation's rollouts, at first, so that a slow game can stop in time
_RUSHERS_WITH_HABITS_AND_QUICK = 0.3, 0.5  # the shares of each. A quick one decides in every step, as a bot does
_USERS_SHARE = 0.25  # of the matches, at the least, go to the pool when the user has named opponents
_URGENT_SHORTFALL = 0.12  # of the score against weak partners. The urgency is the square of the share of this
_URGENCY_MATCHES = 400  # about, that it is averaged over
_LEAST_IDLE = 0.7  # of its share. The learner's noise hides that the saved player would wait for ever against it
_LEAST_RANDOM = 0.4  # likewise. A learner with memory tells its opponents apart, and forgets those that it never meets
_WITH_REFLEXES = 0.5  # of the random partners. The others are `random` itself
_ATTACKER_SUCCESS = 0.75


class Ppo(Method[Network, PpoSettings]):
    Settings = PpoSettings
    kernels = rollout_kernel.kernels, advantages.kernel, loss.gradient_kernel, optimizer.kernel
    network_defaults: ClassVar = {"hidden": list(HIDDEN), "activation": "relu", "features": True}

    def __init__(self, context: Context[Network, PpoSettings]):
        super().__init__(context)
        if context.network.layout != "layered" or context.network.noise:
            raise UserError(
                "ppo trains layered networks that draw their actions: leave out network.layout and network.noise."
            )
        self.game, self.pool, self._columns = self.arena.game, Pool(self.settings.pool, context.opponents), Tree()
        self.attacker_updates, self.attacker_score = 0, 0.5  # of all attacks; of the latest
        self.attacker_turn = 0  # among the starts
        self.gauntlet = MaximinGauntlet(self.arena, self.archive, self.pool, context.gauntlet, self.settings.pairs)

    @classmethod
    def defaults_for(cls, game: Game) -> Mapping[str, object]:
        return defaults_for(game)

    def begin(self, start: Player | None, rng: Rng) -> Network:
        own = self.context.network
        if first := None if start is None else continued(start, own, self.game):
            policy = ActorCritic.like(first, self.game)
        else:
            shape = tuple(own.hidden), own.activation, own.memory, own.delay, own.hold
            policy = ActorCritic(self.game, *shape, own.features_for(self.game))
        self.learner = Learner(self.arena, policy, self.settings)
        self.learner.start_from(first, rng, self.context.start_learner, keep_schedule=True)
        self.pool.add_versions([network := self.learner.network()], [0])
        if self.settings.anchor:
            self.learner.anchor_to(network)
        return network

    def propose(self, rng: Rng) -> Sequence[Network]:
        learner, groups = self.learner, self.learner.groups
        learner.rushing = int(self._has_rushers)
        members, copies, weak = self._draw_opponents(rng)
        others = [*(learner.on_equal_terms(member.opponent) for member in members), *copies, *weak]
        # Spread out, so that every worker gets some of each kind.
        places = learner.rushing + np.arange(len(others)) * (groups - learner.rushing) // max(len(others), 1)
        seated = dict(zip(places.tolist(), others, strict=True)) | dict.fromkeys(range(learner.rushing), _IDLE)
        first_updates = max(1, _FIRST_MATCHES // self.settings.matches)
        updates = min(self.settings.updates, max(first_updates, self.context.generation // 4))
        self.report = report = learner.learn([seated.get(group) for group in range(groups)], updates, rng)
        played = [(member, place) for member, place in zip(members, places, strict=False) if report.matches[place]]
        self.pool.record([m for m, _ in played], np.array([report.points[p] / report.matches[p] for _, p in played]))
        against_weak = places[len(members) + len(copies) :]
        self._adapt_urgency(report.points[against_weak].sum(), report.matches[against_weak].sum())
        candidate = self.learner.network()
        self._attack_if_due(rng)
        self._columns = {
            "score": float((report.points[places].sum() + 0.5) / (report.matches[places].sum() + 1)),
            "draws": float(report.draws.sum() / max(report.matches.sum(), 1)),
            "samples": report.samples,
            "urgency": round(self.learner.urgency, 3),
        } | {name: round(getattr(report, name), 6) for name in ("entropy", "kl", "value_error", "clip_fraction")}
        if self.attacker_updates:
            self._columns["attacker_score"] = self.attacker_score
        # Deciding in every step, it reacts sooner, but acts earlier than it has learnt to. Either can matter more.
        held = self.learner.as_trained(candidate)
        return [candidate] if held is candidate else [candidate, held]

    def update(self, verdict: Verdict) -> Tree:
        self.pool.hear(verdict, self.archive)
        return self._columns

    def learner_state(self, player: Player) -> Tree:
        return self.learner.to_go_on()

    def baselines_met(self) -> list[str]:
        shares = {"idle": self.settings.idle_share, "random": self.settings.random_share}
        return super().baselines_met() or [name for name, share in shares.items() if share]

    def state(self) -> Tree:
        attacks = [self.attacker_updates, self.attacker_score, self.attacker_turn]
        parts = {"learner": self.learner.state(), "pool": self.pool.state(), "gauntlet": self.gauntlet.state()}
        return parts | {"attacks": attacks}

    def restore(self, state: Tree) -> None:
        self.learner = Learner(self.arena, ActorCritic.like(self.archive[0], self.game), self.settings)
        self.learner.restore(state["learner"])
        if self.settings.anchor:
            self.learner.anchor_to(self.archive[0])
        updates, score, turn = state["attacks"]
        self.attacker_updates, self.attacker_score, self.attacker_turn = int(updates), float(score), int(turn)
        self.pool.restore(state["pool"], self.archive)
        self.gauntlet.restore(state["gauntlet"])

    @property
    def _has_rushers(self) -> bool:
        return bool(self.settings.rusher_share and self.learner.policy.features.rush and self.learner.groups >= 4)

    def _draw_opponents(self, rng: Rng) -> tuple[list[Member], list[Player], list[Player]]:
        """Return members of the pool, changed copies and weak partners, for the groups that do not play themselves."""
        settings, learner, urgency = self.settings, self.learner, self.learner.urgency
        shares = [
            settings.pool_share,
            settings.mutant_share,
            settings.rusher_share * self._has_rushers,
            max(urgency, _LEAST_IDLE) * settings.idle_share,
            max(urgency, _LEAST_RANDOM) * settings.random_share,
        ]
        kinds = rng.draw(np.array([*shares, max(0, 1 - sum(shares))]), learner.groups - learner.rushing)
        kinds[: int(np.ceil(_USERS_SHARE * learner.groups)) if self.context.opponents else 0] = 0
        from_pool, mutated, rushing, idle, at_random = np.bincount(kinds, minlength=6)[:5].tolist()
        own, features = learner.network(), learner.policy.features
        copies = [learner.on_equal_terms(mutant_of(own, self.game, rng)) for _ in range(mutated)]
        for has_habits, is_quick in (rng.uniform(rushing, 2) < _RUSHERS_WITH_HABITS_AND_QUICK).tolist():
            rusher = features.rushing(mutant_of(own, self.game, rng) if has_habits else own)
            copies.append(rusher if is_quick else learner.on_equal_terms(rusher))
        weak = [
            learner.on_equal_terms(random_network(self.game, features, learner.normalization, rng))
            if has_reflexes
            else BASELINES["random"]
            for has_reflexes in (rng.uniform(at_random) < _WITH_REFLEXES).tolist()
        ]
        return self.pool.draw(from_pool, rng), copies, weak + [_IDLE] * idle

    def _adapt_urgency(self, points: float, matches: float) -> None:
        """While weak partners are not beaten, they play much and only a win pays. Then the real contest takes over.

        A learner that is always urgent never takes a draw from a stronger seat. One that never is will only wait.
        """
        if matches:
            old, new = np.sqrt(self.learner.urgency), (1 - points / matches) / _URGENT_SHORTFALL
            moved = old + matches / (matches + _URGENCY_MATCHES) * (new - old)
            self.learner.urgency = float(np.clip(moved * moved, self.settings.least_urgency, 1))

    def _attack_if_due(self, rng: Rng) -> None:
        """Train an attacker against the learner and put it in the pool, as AlphaStar does (Vinyals et al., 2019).

        It all happens in one generation, as an attacker that shares the run's time falls behind a victim that moves on.
        """
        settings, needed = self.settings, self.attacker_updates + self.settings.attacker_patience
        if needed > settings.attacker_share * (needed + self.learner.updates):
            return
        attacker, score = self._new_attacker(rng), 0.5
        victims = [self.learner.on_equal_terms(self.learner.network())] * attacker.groups
        while attacker.updates < settings.attacker_patience and score < _ATTACKER_SUCCESS:
            report = attacker.learn(victims, settings.updates, rng)
            # The first few matches to end say little, so the score is drawn towards a half.
            score = float((report.points.sum() + 16) / (report.matches.sum() + 32))
        self.attacker_updates, self.attacker_score = self.attacker_updates + attacker.updates, score
        self.attacker_turn = (self.attacker_turn + 1) % len(settings.attacker_starts)
        self.pool.add(attacker.network(), f"attacker {self.context.generation}", 1 - score)

    def _new_attacker(self, rng: Rng) -> Learner:
        """A copy stays near the learner's own play. It takes a stranger to lure it where it has never been."""
        start, own = self.settings.attacker_starts[self.attacker_turn], self.learner.policy
        if start == "learner":
            attacker = Learner(self.arena, own, for_attack(self.settings, trained=True))
            attacker.start_from(self.learner.network(), rng, self.learner.to_go_on())
            return attacker
        policy, network = replace(own, hidden=HIDDEN, activation="relu"), None
        for member in sorted(self.pool.members, key=lambda member: member.score) if start == "veteran" else ():
            if network is None and isinstance(member.player, Network) and not member.label.startswith("version"):
                with contextlib.suppress(UserError):  # One of the user's opponents may not be layered.
                    policy, network = ActorCritic.like(member.player, self.game), member.player
        attacker = Learner(self.arena, policy, for_attack(settings_for(self.game), trained=network is not None))
        attacker.start_from(network, rng)
        return attacker


METHOD = Ppo
