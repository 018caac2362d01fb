"""How a network meets a real-time game: which inputs it is fed, and which control each of its outputs decides."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from sims.controls import Controls, Kind
from sims.errors import UserError, check_names
from sims.observations import MAX_OBSERVATIONS, Observation


@dataclass(frozen=True)
class Mirror:
    """A left-right symmetry. Networks always see the world from the side where `when_negative` is not negative."""

    when_negative: str  # an observation
    negate: tuple[str, ...]  # the observations that change sign
    swap: tuple[tuple[str, str], ...] = ()  # the buttons, or the members of a choice, that trade places
    flip: tuple[str, ...] = ()  # the axes that change sign

    def __post_init__(self) -> None:
        texts = isinstance(self.negate, str) or isinstance(self.flip, str)
        if texts or any(isinstance(pair, str) or len(pair) != 2 for pair in self.swap):
            raise UserError('A Mirror takes tuples, with their commas: negate=("x",), swap=(("left", "right"),).')


class Input(NamedTuple):
    """One input of a network: observation number `source` times a scale."""

    name: str
    source: int | None  # None stands for the number 1
    scale: float
    mirrored_scale: float
    member: int | None = None  # for an Enum, which is one-hot: the input is 1 if the number is this, and else 0
    seat: int | None = None  # where the seats differ: the input is 0 for the other seat


class Head(NamedTuple):
    """The outputs that decide one control: one for a button or an axis, and one for each member of a choice."""

    control: int  # its position among the seat's controls
    kind: Kind
    first: int  # among the outputs
    size: int
    seat: int | None = None  # where the seats differ
    legal: int | None = None  # the first of `size` observations, which are 0 for a member or a button that is forbidden


@dataclass(frozen=True)
class Encoding:
    """Where the seats differ, one network plays both, with inputs and outputs of its own for each."""

    inputs: tuple[Input, ...]
    heads: tuple[Head, ...]
    output_names: tuple[str, ...]
    mirror_on: int | None  # the world is mirrored when this observation is negative
    mirrored_outputs: tuple[int, ...]  # there, output i is the network's output mirrored_outputs[i] ...
    mirrored_signs: tuple[float, ...]  # ... times this

    @classmethod
    def of(
        cls, seats: list[tuple[Observation, Controls]], scale: Mapping[str, float], mirror: Mirror | None,
        legal: str | None, unseen: tuple[str, ...] = (),
    ) -> Self:  # fmt: skip
        """`seats` has one entry, or two if they differ. The observations named in `unseen` are no inputs."""
        differ = len(seats) > 1
        if mirror and (differ or legal):
            raise UserError("A game with two different seats, or with `legal`, cannot have a mirror.")
        named = [*scale, *(mirror.negate if mirror else ()), *[legal] * bool(legal), *unseen]
        check_names("observation", map(str, named), {name: 0 for seen, _ in seats for name in _with_parents(seen)})
        inputs: list[Input] = []
        heads: list[Head] = []
        outputs: list[str] = []
        for number, (seen, controls) in enumerate(seats):
            seat, prefix = (number, ("first.", "second.")[number]) if differ else (None, "")
            inputs += _inputs(seen, scale, mirror.negate if mirror else (), unseen, seat, prefix)
            heads += _heads(controls, len(outputs), seat, seen.positions(legal) if legal else [])
            outputs += [prefix + name for name in controls.output_names]
        if differ:
            inputs.append(Input("seat", None, 1.0, 1.0, seat=1))
        if mirror is None:
            same = tuple(range(len(outputs)))
            return cls(tuple(inputs), tuple(heads), tuple(outputs), None, same, (1.0,) * len(outputs))
        return cls(tuple(inputs), tuple(heads), tuple(outputs), *_mirrored(mirror, seats[0][0], heads, outputs))

    @property
    def input_names(self) -> list[str]:
        return [each.name for each in self.inputs]

    @property
    def is_direct(self) -> bool:
        """Whether input i is observation i, and output i is button i."""
        direct = all((each.source, each.member, each.seat) == (at, None, None) for at, each in enumerate(self.inputs))
        return direct and all(head.kind is Kind.BUTTON and head.legal is None for head in self.heads)

    def mirrored(self, observations: np.ndarray) -> np.ndarray:
        """Return where the world is mirrored. Shapes: (cases, observations) -> (cases,)."""
        return np.zeros(len(observations), bool) if self.mirror_on is None else observations[:, self.mirror_on] < 0

    def encode(self, observations: np.ndarray, seat: int = 0) -> np.ndarray:
        """Return what a network is fed, noise and memory aside. Shapes: (cases, observations) -> (cases, inputs)."""
        mirrored = self.mirrored(observations)
        fed = np.zeros((len(observations), len(self.inputs)), np.float32)
        for at, each in enumerate(self.inputs):
            if each.seat in (None, seat):
                number = np.float32(1) if each.source is None else observations[:, each.source].astype(np.float32)
                scale = np.where(mirrored, np.float32(each.mirrored_scale), np.float32(each.scale))
                fed[:, at] = (number if each.member is None else number == each.member) * scale
        return fed


def _with_parents(seen: Observation) -> list[str]:
    """'foe.x' may be named as 'foe' too."""
    return [name.rsplit(".", cut)[0] for name in seen.names for cut in range(name.count(".") + 1)]


def _inputs(
    seen: Observation, scale: Mapping[str, float], negate: tuple[str, ...], unseen: tuple[str, ...], seat: int | None,
    prefix: str,
) -> list[Input]:  # fmt: skip
    left_out = {at for name in unseen for at in seen.positions(name)}
    if not 1 <= (count := len(seen) - len(left_out)) <= MAX_OBSERVATIONS:
        raise UserError(f"A game has 1 to {MAX_OBSERVATIONS} observations, and this one has {count:,}.")
    factors = {at: float(np.float32(scale[name])) for name in sorted(scale, key=len) for at in seen.positions(name)}
    negated = {at for name in negate for at in seen.positions(name)}
    inputs = []
    for at, field in enumerate(seen.fields):
        if at in left_out:
            continue
        factor, name = factors.get(at, 1.0), prefix + field.name
        if field.members and at in negated:
            raise UserError(f"The mirror cannot negate '{name}', which is an Enum.")
        one_hot = [Input(f"{name}={m.name}", at, factor, factor, n, seat) for n, m in enumerate(field.members)]
        inputs += one_hot or [Input(name, at, factor, -factor if at in negated else factor, None, seat)]
    return inputs


def _heads(controls: Controls, first: int, seat: int | None, flags: list[int]) -> list[Head]:
    members = sum(len(control.members) for control in controls.fields)
    buttons = sum(control.kind is Kind.BUTTON for control in controls.fields)
    if flags and len(flags) not in (members, members + buttons):
        with_buttons = f", or {members + buttons} with one for each button" * bool(buttons)
        raise UserError(
            f"`legal` needs a flag for each member of each choice: {members}{with_buttons}, not {len(flags)}."
        )
    masked = (Kind.CHOICE, Kind.BUTTON) if len(flags) > members else (Kind.CHOICE,)
    heads = []
    for at, control in enumerate(controls.fields):
        legal = None
        if flags and control.kind in masked:
            legal, flags = flags[0], flags[control.outputs :]
        heads.append(Head(at, control.kind, first, control.outputs, seat, legal))
        first += control.outputs
    return heads


def _mirrored(
    mirror: Mirror, seen: Observation, heads: list[Head], outputs: list[str]
) -> tuple[int, tuple[int, ...], tuple[float, ...]]:
    check_names("observation", [mirror.when_negative], seen.names)
    check_names("button", [name for pair in mirror.swap for name in pair], outputs)
    check_names("axis", mirror.flip, [outputs[head.first] for head in heads if head.kind is Kind.AXIS])
    family = {outputs[h.first + i]: (h.kind, h.first * (h.kind is Kind.CHOICE)) for h in heads for i in range(h.size)}
    for a, b in mirror.swap:
        if family[a] != family[b]:
            raise UserError(f"The mirror cannot swap '{a}' and '{b}': they are not of one kind, or of one choice.")
    partner = {a: b for pair in mirror.swap for a, b in (pair, pair[::-1])}
    return (
        seen.names.index(mirror.when_negative),
        tuple(outputs.index(partner.get(name, name)) for name in outputs),
        tuple(-1.0 if name in mirror.flip else 1.0 for name in outputs),
    )
