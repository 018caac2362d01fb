import enum
import inspect
from dataclasses import dataclass, make_dataclass
from typing import Annotated, Literal, NamedTuple

import pytest
from pygame import Rect, Vector2

from sims import AtMost
from sims.controls import Controls
from sims.encoding import Encoding, Mirror
from sims.errors import UserError
from sims.flattening import standalone_source
from sims.observations import Observation


class Card(enum.Enum):
    JAB = "2 damage"
    ALE = "heal 3"


@dataclass
class Shot:
    at: Vector2
    card: Card


def observation_of(annotation, example):
    kind = make_dataclass("Seen", [("it", annotation)])
    return Observation.of(kind, lambda: kind(example)), kind


SHOTS = Annotated[list[Shot], AtMost(2)]
SHOT_NAMES = " ".join(f"it.{at}.{part}" for at in (0, 1) for part in ("present", "at.x", "at.y", "card"))
CASES = [
    (Vector2, Vector2(3, -4), "it.x it.y", [3, -4]),
    (Rect, Rect(1, 2, 3, 4), "it.x it.y it.width it.height", [1, 2, 3, 4]),
    (Literal["pistol", "", "_gun_"], "_gun_", "it", [2]),
    (Literal["a", "b"] | None, "a", "it", [1]),
    (Literal[-1, 1], -1, "it", [-1]),
    (Card | None, None, "it", [0]),
    (Card | None, Card.ALE, "it", [2]),
    (float | None, None, "it.present it", [0, 0]),
    (int | float | None, 0, "it.present it", [1, 0]),
    (Vector2 | None, Vector2(), "it.present it.x it.y", [1, 0, 0]),
    (list[list[Card | None]], [[None, Card.JAB], [Card.ALE, None]], "it.0.0 it.0.1 it.1.0 it.1.1", [0, 1, 2, 0]),
    (list[list[int]], [[1, 2], [3, 4]], "it.0.0 it.0.1 it.1.0 it.1.1", [1, 2, 3, 4]),
    (Annotated[list[Card], AtMost(3)], [Card.ALE, Card.JAB], "it.0 it.1 it.2", [2, 1, 0]),
    (Annotated[list[float], AtMost(2)], [0.0], "it.0.present it.0 it.1.present it.1", [1, 0, 0, 0]),
    (SHOTS, [], SHOT_NAMES, [0] * 8),
    (SHOTS, [Shot(Vector2(5, 6), Card.ALE)], SHOT_NAMES, [1, 5, 6, 1, 0, 0, 0, 0]),
]


@pytest.mark.parametrize(("annotation", "value", "names", "numbers"), CASES)
def test_a_field_becomes_numbers_and_comes_back(annotation, value, names, numbers):
    observation, kind = observation_of(annotation, value)
    assert observation.names == tuple(names.split())
    assert observation.flatten(kind(value)) == observation.numbers(kind(value)) == numbers
    assert observation.numbers(tuple(numbers)) == numbers
    assert observation.build(numbers) == kind(value)
    exec(standalone_source(observation.root), namespace := {})
    assert namespace["flatten"](kind(value)) == numbers
    assert inspect.getsource(observation.flatten).startswith("def flatten(seen):")


def test_only_the_first_items_of_a_long_list_are_seen():
    observation, kind = observation_of(Annotated[list[tuple[int, int]], AtMost(2)], [])
    assert observation.flatten(kind([(1, 2), (3, 4), (5, 6)])) == [1, 1, 2, 1, 3, 4]


def test_a_list_that_varies_gets_the_line_to_write():
    kind = make_dataclass("Seen", [("x", float), ("shots", list[Shot])])
    observation = Observation.of(kind, lambda: kind(0, []))
    with pytest.raises(UserError, match=r"shots: Annotated\[list\[Shot\], sims.AtMost\(8\)\]"):
        observation.flatten(kind(0, [Shot(Vector2(), Card.JAB)]))


@pytest.mark.parametrize(
    ("annotation", "value", "message"),
    [
        (str, "pistol", r"Literal\['pistol', ...\]"),
        (object, None, r"float \| None"),
        (Annotated[list, AtMost(3)], [], "'it.0' is not there at the start"),
        (list[float] | None, None, "'it' is not there at the start"),
        (Annotated[list[Annotated[list[float], AtMost(1000)]], AtMost(1000)], [], "'it' has 2,001,000"),
    ],
)
def test_what_cannot_be_laid_out_is_refused_with_the_fix(annotation, value, message):
    with pytest.raises(UserError, match=message):
        observation_of(annotation, value)


class Keys(NamedTuple):
    fire: bool
    steer: float
    card: Card


class Masked(NamedTuple):
    target: Vector2 | None
    weapon: Literal["pistol", "shotgun"]
    legal: tuple[bool, bool, bool]


SEATS = [(Observation.of(Masked, tuple), Controls.of(Keys))]


def test_a_mask_may_cover_buttons_and_be_no_input():
    encoding = Encoding.of(SEATS, {}, None, "legal", unseen=("legal",))
    assert encoding.input_names == ["target.present", "target.x", "target.y", "weapon=pistol", "weapon=shotgun"]
    assert [head.legal for head in encoding.heads] == [4, None, 5]


def test_a_presence_flag_is_neither_scaled_nor_mirrored():
    inputs = Encoding.of(SEATS, {"target": 0.5}, Mirror("target.x", negate=("target",)), None).inputs
    assert [(each.scale, each.mirrored_scale) for each in inputs[:2]] == [(1, 1), (0.5, -0.5)]


@pytest.mark.parametrize(
    ("annotation", "value", "message"),
    [
        (Literal["pistol", "bow"], "axe", "'it' is 'axe'. Its annotation allows pistol, bow"),
        (SHOTS, [Shot(Vector2(), Card.JAB), Shot(Vector2(), None)], "'it.1.card' is None. Its annotation allows JAB"),
        (Vector2, 3, "does not fit Seen"),
    ],
)
def test_a_value_that_its_annotation_does_not_list_is_named(annotation, value, message):
    observation, kind = observation_of(annotation, value)
    with pytest.raises((TypeError, ValueError)) as raised:
        observation.flatten(kind(value))
    assert message in observation.misfit(kind(value), raised.value)
