"""A bot as one plain function from a match to its controls, which runs both in CPython and as machine code.

It gives what `controllers/bots.py` and `BoardBot` give. Whatever they would refuse it raises for, and they say why.
"""

import operator
import random
from collections.abc import Callable, Sequence

from evo.compiler.read import generated
from evo.players.bots import Bot
from sims import draws
from sims.board import RESIGN, BoardGame
from sims.board_contract import Position
from sims.contract import Seen, State
from sims.controls import Controls, Kind
from sims.game import Game

Decider = Callable[[State, Seen, int, int, int, list[float]], Sequence[float]]  # with the seed, step, seat and memory


def bot_seed(seed: int, seat: int) -> int:
    return 2 * (seed % 2**32) + seat


def can_compile(bot: Bot, game: Game) -> bool:
    """A bot whose file has imported the game's file has Enums of its own, and needs them translated."""
    seen = [game.seen] if isinstance(game, BoardGame) else game.observations
    members = [each.members for controls in game.controls for each in controls.fields if each.members]
    names = {type(each[0]).__name__: type(each[0]) for each in members}
    has_twins = any(each.with_enums(bot.enums) != each for each in seen)
    has_twins |= any(names.get(kind.__name__, kind) is not kind for kind in bot.enums)
    allowed = {"noise", "memory", "seat"}
    if isinstance(game, BoardGame):
        allowed |= {"legal"} if game.hidden else {"legal", "state"}
    return not has_twins and allowed.issuperset(bot.extras)


def decider_of(bot: Bot, game: Game) -> Decider:
    values = {"noise": "float(noise(seed, step, seat))", "memory": "memory", "seat": "seat"}
    values |= {"legal": "tuple(game.given(move) for move in legal)", "state": "game.copy_of(state)"}
    call = generated(
        "def call(obs, state, legal, seed, step, seat, memory):\n"
        f"    return bot(obs{''.join(f', {name}={values[name]}' for name in bot.extras)})",
        {"bot": bot.function, "noise": draws.noise, "game": game},
    )
    if isinstance(game, BoardGame):
        return _on_a_board(call, game)
    first, second = map(_numbers_of, game.controls)

    def decide(state: State, seen: Seen, seed: int, step: int, seat: int, memory: list[float]) -> Sequence[float]:
        answer = call(seen, None, None, seed, step, seat, memory)
        return second(answer) if seat else first(answer)

    return decide


def _numbers_of(controls: Controls) -> Callable[[object], Sequence[float]]:
    """Return `controls.numbers`, written out."""
    forms = {Kind.BUTTON: "float(number({0}) != 0)", Kind.AXIS: "min(1.0, max(-1.0, number({0})))"}
    names = [f"value_{at}" for at in range(len(controls))]
    terms = [
        forms.get(each.kind, f"position({{0}}, members[{at}])").format(names[at])
        for at, each in enumerate(controls.fields)
    ]
    parts = ["answer"] if controls.is_bare_enum else [f"answer.{name}" for name in controls.names]
    return generated(
        "def numbers(answer):\n"
        f"    {', '.join(names)}, = answer if isinstance(answer, (tuple, list)) else ({', '.join(parts)},)\n"
        f"    return [{', '.join(terms)}]",
        {"number": _number, "position": _position, "members": tuple(each.members for each in controls.fields)},
    )


def _number(value: float) -> float:
    if isinstance(value, str) or float(value) != float(value):
        raise NotImplementedError("answers with something that is no number")
    return float(value)


def _position(value: float, members: tuple[object, ...]) -> float:
    if isinstance(value, type(members[0])):
        return float(members.index(value))
    if hasattr(value, "_value_") or _number(value) not in range(len(members)):
        raise NotImplementedError("answers with something that is not one of the choices")
    return float(value)


def _on_a_board(call: Callable[..., object], game: BoardGame) -> Decider:
    members, moves, flags_from = game.members, game.moves, len(game.seen)

    def decide(position: Position, seen: Seen, seed: int, step: int, seat: int, memory: list[float]) -> Sequence[float]:
        legal = [move for move in range(moves) if seen[flags_from + move]]
        obs = game.observation_of(position.state, seat)
        random.seed(seed % 2**32 << 16 | position.ply)
        answer = call(obs, position.state, legal, seed, position.ply, seat, memory)
        if members and type(answer) is type(members[0]):
            move = members.index(answer)
        elif isinstance(answer, (tuple, list)) and len(answer) == moves:
            ratings = [_number(rating) for rating in answer]
            move = max(legal, key=lambda each: ratings[each])
        elif isinstance(answer, int) and not isinstance(answer, bool):
            move = operator.index(answer)
        else:
            raise NotImplementedError("answers with something that is no move")
        if move != RESIGN and move not in legal:
            raise NotImplementedError("answers with a move that is not legal")
        return [float(move)]

    return decide
