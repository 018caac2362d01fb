"""Random matches in CPython that are the same each time, for comparing two plays of a game."""

import itertools
import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sims.controls import Kind
from sims.errors import UserError
from sims.game import Game
from sims.python_match import MAX_PYTHON_STEPS, PythonMatch
from sims.user_code import Hung


class StepSummary(NamedTuple):
    """All that players and scores get from one step."""

    step: int
    numbers: tuple[tuple[float, ...], ...]
    ending: tuple[float, ...]  # the outcome, who is to move, and a finished match's points


def random_steps(game: Game, first_seed: int = 10_000, longest: int = MAX_PYTHON_STEPS) -> Iterator[StepSummary]:
    """Yield the steps of one match after another, until the game raises an error. Iterate inside `guard()`.

    Controls are held for a few steps, as a player who twitches gets nowhere.
    """
    match, draws = PythonMatch(game), random.Random(first_seed)
    try:
        for seed in itertools.count(first_seed):
            match.begin(seed)
            while True:
                final = points(match) if match.outcome else ()
                yield StepSummary(match.steps, match.numbers, (match.outcome, match.mover, *final))
                if match.outcome or match.steps == longest:
                    break
                if match.steps == 0 or game.has_mask or draws.random() < 0.2:
                    controls = [random_controls(game, seat, match.numbers[seat], draws) for seat in (0, 1)]
                match.step(*controls)
    except UserError as error:
        if isinstance(error.__cause__, Hung):
            raise


def points(match: PythonMatch) -> tuple[float, ...]:
    """Return the margin, and the reward of each seat."""
    return match.points("margin"), match.points("reward", 0), match.points("reward", 1)


def random_controls(game: Game, seat: int, seen: Sequence[float], draws: random.Random) -> list[float]:
    """Return a seat's controls as numbers, drawn from those that its observation allows."""
    controls = [0.0] * len(game.controls[seat])
    for head in game.encoding.heads:
        if head.seat in (None, seat) and head.kind is Kind.CHOICE:
            legal = [member for member in range(head.size) if head.legal is None or seen[head.legal + member]]
            controls[head.control] = float(draws.choice(legal or [0]))
        elif head.seat in (None, seat):
            controls[head.control] = draws.uniform(-1, 1) if head.kind is Kind.AXIS else float(draws.random() < 0.5)
    return game.allowed(controls, seen, seat)
