"""What every format is given: the player, and the words that explain it."""

import inspect
import textwrap
from dataclasses import dataclass
from typing import Any

from evo.nets.network import Network
from evo.version import VERSION
from sims.board import BoardGame
from sims.encoding import Encoding, Input

MARK = "Exported by evoduel"  # in every file, so that a later export may replace it
_HARMLESS = " .,:;=@+-_/()[]'"


@dataclass(frozen=True)
class Plan:
    name: str  # the player, as typed
    stem: str  # the name of the file, without its suffix
    game: Any  # a RealTimeGame or a BoardGame
    network: Network
    delay: int = 0
    mistakes: float = 0.0

    @property
    def on_board(self) -> bool:
        return isinstance(self.game, BoardGame)

    @property
    def encoding(self) -> Encoding:
        if self.on_board:
            inputs, moves = tuple(Input("", at, 1.0, 1.0) for at in range(self.game.inputs)), self.game.moves
            return Encoding(inputs, (), self.game.notation, None, tuple(range(moves)), (1.0,) * moves)
        return self.game.encoding

    @property
    def takes_noise(self) -> bool:
        return bool(self.network.topology.inputs > self.game.inputs)

    @property
    def observations(self) -> list[str]:
        """Their names, for remarks. A board's are explained in the header."""
        return [""] * self.game.inputs if self.on_board else list(map(harmless, self.game.observation._fields))

    @property
    def answers(self) -> list[str]:
        """The names of the buttons, or of the moves."""
        return list(map(harmless, self.game.notation if self.on_board else self.game.buttons._fields))

    def header(self, usage: str) -> list[str]:
        """Return the lines that open the file. `usage` is the format's own example."""
        timing, fields = self._board_terms() if self.on_board else self._real_time_terms()
        topology = self.network.topology
        ending = f"The network has {len(topology.nodes):,} neurons and {topology.connections:,} connections."
        if rules := ", ".join(f"{harmless(name)}={value:g}" for name, value in self.game.rule_values.items()):
            ending += f" It was trained with these rules: {rules}."
        return [
            *_wrapped(f"{MARK} {VERSION}: {harmless(self.name)}, a player of {harmless(self.game.name)}."),
            "",
            *_wrapped(timing),
            "",
            *(line for name, text in fields.items() for line in _wrapped(text, f"  {name:9}")),
            "",
            *usage.splitlines(),
            "",
            *_wrapped(ending),
        ]

    def _real_time_terms(self) -> tuple[str, dict[str, str]]:
        game = self.game
        timing = (
            f"Call act once in every step of the game, {game.steps_per_second:g} times a second, and hold the buttons "
            "until the next call. It keeps no state."
        )
        if self.delay:
            timing += f" This player sees {self.delay} steps late: act must get the observation from that long ago."
        return timing, {
            "obs": f"{game.inputs} numbers, neither scaled nor mirrored: {', '.join(self.observations)}",
            "noise": "a new random number for each step, uniform in [0, 1), with 24 random bits or more",
            "buttons": f"{game.outputs} answers, true where pressed: {', '.join(self.answers)}",
        }

    def _board_terms(self) -> tuple[str, dict[str, str]]:
        explained = harmless(" ".join((inspect.getdoc(self.game.encode) or "").split()))
        return "Call act whenever it is this player's turn. It keeps no state.", {
            "obs": f"the {self.game.inputs} numbers of the game's encode, as the side to move sees them. {explained}",
            "legal": "the moves that may be played",
            "move": f"one of those. Moves are numbered from 0, in this order: {', '.join(self.answers)}",
        }


def harmless(text: str) -> str:
    """Return `text` without any character that could end or continue a comment or a docstring, in any language."""
    return "".join(letter if letter.isalnum() or letter in _HARMLESS else "_" for letter in text.replace("\\", "/"))


def _wrapped(text: str, label: str = "") -> list[str]:
    return textwrap.wrap(text, 112, initial_indent=label, subsequent_indent=" " * len(label), break_on_hyphens=False)
