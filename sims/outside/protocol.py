"""The messages of Godot RL Agents' `Sync` node, version 0.7: four bytes of length, little-endian, and then JSON."""

import contextlib
import functools
import itertools
import json
import math
import operator
import re
import struct
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias

import numpy as np
from pydantic import BaseModel, Field, ValidationError
from pydantic_core import from_json

from sims.controls import MAX_MEMBERS
from sims.outside.game import (
    MASK,
    NO_PIXELS,
    check_controls,
    check_observations,
    choice,
    numbers,
    record,
    refuse_pixels,
)

Json: TypeAlias = Any  # as the program sent it, and not yet checked
Message: TypeAlias = dict[str, Json]

MAX_MESSAGE_BYTES = 32 * 2**20
MAX_AGENTS = 8192
HANDSHAKE = b'{"type":"handshake","major_version":"0","minor_version":"7"}'
ENV_INFO, RESET, CLOSE = (b'{"type":"%s"}' % kind for kind in (b"env_info", b"reset", b"close"))

_AXIS_STEPS = 10_000  # from 0 to 1
_CHOICE, _AXIS = "\1", "\2"  # marks, which JSON would escape in a key
_LARGEST = float(np.finfo(np.float32).max)
_NOT_FINITE = re.compile(rb"[\[,:]\s*[-+]?(1\.#)?(nan|inf|ind)", re.IGNORECASE)  # as C libraries print them
_HEX = re.compile(r"[0-9a-f]{64,}")  # as the plugin's camera sends its pixels


class BadMessage(Exception):
    """The text goes on from 'The program'."""


def framed(message: bytes) -> bytes:
    return len(message).to_bytes(4, "little") + message


def take_message(received: bytearray) -> bytes | None:
    """Remove the first message from these bytes and return it, or return None if it is not all there yet."""
    if len(received) < 4:
        return None
    if (length := int.from_bytes(received[:4], "little")) > MAX_MESSAGE_BYTES:
        raise BadMessage(
            f"announced a message of {length:,} bytes, and the limit is {MAX_MESSAGE_BYTES >> 20} MiB. "
            "A message must begin with its length, in 4 bytes, little-endian"
        )
    if len(received) < 4 + length:
        return None
    message = bytes(received[4 : 4 + length])
    del received[: 4 + length]
    return message


def parsed(message: bytes, kind: str) -> Message:
    """Return a message, which must be of this type."""
    try:
        tree = from_json(message)
    except ValueError as error:
        if found := _NOT_FINITE.search(message):
            near = message[max(0, found.start() - 40) : found.end() + 20]
            raise BadMessage(f"sent a number that is not finite (NaN or infinity), in {_shown(near)}") from None
        raise BadMessage(f"sent a malformed message, which is not JSON ({error}): {_shown(message)}") from None
    if not isinstance(tree, dict) or tree.get("type") != kind:
        raise BadMessage(f"sent {_shown(message)} where a message of the type '{kind}' was due")
    return tree


def _shown(message: bytes) -> str:
    return repr(message[:100].decode(errors="replace")) + "..." * (len(message) > 100)


Size = Annotated[int, Field(ge=1, le=2**31)]


class _Seen(BaseModel):
    space: Literal["box", "discrete"]
    size: Size | Annotated[list[Size], Field(min_length=1, max_length=8)]
    names: list[str] | None = None  # one for each number of a box

    @property
    def shape(self) -> list[int]:
        return self.size if isinstance(self.size, list) else [self.size]

    @property
    def count(self) -> int:
        return math.prod(self.shape) if self.space == "box" else 1


class _Action(BaseModel):
    action_type: Literal["discrete", "continuous"]
    size: Size

    @property
    def count(self) -> int:
        return self.size if self.action_type == "continuous" else 1


class _EnvInfo(BaseModel):
    n_agents: int
    observation_space: list[dict[str, _Seen]]
    action_space: list[dict[str, _Action]]
    agent_policy_names: list[str] | None = None
    steps_per_second: Annotated[float, Field(gt=0, le=10_000)] | None = None


