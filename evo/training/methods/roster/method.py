"""MAP-Elites (Mouret and Clune, 2015), with gradient steps as one kind of mutation (Nilsson and Cully, 2021).

Version 0 is the champion that the cast begins from, and is measured against. An *emitter* is a line of descent that
PPO trains to win, and to move its traits in one direction and away from the nearest line (Zahavy et al., 2023).
"""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from evo.nets.network import Network, Offspring
from evo.players import Player
from evo.players.bots import Baseline
from evo.rng import Rng
from evo.store.documents import Tree
from evo.training.demonstrations import watch
from evo.training.gauntlet import Verdict
from evo.training.method import Method
from evo.training.methods.ppo.defaults import HIDDEN, for_attack, settings_for
from evo.training.methods.ppo.learner import Learner
from evo.training.methods.ppo.policy import ActorCritic
from evo.training.methods.ppo.settings import LearnerSettings
from evo.training.methods.roster.archive import Elite, cast_of, distances, with_elite
from evo.training.methods.roster.steering import steer
from evo.training.methods.roster.traits import Traits
from evo.training.settings import Count, Pairs, Share
from evo.training.variation import continued, mutants, random_parameters
from sims.errors import UserError
from sims.game import Game

MAX_SIZE = 16
_ELITES_A_MEMBER = 5
_WATCHED_PAIRS = 8
_STEPS_A_SCORE = 60_000  # about, if matches are short enough for more than `pairs`
_FIRST_UPDATES = 32  # and as many more in each round, so that a slow game can stop in time
_MARGIN = 0.05  # about the error of a score
_PATIENCE = 4  # turns after which an emitter that stays close to another tries a new direction
_CLOSE = 1.0  # units
_FORESIGHT = 0.6  # seconds


class RosterSettings(LearnerSettings):
    size: Annotated[Count, Field(ge=2, le=MAX_SIZE)] = 6
    score: Share = 0.35  # the least that a member should have against the champion
    updates: Annotated[Count, Field(ge=1, le=10**4)] = 96  # in one mutation
    pairs: Pairs = 48  # for a score


@dataclass
class Emitter:
    latest: Elite
    learnt: Tree | None  # its value head
    aim: int  # among the directions
    pace: float = 1.0  # times the learning rate
    strength: float = 0.3  # how much its style counts beside winning
    turns: int = 0


