"""What every format is given: the player, and the words that explain it."""

import functools
import inspect
import textwrap
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from evo.exporting.expressions import Setting
from evo.loading.difficulty import Handicaps
from evo.nets.network import Network
from evo.version import VERSION
from sims.board import BoardGame
from sims.controls import Controls, Kind
from sims.game import Game, RealTimeGame
from sims.observations import Observation
from sims.outside.game import OutsideGame
from sims.outside.program_game import ProgramGame

_HARMLESS = " .,:;=@+-_/()[]'"


@dataclass(frozen=True)
class ExportPlan:
    name: str  # the player, as typed
    stem: str  # the name of the file, without its suffix
    game: Game
    network: Network
    delay: int = 0
    hold: int = 1
    mistakes: float = 0.0
    temperature: float = 1.0
    lapses: float = 0.0
    level: int = 0  # among `levels`, from 1: the one that has the handicaps above
    levels: tuple[Handicaps, ...] = ()

    @property
    def has_lapses(self) -> bool:
        return bool(self.lapses) or any(each.lapses for each in self.levels)

    @property
    def cells(self) -> int:
        """How many numbers one decision hands to the next.

        They are the network's memory, the steps left of a lapse, and how far the agent's level is above `level`.
        """
        return self.network.topology.memory + self.has_lapses + bool(self.levels)

    @property
    def on_board(self) -> bool:
        """Whether `act` takes the legal moves beside `obs`, and answers with one move. Inside, they follow `obs`."""
        return isinstance(self.game, BoardGame)

    @functools.cached_property
    def seats(self) -> list[tuple[Observation, Controls]]:
        """What a seat gives as `obs`, and what it does. It has two entries if the seats differ."""
        seen = [self.game.seen] if isinstance(self.game, BoardGame) else self.game.observations
        return list(zip(seen, self.game.controls, strict=False))[: 1 + self.game.seats_differ]

    @property
    def observations(self) -> int:
        """The length of the longest `obs`."""
        return max(len(seen) for seen, _ in self.seats)

    @property
    def moves(self) -> int:
        """How many flags follow `obs` on a board."""
        return self.game.outputs * self.on_board

    @property
    def controls(self) -> int:
        """The length of the longest answer."""
        return max(len(controls) for _, controls in self.seats)

    @property
    def only_buttons(self) -> bool:
        return all(controls.only_buttons for _, controls in self.seats)

    @functools.cached_property
    def settings(self) -> dict[str, Setting]:
        step = self._step
        settings = [
            Setting("OBSERVATIONS", self.observations),
            Setting("MOVES", self.moves) if self.on_board else Setting("BUTTONS", self.controls),
            Setting("DELAY", self.delay, f"it sees this many {step}s late; only Agent applies it"),
            Setting("HOLD", self.hold, f"it decides once in this many {step}s; only Agent applies it"),
        ]
        if self.levels:  # The rest are in tables, by level.
            return {setting.name: setting for setting in settings}
        settings += [Setting("MISTAKES", float(self.mistakes), "the share of decisions that are random")]
        if self.lapses:
            remark = "the share of decisions after which Agent lets go of the controls for a second"
            settings += [Setting("LAPSES", float(self.lapses), remark)]
        if self.network.topology.temperatures:
            remark = "0 takes the likeliest action, and 1 draws as the saved player does"
            settings += [Setting("TEMPERATURE", float(self.temperature), remark)]
        return {setting.name: setting for setting in settings}

    def header(self, usage: str, terms: dict[str, str] | None = None) -> list[str]:
        """Return the lines that open the file: its `terms`, which are those of `act` unless given, and its `usage`."""
        topology, terms = self.network.topology, terms or self.terms
        ending = f"The network has {len(topology.nodes):,} neurons and {topology.connections:,} connections."
        if rules := ", ".join(f"{name}={value:g}" for name, value in self.game.rule_values.items()):
            ending += f" It was trained with these rules: {rules}."
        return [
            *_wrapped(f"Exported by evoduel {VERSION}: {self.name}, a player of {self.game.name}."),
            "",
            *_wrapped(self._timing()),
            "",
            *(line for name, text in terms.items() for line in _wrapped(text, f"  {name:9}")),
            "",
            *usage.splitlines(),
            "",
            *_wrapped(ending),
        ]

    @property
    def terms(self) -> dict[str, str]:
        """What `act` takes and gives, by name."""
        game, seen = self.game, self._by_seat(_describe_observation(seen) for seen, _ in self.seats)
        noise = f"a new random number for each {self._step}, uniform in [0, 1), with 24 random bits or more"
        if isinstance(game, BoardGame):
            if game.encode:
                explained = " ".join((inspect.getdoc(game.encode) or "").split())
                seen = f"the {game.inputs} numbers of the game's encode, as the side to move sees them. {explained}"
            return {
                "obs": seen,
                "legal": "the moves that may be played",
                "noise": f"{noise}. If it is left out, one is drawn",
                "move": f"one of those. Moves are numbered from 0, in this order: {', '.join(game.notation)}",
            }
        return {
            "obs": seen,
            "noise": noise,
            **({"seat": "0 for the first player, and 1 for the second"} if game.seats_differ else {}),
            "buttons": self._by_seat(_describe_controls(controls) for _, controls in self.seats)
            + (f". {game.remark}" if isinstance(game, OutsideGame) and game.remark else ""),
        }

    @property
    def _step(self) -> str:
        return "turn" if self.game.takes_turns else "step"

    def _by_seat(self, texts: Iterable[str]) -> str:
        return " ".join(f"In seat {seat}, {text}." if self.seats[1:] else text for seat, text in enumerate(texts))

    def _timing(self) -> str:
        memory = self.network.topology.memory
        traits = [f"sees {self.delay} {self._step}s late"] * bool(self.delay)
        traits += [f"decides once in {self.hold} {self._step}s"] * (self.hold > 1)
        traits += [f"carries a memory of {memory} numbers from one decision to the next"] * bool(memory)
        traits += ["lets go of the controls now and then"] * bool(self.lapses)
        when = "Ask it once in each of this player's turns, and in no other."
        if isinstance(self.game, RealTimeGame) and not self.game.takes_turns:
            known = self.game.stated_rate if isinstance(self.game, OutsideGame) else self.game.steps_per_second
            rate = f"{known:g} times a second" if known else "as often as a step came in training"
            if isinstance(self.game, ProgramGame) and not known:
                rate += (
                    " (with Godot RL Agents, on every action_repeat-th physics frame, which is every 8th by default)"
                )
            when = f"Ask it once in every step of the game, {rate}, and keep its answer until the next step."
        return when + f" This player {', and '.join(traits)}." * bool(traits)