class AgentSpaces(NamedTuple):
    """What one agent of each match sees and does."""

    seen: dict[str, _Seen]
    actions: dict[str, _Action]
    policy: str
    rate: float | None = None  # steps in a second
    adds_mask: bool = False  # whether it sends a mask that its observation space leaves out, which then comes last

    @property
    def choices(self) -> list[tuple[int, int]]:
        """The position among the controls, and the size, of each discrete action."""
        starts = itertools.accumulate((part.count for part in self.actions.values()), initial=0)
        parts = zip(starts, self.actions.values(), strict=False)
        return [(at, part.size) for at, part in parts if part.action_type == "discrete"]

    @property
    def flags(self) -> int:
        return sum(size for _, size in self.choices)

    @property
    def mask_at(self) -> int | None:
        """Where its mask begins among the observations."""
        if not (self.flags and (self.adds_mask or MASK in self.seen)):
            return None
        return sum(self.seen[key].count for key in itertools.takewhile(MASK.__ne__, self.seen))

    @property
    def observations(self) -> int:
        return sum(part.count for part in self.seen.values()) + self.flags * self.adds_mask

    @property
    def controls(self) -> int:
        return sum(part.count for part in self.actions.values())

    def observation_type(self) -> type[NamedTuple]:
        fields = []
        for key, part in self.seen.items():
            box = record("Numbers", [(name, float) for name in part.names]) if part.names else numbers(part.count)
            fields.append((key, box if part.space == "box" else choice(key, part.shape[0])))
        return record("Observation", fields + [(MASK, numbers(self.flags))] * self.adds_mask)

    def sending(self, answer: Message) -> "AgentSpaces":
        """Return the seat of a program that answers a reset so."""
        return self._replace(adds_mask=bool(self.flags) and MASK not in self.seen and any(_masks(answer)))

    def buttons_type(self) -> type[NamedTuple]:
        fields = []
        for key, part in self.actions.items():
            kind = float if part.action_type == "continuous" else choice(key, part.size)
            fields += [(f"{key}_{at}" if part.count > 1 else key, kind) for at in range(part.count)]
        return record("Action", fields)


def read_env_info(tree: Message) -> tuple[int, tuple[AgentSpaces, AgentSpaces]]:
    """Return the number of agents, and the two seats."""
    # Older versions of the plugin send one space for all agents.
    shared = {key: [tree[key]] for key in ("observation_space", "action_space") if isinstance(tree.get(key), dict)}
    try:
        info = _EnvInfo.model_validate(tree | shared)
    except ValidationError as error:
        first = error.errors()[0]
        raise BadMessage(
            f"sent a malformed env_info: {'.'.join(map(str, first['loc'][:4])):.100}: {first['msg']}"
        ) from None
    agents = info.n_agents
    if agents % 2 or not 2 <= agents <= MAX_AGENTS:
        raise BadMessage(
            f"has {agents:,} agent{'s' * (agents != 1)}. evoduel plays two-player games, with agents 0 and 1 in one "
            f"match, 2 and 3 in the next, and so on: it needs an even number of agents, from 2 to {MAX_AGENTS:,}"
        )
    lists: list[Sequence[Json]] = [info.observation_space, info.action_space, info.agent_policy_names or [""]]
    if any(len(each) not in (1, agents) for each in lists):
        raise BadMessage(f"sent a malformed env_info: it needs spaces and a policy name for each of {agents} agents")
    if len(policies := sorted(set(info.agent_policy_names or ()))) > 2:
        raise BadMessage(
            f"has the {len(policies)} policies {', '.join(policies):.100}, so it does not look like a duel. "
            "Put two agents into each arena, and let the game's own code play any others"
        )
    seats = [
        AgentSpaces(*(each[agent % len(each)] for each in lists))._replace(rate=info.steps_per_second)
        for agent in range(agents)
    ]
    for agent, seat in enumerate(seats):
        if seat[:2] != seats[agent % 2][:2]:
            raise BadMessage(f"gives agents {agent % 2} and {agent} different spaces, though they have the same seat")
    for seat in seats[:2]:
        for key, part in seat.seen.items():
            if "2d" in key and len(part.shape) > 1:  # The plugin's mark for a camera.
                raise refuse_pixels(key, part.shape)
            if part.names and len(part.names) != part.count:
                raise BadMessage(f"gives {len(part.names)} names for the {part.count} numbers of {key!r:.60}")
            if key == MASK and seat.flags and part.count != seat.flags:
                raise BadMessage(
                    f"has {part.count} flags in its {MASK}, and its discrete actions have {seat.flags} values"
                )
        check_observations(seat.observations)
        check_controls(seat.controls)
    return agents, (seats[0], seats[1])