class Roster(Method[Network, RosterSettings]):
    Settings = RosterSettings
    network_defaults: ClassVar = {"hidden": list(HIDDEN), "activation": "relu"}

    @classmethod
    def defaults_for(cls, game: Game) -> Mapping[str, object]:
        usual = settings_for(game)
        own = for_attack(usual, trained=True).model_dump(include=set(LearnerSettings.model_fields))
        own |= {"learning_rate": 0.005, "final_learning_rate": 0.005, "anchor": 0.002, "decay": 0.0}
        own |= dict.fromkeys(("entropy", "final_entropy"), min(usual.entropy, 0.02))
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
        first = self._elite(learner.network(), 0.5, rng)
        rows = mutants(first.network.parameters, self.settings.size - 1, [0.1], [0.003], rng)
        children = Offspring(first.network.topology, rows)
        self.elites = [first, *(self._elite(child, self._quality(child, rng), rng) for child in children)]
        self.emitters = [Emitter(first, self.context.start_learner, aim) for aim in range(self.settings.size)]
        self.origin = first
        return champion

    def _prepare(self, champion: Network) -> None:
        """Measure what follows from the champion alone. A resumed run does so again, so these steps do not count."""
        arena, settings, rng = self.arena, self.settings, Rng(self.context.seed, "roster")
        self.champion, self.policy, steps = champion, ActorCritic.like(champion, arena.game), arena.steps
        self.traits = Traits.of(arena, champion, rng)
        results = arena.play([champion], [champion], rng.seeds(_WATCHED_PAIRS))
        self.pairs = max(settings.pairs, min(16 * settings.pairs, int(_STEPS_A_SCORE / 2 / results.steps.mean())))
        self.against_random = float(arena.play([champion], [Baseline(True)], rng.seeds(self.pairs)).mean_scores[0, 0])
        self.watched = self.pairs // 24 * 8 if arena.game.takes_turns and self.pairs > 24 else _WATCHED_PAIRS
        sample = watch(arena, champion, champion, rng.seeds(2 * self.watched))
        self.directions = _directions(self.traits.by_match(sample) / self.traits.units, self.traits.units)
        arena.steps = steps

    def propose(self, rng: Rng) -> Sequence[Network]:
        settings = self.settings
        rounds, number = divmod(self.context.generation, settings.size)
        emitter = self.emitters[number]
        apart = distances([each.latest.place for each in self.emitters])[number]
        if emitter.turns >= _PATIENCE and apart.min() < _CLOSE:
            aim = max(each.aim for each in self.emitters) + 1
            emitter = self.emitters[number] = Emitter(emitter.latest, emitter.learnt, aim)
        away = emitter.latest.place - self.emitters[int(apart.argmin())].latest.place
        direction = _unit(self.directions[emitter.aim % len(self.directions)] + _unit(away) / 2)
        network, learnt = self._learn(emitter, direction, min(settings.updates, _FIRST_UPDATES * (1 + rounds)), rng)
        # It gives up as much strength for its style as it can afford. A step that costs too much is taken back.
        slack = (quality := self._quality(network, rng)) - settings.score
        emitter.strength = min(max(emitter.strength * (1 + min(max(3 * slack, -0.3), 0.7)), 0.15), 4)
        is_kept = quality >= min(settings.score / 2, emitter.latest.quality)
        emitter.pace = min(max(emitter.pace * (0.3 if not is_kept else 1.3 if slack > 0 else 1), 0.02), 1)
        # The other mutation moves along the line from the parent (Vassiliades and Mouret, 2018).
        parent, reach = emitter.latest.network.parameters, np.float32(1.6 if slack > 0 else 0.4)
        moved = Network(network.topology, parent + reach * (network.parameters - parent))
        scored = (network, quality), (moved, self._quality(moved, rng))
        offspring = [self._elite(*each, rng) for each in scored if is_kept or each[1] >= settings.score]
        for elite in offspring:
            self.elites = with_elite(self.elites, elite, _ELITES_A_MEMBER * settings.size, settings.score + _MARGIN)
        emitter.latest = [*offspring, emitter.latest][0]
        emitter.learnt, emitter.turns = learnt, emitter.turns + 1
        return [elite.network for elite in offspring if elite.quality > 0.5][:1]

    def _learn(self, emitter: Emitter, direction: np.ndarray, updates: int, rng: Rng) -> tuple[Network, Tree]:
        """A finely tuned champion survives only small steps, at its own speed, and held close to itself."""
        settings, pace = self.settings, emitter.pace
        changes = {name: getattr(settings, name) * pace for name in ("entropy", "final_entropy", "barrier")}
        changes |= {"repeat": settings.repeat if pace > 0.25 else 1, "anchor": settings.anchor * (1 / pace - 1)}
        learner = Learner(self.arena, self.policy, settings.model_copy(update=changes))
        rate = getattr(self.arena.game, "steps_per_second", 4) / max(changes["repeat"], self.policy.hold)
        learner.start_from(emitter.latest.network, rng, emitter.learnt)
        learner.anchor_to(self.origin.network)
        learner.adjust = functools.partial(
            steer, learner, self.traits.towards(direction), emitter.strength, max(1, _FORESIGHT * rate)
        )
        others = [Baseline(False), *self.context.opponents, *(each.latest.network for each in self.emitters)]
        opponents = [
            {3: others[at], 7: Baseline(True)}.get(group % 8, self.champion)
            for group, at in enumerate(rng.below(len(others), learner.groups).tolist())
        ]
        learner.learn(list(map(learner.on_equal_terms, opponents)), updates, rng, pace)
        return learner.network(), learner.to_go_on()

    def _quality(self, network: Network, rng: Rng) -> float:
        score = self.arena.play([network], [self.champion], rng.seeds(self.pairs)).mean_scores[0, 0]
        against_random = self.arena.play([network], [Baseline(True)], rng.seeds(self.pairs // 2 + 1)).mean_scores[0, 0]
        return float(score - 2 * max(0, self.against_random - against_random - _MARGIN))

    def _elite(self, network: Network, quality: float, rng: Rng) -> Elite:
        by_match = self.traits.by_match(watch(self.arena, network, self.champion, rng.seeds(self.watched)))
        return Elite(network, by_match.mean(axis=0) / self.traits.units, quality)

    def update(self, verdict: Verdict) -> Tree:
        cast = cast_of(self.elites, self.settings.size, self.settings.score)
        nearest = distances([member.place for member in cast]).min()
        return {"score": min(member.quality for member in cast), "distance": round(float(nearest), 4)}

    def state(self) -> Tree:
        emitters = [vars(emitter) | {"latest": emitter.latest.to_tree()} for emitter in self.emitters]
        return {"origin": self.origin.to_tree(), "elites": [e.to_tree() for e in self.elites], "emitters": emitters}

    def restore(self, state: Tree) -> None:
        self._prepare(self.archive[0])
        self.origin, self.elites = Elite.from_tree(state["origin"]), list(map(Elite.from_tree, state["elites"]))
        self.emitters = [Emitter(**tree | {"latest": Elite.from_tree(tree["latest"])}) for tree in state["emitters"]]


def _unit(vector: np.ndarray) -> np.ndarray:
    return np.asarray(vector / (np.sqrt(np.square(vector).sum()) + 1e-9))


def _directions(by_match: np.ndarray, units: np.ndarray) -> list[np.ndarray]:
    """Return both ways along each trait. First come those that vary most, apart from what the earlier ones explain."""
    left = by_match - np.tile([by_match[0::2].mean(axis=0), by_match[1::2].mean(axis=0)], (len(by_match) // 2, 1))
    waiting, directions = np.flatnonzero(np.isfinite(units)).tolist(), []
    while waiting:
        waiting.remove(best := max(waiting, key=lambda at: np.square(left[:, at]).sum()))
        directions += [sign * np.eye(1, len(units), best)[0] for sign in (1, -1)]
        column = _unit(left[:, best])[:, None]
        left = left - column * (column * left).sum(axis=0)
    return directions


METHOD = Roster
