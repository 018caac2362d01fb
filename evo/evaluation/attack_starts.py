"""The field that an attack starts with. Where an attacker starts matters more than how long it trains."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from evo.engine.arena import Arena
from evo.engine.backends.choice import backend_of
from evo.engine.controllers.choice import controller_of
from evo.evaluation.attackers import Attacker, EvolvedAttacker, GradientAttacker
from evo.loading.players import CHECKPOINTS, NamedPlayer
from evo.nets.network import Network, Node
from evo.players.handicap import unhandicapped
from evo.rng import Rng
from evo.store.players import player_hash, read_player
from evo.training.methods.ppo.defaults import HIDDEN, for_attack, settings_for
from evo.training.methods.ppo.policy import ActorCritic
from evo.training.methods.ppo.settings import LearnerSettings
from evo.training.settings import NetworkSettings
from evo.training.variation import random_parameters, starting_network
from sims.errors import UserError
from sims.game import Game, RealTimeGame

_RANDOM_SIZES = (16, 32)
_EXTRA_NEURONS = 16
RANDOM_WEIGHTS, _OWN_WEIGHTS = "random weights", "the victim's weights"

Kind = Literal["ppo", "league"]


def attackers_for(
    arena: Arena, victim: NamedPlayer, given: Sequence[NamedPlayer], method: Kind | None, rng: Rng
) -> list[Attacker]:
    """Return the attackers of one kind, or by default gradient ones, and evolved ones where gradients cannot go."""
    game = arena.game
    if not isinstance(game, RealTimeGame) and method == "ppo":
        raise UserError(f"ppo attacks in real-time games, and {game.name} is a board game. Leave --method out.")
    if not isinstance(game, RealTimeGame) or method == "league":
        field = starting_field(game, victim, given, rng)
        return [EvolvedAttacker(start, arena, victim.player, network) for start, network in field.items()]
    trained = _trained_networks(game, victim, given, CHECKPOINTS.glob("*.safetensors"))
    usual, policy = settings_for(game), ActorCritic(game, HIDDEN, memory=_memory_of(victim))
    fresh = for_attack(usual, trained=False)
    attackers: list[Attacker] = [GradientAttacker(RANDOM_WEIGHTS, arena, victim.player, policy, None, fresh, rng)]
    settings = _for_fine_tuning(for_attack(usual, trained=True))
    for start, network in trained.items():
        try:
            policy = replace(ActorCritic.like(network, game), delay=0, hold=1)
            attackers.append(GradientAttacker(start, arena, victim.player, policy, network, settings, rng))
            if network.topology.temperatures:
                name, careful = f"{start}, in small steps", _in_small_steps(settings)
                attackers.append(GradientAttacker(name, arena, victim.player, policy, network, careful, rng))
        except UserError as error:
            if method and start in (named.name for named in given):
                raise UserError(f"'{start}': {error}") from None
            if method is None and not start.startswith("the shipped"):
                attackers.append(EvolvedAttacker(start, arena, victim.player, network))
    if method is None and controller_of(victim.player, game).plain and not backend_of(game).holds_gil:
        # Rollouts interleave their matches, which would muddle a bot that keeps state in globals.
        topology = NetworkSettings().topology(game)
        network = Network(topology, random_parameters(topology, rng, game))
        attackers.append(EvolvedAttacker(f"{RANDOM_WEIGHTS}, evolved", arena, victim.player, network))
    return attackers


def _for_fine_tuning(settings: LearnerSettings) -> LearnerSettings:
    """A trained network gains only from quick reactions, a long horizon and gradients with little noise."""
    changes = {
        "repeat": (settings.repeat + 1) // 2, "minibatch": 4 * settings.minibatch, "averaging": 64, "entropy": 0.004,
        "discount": (4 + settings.discount) / 5, "gae_lambda": (1 + settings.gae_lambda) / 2,
    }  # fmt: skip
    return settings.model_copy(update=changes)


def _in_small_steps(settings: LearnerSettings) -> LearnerSettings:
    """A network that gradients have long polished falls apart under more noise or the usual steps, for good."""
    changes = {
        "learning_rate": settings.learning_rate / 4, "final_learning_rate": settings.final_learning_rate / 4,
        "entropy": 0.001, "final_entropy": 0.001, "temperature": 1.0,
    }  # fmt: skip
    return settings.model_copy(update=changes)


def _memory_of(victim: NamedPlayer) -> int:
    """An attacker gets as much memory as its victim, as the game may hide something."""
    own = unhandicapped(victim.player)
    return own.topology.memory if isinstance(own, Network) else 0


def starting_field(game: Game, victim: NamedPlayer, given: Sequence[NamedPlayer], rng: Rng) -> dict[str, Network]:
    """Return the networks that evolved attackers begin from, by where they come from."""
    field = {}
    for hidden in _RANDOM_SIZES:
        topology = NetworkSettings(hidden=[hidden]).topology(game)
        field[f"{RANDOM_WEIGHTS}, {hidden} neurons"] = Network(topology, random_parameters(topology, rng, game))
    field |= _trained_networks(game, victim, given, CHECKPOINTS.rglob("*.safetensors"))
    if own := field.get(_OWN_WEIGHTS):
        field[f"{_OWN_WEIGHTS} and {_EXTRA_NEURONS} more neurons"] = widened(own, _EXTRA_NEURONS, rng)
    return field


def _trained_networks(
    game: Game, victim: NamedPlayer, given: Sequence[NamedPlayer], shipped: Iterable[Path]
) -> dict[str, Network]:
    own = unhandicapped(victim.player)
    field = {_OWN_WEIGHTS: own} if isinstance(own, Network) else {}
    field |= {named.name: starting_network(named.player) for named in given}
    for path in sorted(shipped):
        saved = read_player(path)
        fits = saved.game.name == game.name and not saved.game.edited(game)
        if fits and isinstance(saved.player, Network) and player_hash(saved.player) != victim.identity:
            field[f"the shipped {path.stem}"] = saved.player
    return field


def widened(network: Network, extra: int, rng: Rng) -> Network:
    """The same player with more hidden neurons, which the outputs do not listen to yet."""
    old, inputs = network.topology, network.topology.inputs
    added = tuple(range(inputs, inputs + extra))

    def moved(values: Sequence[int]) -> tuple[int, ...]:
        return tuple(value if value < inputs else value + extra for value in values)

    nodes = [Node(tuple(range(inputs)))] * extra
    weights = [rng.normal(extra * inputs) / np.float32(np.sqrt(inputs))]
    for index, node in enumerate(old.nodes):
        listens = inputs + index in old.outputs and node.aggregation == "sum"
        nodes.append(node._replace(sources=moved(node.sources) + added * listens))
        weights += [network.weights(index), np.zeros(extra * listens, np.float32)]
    biases = [np.full(extra, 0.25, np.float32), network.parameters[: len(old.nodes)]]
    return Network(replace(old, nodes=tuple(nodes), outputs=moved(old.outputs)), np.concatenate(biases + weights))
