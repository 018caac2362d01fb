"""How a real-time champion plays and loses. Only `defeat` looks at states; the rest needs observations and controls."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from evo.engine.batch import Batch
from evo.engine.duel import Duel
from evo.nets.evaluator import activations
from evo.nets.network import Network
from evo.players import Player
from evo.reporting.measures import Behaviour, Matchup
from evo.rng import Rng
from evo.viewer.decisions import NetworkDecisions, heads_of, legal_members
from sims.contract import SEAT_NAMES
from sims.controls import THRESHOLD, Controls, Kind
from sims.errors import UserError, raised_in
from sims.game import RealTimeGame

AXIS_MOVED = 0.25
# Stepping from Python is a thousand times slower than the arena, so each sample has a budget.
_STEPS_WATCHED = 15_000
_STEPS_WATCHED_IN_PROGRAM = 2_000  # Each of them steps all the program's arenas.
_STEPS_OF_DEFEATS = 8_000  # against each opponent
_MATCHES_WATCHED = 200
_DEFEATS_WATCHED = 40  # likewise


class WatchedMatch(NamedTuple):
    """One match from the champion's seat, with a row for each step."""

    seed: int
    seat: int
    observations: np.ndarray  # before any delay
    controls: np.ndarray


def measure_behaviour(
    game: RealTimeGame, champion: Player, opponents: Sequence[tuple[Player, Matchup]], seeds: np.ndarray,
    done: Callable[[float], None],
) -> Behaviour:  # fmt: skip
    """Return what a sample of matches shows. Each matchup has the champion's against that opponent, on `seeds`."""
    episodes, defeats = list[WatchedMatch](), {}
    steps = _STEPS_WATCHED if game.seeded else _STEPS_WATCHED_IN_PROGRAM
    for index, (opponent, matchup) in enumerate(opponents):
        done(index / len(opponents))
        batch = Batch(game, 1, (champion, opponent))
        for seat in (0, 1):
            episodes += _episodes(batch, seeds, seat, steps // len(opponents) // 2)
        if game.defeat:
            defeats[matchup.opponent] = _causes(game, champion, opponent, seeds, matchup.scores[-1] == 0)
    shares, importances = dict[str, float](), dict[str, float]()
    for seats in ((0, 1),) if game.has_even_seats else ((0,), (1,)):
        own, label = [e for e in episodes if e.seat in seats], f"{SEAT_NAMES[seats[0]]}: " * (len(seats) == 1)
        used = _control_shares(game.controls[seats[0]], np.concatenate([episode.controls for episode in own]))
        shares |= {label + name: share for name, share in used}
        if isinstance(champion, Network):
            importances |= {label + name: share for name, share in importance(game, champion, own)}
    return Behaviour(_places(game, episodes), shares, defeats, importances)


def importance(game: RealTimeGame, network: Network, episodes: Sequence[WatchedMatch]) -> Iterator[tuple[str, float]]:
    """Yield each observation's permutation importance: the share of likeliest decisions that shuffling it changes.

    Inputs are shuffled after the mirror, as the network sees them, so that an unused one changes nothing.
    """
    topology, seat = network.topology, episodes[0].seat
    rows, observations = list[np.ndarray](), list[np.ndarray]()
    for episode in episodes:
        decisions = NetworkDecisions(game, network, episode.seed, episode.seat, list(episode.observations))
        rows += decisions.inputs(len(episode.observations) - 1)
        observations += map(decisions.seen, range(0, len(episode.observations), topology.hold))
    # Every input costs a pass over the sample, so a large network gets a smaller one.
    stride = 1 + len(rows) * topology.inputs * topology.values // 50_000_000
    inputs, seen = np.array(rows[::stride]), np.array(observations[::stride])
    columns = defaultdict[str, list[int]](list)
    for at, each in enumerate(game.encoding.inputs):
        if each.source is not None and each.seat in (None, seat):
            columns[game.observations[seat].names[each.source]].append(at)
    for at in range(game.inputs, topology.inputs):
        columns["noise" if at < topology.inputs - topology.memory else "its memory"].append(at)

    def decide(cases: np.ndarray) -> np.ndarray:
        return _likeliest(game, seat, activations(network, cases)[:, topology.outputs], seen)

    usual, other_moments = decide(inputs), inputs[np.argsort(Rng(0, "importance").uniform(len(inputs)))]
    for name, own in columns.items():
        shuffled = inputs.copy()
        shuffled[:, own] = other_moments[:, own]
        yield name, float((np.abs(decide(shuffled) - usual) > AXIS_MOVED).any(axis=1).mean())


def _likeliest(game: RealTimeGame, seat: int, outputs: np.ndarray, observations: np.ndarray) -> np.ndarray:
    """Return the controls, before any mirror, that these outputs give without noise. Shape (cases, controls)."""
    controls = []
    for head in heads_of(game, seat):
        own = outputs[:, head.first : head.first + head.size]
        if head.kind is Kind.CHOICE:
            controls.append(np.where(legal_members(head, observations), own, -np.inf).argmax(axis=1))
        else:
            controls.append(own[:, 0] > THRESHOLD if head.kind is Kind.BUTTON else own[:, 0].clip(-1, 1))
    return np.column_stack(controls).astype(np.float32)


def _episodes(batch: Batch, seeds: np.ndarray, seat: int, steps_left: int) -> Iterator[WatchedMatch]:
    """Yield the matches of side 0 in this seat, until the steps are used up."""
    widths, outcome = (len(batch.game.observations[seat]), len(batch.game.controls[seat])), np.empty(1, np.int32)
    for seed in seeds[: _MATCHES_WATCHED // 2].tolist():
        batch.reset(seed, seat)
        seen, done, outcome[0] = list[np.ndarray](), list[np.ndarray](), 0
        while not outcome[0] and len(seen) < steps_left:
            seen.append(np.empty((1, widths[0]), np.float32))
            done.append(np.empty((1, widths[1]), np.float32))
            batch.observe(0, seen[-1])
            batch.decide(0, done[-1])
            batch.decide(1)
            batch.step(outcome)
        yield WatchedMatch(seed, seat, np.concatenate(seen), np.concatenate(done))
        if (steps_left := steps_left - len(seen)) <= 0:
            return


def _control_shares(controls: Controls, numbers: np.ndarray) -> Iterator[tuple[str, float]]:
    names = iter(controls.output_names)
    for control, column in zip(controls.fields, numbers.T, strict=True):
        if control.kind is Kind.AXIS:
            yield f"{next(names)} < -{AXIS_MOVED}", float((column < -AXIS_MOVED).mean())
            yield f"{control.name} > {AXIS_MOVED}", float((column > AXIS_MOVED).mean())
        else:
            used = [column == member for member in range(len(control.members))] or [column > THRESHOLD]
            yield from ((next(names), float(steps.mean())) for steps in used)


def _places(game: RealTimeGame, episodes: Sequence[WatchedMatch]) -> dict[str, np.ndarray]:
    names = [observation.names for observation in game.observations]
    placed = [episode for episode in episodes if set(game.position or ()) <= set(names[episode.seat])]
    return {
        name: np.concatenate([episode.observations[:, names[episode.seat].index(name)] for episode in placed])
        for name in (game.position or () if placed else ())
    }


def _causes(
    game: RealTimeGame, champion: Player, opponent: Player, seeds: np.ndarray, lost: np.ndarray
) -> dict[str, int]:
    """Return how often each cause explains a sample of the matches that `lost`, of shape (pairs, 2), marks."""
    assert game.defeat
    causes: Counter[str] = Counter()
    steps = 0
    for pair, seat in itertools.islice(np.argwhere(lost).tolist(), _DEFEATS_WATCHED):
        first, second = (opponent, champion) if seat else (champion, opponent)
        duel = Duel(game, first, second, int(seeds[pair]))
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