def harmless(text: str) -> str:
    """Return `text` without any character that could end or continue a comment or a docstring, in any language."""
    text = text.replace("\\", "/")
    return "".join(each if unicodedata.category(each)[0] in "LMN" or each in _HARMLESS else "_" for each in text)


def _numbered(names: Iterable[str]) -> str:
    return f" ({', '.join(f'{position} {name}' for position, name in enumerate(names))})"


def _describe_observation(seen: Observation) -> str:
    names, first_with = [], dict[tuple[str, ...], str]()
    for field in seen.fields:
        members = tuple(member.name for member in field.members)
        first = first_with.setdefault(members, field.name)
        names.append(field.name + (_numbered(members) if first == field.name else f" (as {first})") * bool(members))
    text = f"{len(seen)} numbers, neither scaled nor mirrored: {', '.join(names)}"
    if any(field.is_presence for field in seen.fields):
        text += (
            ". Where a value is None, or a list has no item for a place, all its numbers are 0, its present too. "
            "Of a longer list, give the first items"
        )
    return text


def _describe_controls(controls: Controls) -> str:
    if controls.only_buttons:
        return f"{len(controls)} answers, true where pressed: {', '.join(controls.names)}"
    notes = {Kind.BUTTON: " (a button)", Kind.AXIS: " (from -1 to 1)"}
    names = (each.name + notes.get(each.kind, _numbered(m.name for m in each.members)) for each in controls.fields)
    return f"a list of {len(controls)}: {', '.join(names)}"


def _wrapped(text: str, label: str = "") -> list[str]:
    indent = " " * len(label)
    return textwrap.wrap(harmless(text), 112, initial_indent=label, subsequent_indent=indent, break_on_hyphens=False)
