"""MAP-Elites (Mouret and Clune, 2015), with gradient steps as one kind of mutation (Nilsson and Cully, 2021).

Version 0 is the champion that the cast begins from, and is measured against. An *emitter* is a line of descent that
PPO trains to win, with a second reward for moving away from the lines that it could be mistaken for. That reward grows
for as long as the line stays good enough, as in Zahavy et al. (2023).
"""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from evo.engine.arena import Arena
from evo.nets.network import Network, Offspring
from evo.players import Player
from evo.rng import Rng
from evo.store.documents import Tree
from evo.training.baselines import BASELINES
from evo.training.demonstrations import watch
from evo.training.gauntlet import Verdict
from evo.training.method import Method
from evo.training.methods.ppo.defaults import HIDDEN, for_attack, settings_for
from evo.training.methods.ppo.learner import Learner
from evo.training.methods.ppo.policy import ActorCritic
from evo.training.methods.ppo.settings import LearnerSettings
from evo.training.methods.roster.archive import Elite, away_from, first_aims, separations, unit, with_elite
from evo.training.methods.roster.steering import steer
from evo.training.methods.roster.traits import Traits
from evo.training.settings import Count, Pairs, Share
from evo.training.variation import continued, mutants, random_parameters
from sims.errors import UserError
from sims.game import Game

MAX_SIZE = 16
_IDLE, _RANDOM = BASELINES["idle"], BASELINES["random"]
_ELITES_A_MEMBER = 4
_STEPS_A_SCORE = 60_000  # about, if matches are short enough for more than `pairs`
_FIRST_UPDATES = 16  # and as many more in each round, so that a slow game can stop in time
_MATCHES = 128  # Each mutation begins its matches together, and a few long ones soon drift out of step.
_MARGIN = 0.05  # about the error of a score
# The share of the champion's lead that a member may lose. Against `idle`, a style that only waits would draw.
_SHORTFALLS = {_RANDOM: 0.2, _IDLE: 0.5}
_ROOM = 0.35  # above `score`, in the quality of a member that falls short by nothing
_TURNING = 0.5  # of an aim, in one turn
_APART = 7.0  # a separation that is enough, beyond which a line regains its strength
_LEAST_FREEDOM, _FIRST_FREEDOM, _MOST_FREEDOM = 1 / 16, 4.0, 128
_ALLOWANCE = 0.08  # by which a line's score against the other lines may fall short, as some style must be the weakest
_WORTH = 0.4  # of one unit all through a match, beside 1 for a win, at a freedom of 1


class RosterSettings(LearnerSettings):
    size: Annotated[Count, Field(ge=2, le=MAX_SIZE)] = 6
    score: Share = 0.3  # the least that a member should have against the champion
    updates: Annotated[Count, Field(ge=1, le=10**4)] = 32  # in one mutation
    pairs: Pairs = 80  # for a score


