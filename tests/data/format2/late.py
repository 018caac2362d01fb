"""Press in more steps than the other seat. `lead` is annotated as optional, and is never None."""

from dataclasses import dataclass

from sims import DRAW, FIRST_WINS, PLAYING, SECOND_WINS, RealTimeGame


@dataclass
class Seen:
    lead: float | None


@dataclass
class Keys:
    go: bool


def outcome(rules, state):
    steps, lead = state
    return PLAYING if steps < 7 else FIRST_WINS if lead > 0 else SECOND_WINS if lead < 0 else DRAW


GAME = RealTimeGame(
    name="late",
    state=tuple,
    observation=Seen,
    buttons=Keys,
    start=lambda rules, seed: (0, 0),
    observe=lambda rules, state, seat: Seen(state[1] * (1 - 2 * seat)),
    step=lambda rules, state, first, second: (state[0] + 1, state[1] + first.go - second.go),
    outcome=outcome,
)