class MessageCodec:
    """Writes the actions and reads the answers of one program. Every array has a row for each agent."""

    def __init__(self, agents: int, seats: tuple[AgentSpaces, AgentSpaces]):
        self._seats = seats
        self.agents, width = agents, max(seat.controls for seat in seats)
        arena = ",".join("{" + ",".join(itertools.starmap(_action_form, seat.actions.items())) + "}" for seat in seats)
        form = '{"type":"action","action":[' + ",".join([arena] * (agents // 2)) + "]}"
        self._pieces = re.split(f"([{_CHOICE}{_AXIS}])", form)  # Every second one is a control.
        self._sent = np.flatnonzero(np.resize([np.arange(width) < seat.controls for seat in seats], (agents, width)))
        is_axis = np.array([piece == _AXIS for piece in self._pieces[1::2]])
        self._scales = np.where(is_axis, _AXIS_STEPS, 1.0)
        self._offsets = np.where(is_axis, MAX_MEMBERS + _AXIS_STEPS, 0) + 0.5
        first, second = (list(seat.seen.items()) for seat in seats)
        alike = [(range(agents), first)] if first == second else []
        self._observers = alike or [(range(0, agents, 2), first), (range(1, agents, 2), second)]

    def action(self, controls: np.ndarray) -> bytes:
        places = (controls.take(self._sent) * self._scales + self._offsets).astype(np.intp)
        self._pieces[1::2] = _control_texts().take(places, mode="clip").tolist()
        return "".join(self._pieces).encode()

    def read_observations(self, tree: Message, out: np.ndarray) -> None:
        given = self._for_each_agent(tree, "obs")
        for agents, parts in self._observers:
            rows, first = slice(agents.start, None, agents.step), 0
            for key, part in parts:
                try:
                    values = [agent[key] for agent in given[rows]]
                except (KeyError, TypeError):
                    raise BadMessage(f"sent a malformed message: an agent's 'obs' lacks the key {key!r:.60}") from None
                table = _table(values, count := part.count, f"the observation {key!r:.60}", agents)
                if part.space == "discrete" and (wrong := table[~np.isin(table, range(part.shape[0]))]).size:
                    raise BadMessage(f"sent {wrong[0]:g} for {key!r:.60}, which must be from 0 to {part.shape[0] - 1}")
                out[rows, first : first + count] = table
                first += count
        if self._seats[0].adds_mask or self._seats[1].adds_mask:
            self._read_masks(tree, out)
        elif self._seats[0].flags and self._seats[0].mask_at is None and any(_masks(tree, 2)):
            raise BadMessage(f"sent an {MASK} with a step, and none with its reset. It must send one with both")

    def _read_masks(self, tree: Message, out: np.ndarray) -> None:
        """An agent that sends none may do anything."""
        masks = _masks(tree)
        for number, seat in enumerate(self._seats):
            if seat.adds_mask:
                own = [
                    [
                        mask.get(key, [True] * part.size)
                        for key, part in seat.actions.items()
                        if part.action_type == "discrete"
                    ]
                    if isinstance(mask, Mapping)
                    else mask or [True] * seat.flags
                    for mask in masks[number::2]
                ]
                table = _table(own, seat.flags, f"the {MASK}", range(number, self.agents, 2))
                out[number::2, seat.mask_at : seat.observations] = table

    def read_step(self, tree: Message, rewards: np.ndarray, done: np.ndarray) -> list[Json]:
        """Return each agent's info."""
        for key, out in (("reward", rewards), ("done", done)):
            out[:, None] = _table(self._for_each_agent(tree, key), 1, f"'{key}'", range(self.agents))
        infos = tree.get("info")
        return infos if isinstance(infos, list) and len(infos) == self.agents else [{}] * self.agents

    def _for_each_agent(self, tree: Message, key: str) -> list[Json]:
        if not isinstance(given := tree.get(key), list) or len(given) != self.agents:
            found = f"{len(given)} entries" if isinstance(given, list) else f"{given!r:.60}" if key in tree else "none"
            raise BadMessage(
                f"sent a malformed message: '{key}' needs an entry for each of {self.agents} agents, and has {found}"
            )
        return given


def _masks(answer: Message, most: int = MAX_AGENTS) -> list[Json]:
    """Return each agent's mask or None, from its observation or else its info."""
    lists = (given[:most] for key in ("obs", "info") if isinstance(given := answer.get(key), list))
    return [
        next((holder[MASK] for holder in holders if isinstance(holder, Mapping) and MASK in holder), None)
        for holders in itertools.zip_longest(*lists)
    ]


def _action_form(key: str, part: _Action) -> str:
    return json.dumps(key) + ":" + (_CHOICE if part.action_type == "discrete" else f"[{','.join(_AXIS * part.size)}]")


@functools.cache
def _control_texts() -> np.ndarray:
    """Return every choice's position and then every value of an axis. Looking up is five times as quick as writing."""
    axis = (step / _AXIS_STEPS for step in range(-_AXIS_STEPS, _AXIS_STEPS + 1))
    return np.array([*map(str, range(MAX_MEMBERS)), *map(str, axis)], object)


def _table(values: list[Json], count: int, what: str, agents: range) -> np.ndarray:
    """Return `count` finite numbers from each agent's value, as float64. Flat lists and bare numbers are quick."""
    with contextlib.suppress(TypeError, OverflowError, struct.error):
        nested = type(values[0]) is list
        if set(map(len, values)) == {count} if nested else count == 1:
            flat: list[Json] = functools.reduce(operator.iadd, values, []) if nested else values
            table = np.frombuffer(struct.pack(f"{len(flat)}d", *flat))
            if np.abs(table).max() <= _LARGEST:
                return table.reshape(-1, count)
    rows = [_leaves(value) for value in values]
    for agent, row in zip(agents, rows, strict=True):
        for number in row:
            if not (isinstance(number, int | float) and abs(number) <= _LARGEST):
                if isinstance(number, str) and _HEX.fullmatch(number):
                    raise BadMessage(f"sent an image in {what}. {NO_PIXELS}")
                shown = "null" if number is None else "NaN" if number != number else f"{number!r:.60}"
                raise BadMessage(f"sent {shown} in {what} of agent {agent}, which is not a finite number")
        if len(row) != count:
            raise BadMessage(f"sent {len(row)} numbers in {what} of agent {agent}, and it must have {count}")
    return np.array(rows, float)


def _leaves(value: Json) -> list[Json]:
    return [leaf for item in value for leaf in _leaves(item)] if isinstance(value, list) else [value]