def traits_of(arena: Arena, champion: Network, settings: RosterSettings, seed: int) -> Traits:
    return Traits.of(arena, champion, Rng(seed, "traits"), max(2, settings.pairs // 5))


@dataclass
class Emitter:
    latest: Elite
    learnt: Tree | None  # its value head
    aim: np.ndarray  # a direction among the places
    freedom: float = _FIRST_FREEDOM  # raises the reward for its style, and loosens the anchor to the champion


class Roster(Method[Network, RosterSettings]):
    Settings = RosterSettings
    network_defaults: ClassVar = {"hidden": list(HIDDEN), "activation": "relu"}

    @classmethod
    def defaults_for(cls, game: Game) -> Mapping[str, object]:
        usual = settings_for(game)
        own = for_attack(usual, trained=True).model_dump(include=set(LearnerSettings.model_fields))
        own |= {"learning_rate": 0.004, "final_learning_rate": 0.001, "anchor": 0.02, "decay": 0.0}
        own |= {"draw_cost": usual.draw_cost}
        own |= dict.fromkeys(("entropy", "final_entropy"), min(usual.entropy, 0.004))
        if usual.matches > 2 * _MATCHES:  # Only a fast game asks for so many.
            own |= {"updates": 64}
            own |= {"matches": _MATCHES, "decisions": min(usual.decisions * (usual.matches // _MATCHES), 256)}
        if game.takes_turns:  # Every step is a decision, so an update takes long, and sees many matches.
            own |= {"updates": 16, "epochs": 2}
        return {f"roster.{name}": value for name, value in own.items()}

    def begin(self, start: Player | None, rng: Rng) -> Network:
        game, own = self.arena.game, self.context.network
        if not game.seeded:
            raise UserError(f"A roster needs to step matches itself, and {game.name} runs in a program of its own.")
        if start is None:
            champion = Network(topology := own.topology(game), random_parameters(topology, rng, game))
        else:
            champion = continued(start, own, game)
        self._prepare(champion)
        # In the form that the learner gives, so that any two elites can be crossed.
        learner = Learner(self.arena, self.policy, self.settings)
        learner.start_from(champion, rng)
        self.origin = first = self._elite(learner.network(), 0.5, rng)
        # Slight mutants stand in for the members that a very short run has no time for.
        rows = mutants(first.network.parameters, self.settings.size - 1, [0.1], [1e-5], rng)
        self.elites = [first, *(first._replace(network=child) for child in Offspring(first.network.topology, rows))]
        learnt = self.context.start_learner and self.context.start_learner | {"updates": 0, "began_trained": True}
        is_control = self.traits.of_controls[self.traits.counted]
        aims = first_aims(self.settings.size, is_control, Rng(self.context.seed, "aims"))
        self.emitters = [Emitter(first, learnt, aim) for aim in aims]
        return champion

    def _prepare(self, champion: Network) -> None:
        """Measure what follows from the champion alone. A resumed run does so again, so these steps do not count."""
        arena, least, rng = self.arena, self.settings.pairs, Rng(self.context.seed, "roster")
        self.champion, self.policy, steps = champion, ActorCritic.like(champion, arena.game), arena.steps
        self.traits = traits_of(arena, champion, self.settings, self.context.seed)
        self.match_steps = float(arena.play([champion], [champion], rng.seeds(8)).steps.mean())
        self.pairs = max(least, min(5 * least, int(_STEPS_A_SCORE / 2 / self.match_steps)))
        self.watched = max(4, 2 * self.pairs // 5)
        self.usual = {weak: self._score(champion, [weak], self.pairs, rng) for weak in _SHORTFALLS}
        arena.steps = steps

    def propose(self, rng: Rng) -> Sequence[Network]:
        settings = self.settings
        rounds, number = divmod(self.context.generation, settings.size)
        emitter, rivals = self.emitters[number], [each.latest for at, each in enumerate(self.emitters) if at != number]
        # A style takes several turns to learn, so the aim turns slowly, and only once there is something to go by.
        emitter.aim = unit(emitter.aim + _TURNING * min(rounds / 2, 1) * away_from(emitter.latest, rivals))
        network, emitter.learnt = self._learn(emitter, min(settings.updates, _FIRST_UPDATES * (1 + rounds)), rng)
        quality = self._quality(network, rivals, rng)
        offspring = self._offspring(emitter.latest, network, quality, rivals, rng)
        for elite in offspring:
            self.elites = with_elite(self.elites, elite, _ELITES_A_MEMBER * settings.size, settings.score)
        emitter.latest = [*offspring, emitter.latest][0]
        # It gives up as much strength for its style as it can afford, and no more than it needs.
        nearest = float(separations(emitter.latest, rivals).min())
        slack = quality - settings.score - (_MARGIN if settings.score else -_MARGIN)
        change = min(max(8 * slack, -0.4 if offspring else -0.75), 1.5 if nearest < _APART else -0.2)
        emitter.freedom = min(max(emitter.freedom * (1 + change), _LEAST_FREEDOM), _MOST_FREEDOM)
        self._columns = {"score": quality, "separation": round(nearest, 3), "freedom": round(emitter.freedom, 3)}
        return [elite.network for elite in offspring if elite.quality > 0.5][:1]

    def _learn(self, emitter: Emitter, updates: int, rng: Rng) -> tuple[Network, Tree]:
        """A finely tuned champion survives only small steps, at its own speed, and held close to itself."""
        settings, root = self.settings, float(np.sqrt(emitter.freedom))
        repeat = settings.repeat if root > 0.5 else 1
        changes = {"repeat": repeat, "anchor": settings.anchor / emitter.freedom}
        learner = Learner(self.arena, self.policy, settings.model_copy(update=changes))
        learner.start_from(emitter.latest.network, rng, emitter.learnt, keep_schedule=True)
        learner.anchor_to(self.origin.network)
        decisions = self.match_steps / (2 if self.arena.game.takes_turns else max(repeat, self.policy.hold))
        weights, worth = self.traits.towards(emitter.aim), _WORTH * root / max(decisions, 1)
        others = [*self.context.opponents, *(each.latest.network for each in self.emitters)]
        in_turn = self.champion, _IDLE, None, self.champion, _RANDOM, None, self.champion, _IDLE
        opponents = [
            learner.on_equal_terms(in_turn[group % len(in_turn)] or others[at])
            for group, at in enumerate(rng.below(len(others), learner.groups).tolist())
        ]
        learner.adjust = functools.partial(steer, learner, self.traits.effects, weights, worth)
        learner.learn(opponents, updates, rng, min(root, 1))
        return learner.network(), learner.to_go_on()

    def _offspring(self, parent: Elite, child: Network, quality: float, rivals: list[Elite], rng: Rng) -> list[Elite]:
        """Return what is kept of a mutation. One that costs far too much is taken back."""
        good = self.settings.score
        kept = [self._elite(child, quality, rng)] if quality >= min(good / 2, parent.quality) else []
        if quality < good <= parent.quality:
            # The other mutation moves along the line from the parent (Vassiliades and Mouret, 2018).
            halfway = Network(child.topology, (parent.network.parameters + child.parameters) / np.float32(2))
            if (quality := self._quality(halfway, rivals, rng)) >= good:
                kept.append(self._elite(halfway, quality, rng))
        return kept

    def _score(self, network: Network, opponents: Sequence[Player], pairs: int, rng: Rng) -> float:
        """Return the mean score in about so many pairs of matches in all."""
        seeds = rng.seeds(len(opponents), -(-pairs // len(opponents)))
        return float(self.arena.play([network], opponents, seeds).mean_scores.mean())

    def _quality(self, network: Network, rivals: list[Elite], rng: Rng) -> float:
        """The other lines count too, or one that lives off a single weakness of the champion would pass for good."""
        among_rivals = self._score(network, [rival.network for rival in rivals], 2 * self.watched, rng)
        score = min(self._score(network, [self.champion], self.pairs, rng), among_rivals + _ALLOWANCE)
        for weak, share in _SHORTFALLS.items():  # No lead over the champion makes up for this.
            shortfall = self.usual[weak] - self._score(network, [weak], 2 * self.watched, rng)
            most = share * max(self.usual[weak] - 0.5, 0.25)
            score = min(score, self.settings.score + _ROOM * (1 - shortfall / most))
        return score

    def _elite(self, network: Network, quality: float, rng: Rng) -> Elite:
        by_match = self.traits.by_match(watch(self.arena, network, self.champion, rng.seeds(self.watched)))
        return Elite(network, self.traits.places(by_match), quality)

    def update(self, verdict: Verdict) -> Tree:
        return self._columns

    def state(self) -> Tree:
        emitters = [vars(emitter) | {"latest": emitter.latest.to_tree()} for emitter in self.emitters]
        return {"origin": self.origin.to_tree(), "elites": [e.to_tree() for e in self.elites], "emitters": emitters}

    def restore(self, state: Tree) -> None:
        self._prepare(self.archive[0])
        self.origin, self.elites = Elite.from_tree(state["origin"]), list(map(Elite.from_tree, state["elites"]))
        self.emitters = [Emitter(**tree | {"latest": Elite.from_tree(tree["latest"])}) for tree in state["emitters"]]


METHOD = Roster
