"""How a real-time champion plays and loses, from matches stepped one at a time."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from evo.engine.realtime.duel import Duel
from evo.nets.evaluator import activations
from evo.nets.network import Network
from evo.players import Player
from evo.reporting.measures import Behaviour, Matchup
from evo.rng import Rng
from sims.errors import UserError, raised_in
from sims.game import PLAYING, RealTimeGame

# Stepping from Python is a thousand times slower than the arena, so each sample has a budget.
_STEPS_WATCHED = 15_000
_STEPS_OF_DEFEATS = 8_000  # against each opponent
_MATCHES_WATCHED = 200
_DEFEATS_WATCHED = 40  # likewise


def measure_behaviour(
    game: RealTimeGame, champion: Player, opponents: Sequence[tuple[Player, Matchup]], seeds: np.ndarray,
    done: Callable[[float], None],
) -> Behaviour:  # fmt: skip
    """Each record has the champion's matches against that opponent, on `seeds`."""
    seen, pressed, defeats = [], [], {}
    for index, (opponent, record) in enumerate(opponents):
        done(index / len(opponents))
        matches = _duels(game, champion, opponent, seeds, np.ones(record.scores[-1].shape, bool))
        for observation, buttons in itertools.islice(_decisions(matches), _STEPS_WATCHED // len(opponents)):
            seen.append(observation)
            pressed.append(buttons)
        if game.defeat:
            defeats[record.opponent] = _causes(game, _duels(game, champion, opponent, seeds, record.scores[-1] == 0))
    observations, names = np.array(seen, np.float32), game.observation._fields
    return Behaviour(
        places={name: observations[:, names.index(name)] for name in game.position or ()},
        buttons=dict(zip(game.buttons._fields, np.mean(pressed, axis=0).tolist(), strict=True)),
        defeats=defeats,
        importance=importance(game, champion, observations) if isinstance(champion, Network) else {},
    )


def importance(game: RealTimeGame, network: Network, observations: np.ndarray) -> dict[str, float]:
    """For each input, the share of decisions that change when it is given its value from another moment.

    Inputs are shuffled after the mirror, as the network sees them, so that an unused one changes nothing.
    """
    rng, names = Rng(0, "reliance"), list(game.observation._fields)
    inputs = game.encoding.encode(observations)
    if network.topology.inputs > game.inputs:
        inputs, names = np.column_stack([inputs, rng.uniform(len(inputs))]), [*names, "noise"]
    # Every input costs a pass over the sample, so a large network gets a smaller one.
    inputs = inputs[:: 1 + inputs.size * network.topology.values // 50_000_000]

    def decide(cases: np.ndarray) -> np.ndarray:
        return activations(network, cases)[:, network.topology.outputs] > 0.5

    decisions, other_moments, shares = decide(inputs), np.argsort(rng.uniform(len(inputs))), {}
    for column, name in enumerate(names):
        shuffled = inputs.copy()
        shuffled[:, column] = inputs[other_moments, column]
        shares[name] = float((decide(shuffled) != decisions).any(axis=1).mean())
    return shares


def _duels(
    game: RealTimeGame, champion: Player, opponent: Player, seeds: np.ndarray, wanted: np.ndarray
) -> Iterator[tuple[Duel, int]]:
    """The matches where `wanted`, of shape (pairs, 2), holds, each with the champion's seat."""
    for pair, seat in np.argwhere(wanted)[:_MATCHES_WATCHED].tolist():
        first, second = (opponent, champion) if seat else (champion, opponent)
        yield Duel(game, first, second, int(seeds[pair])), seat


def _decisions(duels: Iterator[tuple[Duel, int]]) -> Iterator[tuple[Any, Any]]:
    for duel, seat in duels:
        while duel.outcome == PLAYING:
            moment = duel.step()
            yield moment.seen[seat], moment.buttons[seat]


def _causes(game: RealTimeGame, defeats: Iterator[tuple[Duel, int]]) -> dict[str, int]:
    assert game.defeat
    causes: Counter[str] = Counter()
    steps = 0
    for duel, seat in itertools.islice(defeats, _DEFEATS_WATCHED):
        states = [*(moment.state for moment in duel.trace()), duel.state]
        try:
            causes[str(game.defeat(game.rules, states, seat))] += 1
        except Exception as error:
            if not game.files:
                raise
            raise UserError(f"The game's `defeat` failed. {raised_in(error, game.files[0])}") from error
        if (steps := steps + duel.steps) >= _STEPS_OF_DEFEATS:
            break
    return dict(causes.most_common())
