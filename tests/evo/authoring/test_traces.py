"""A log of an independent copy of the rules, in the forms in which engines and spreadsheets write it."""

import enum
from dataclasses import dataclass

import pytest

import evo
from sims import DRAW, PLAYING, RealTimeGame
from sims.errors import UserError


class Gear(enum.Enum):
    LOW = "low"
    HIGH = "high"


@dataclass
class Seen:
    x: float
    gear: Gear
    lamps: tuple[bool, bool]


@dataclass
class Pad:
    throttle: float
    gear: Gear
    brake: bool


def step(rules, cars, *pads):
    speeds = [pad.throttle * (700 if pad.gear is Gear.HIGH else 0.5) * (not pad.brake) for pad in pads]
    return [(x + speed, pad.gear) for (x, _), speed, pad in zip(cars, speeds, pads, strict=True)]


GAME = RealTimeGame(
    name="cars", state=list, observation=Seen, buttons=Pad, step=step,
    start=lambda rules, seed: [(seed, Gear.LOW), (-1.25, Gear.LOW)],
    observe=lambda rules, cars, seat: Seen(*cars[seat], (cars[0][0] > 0, cars[1][0] > 0)),
    outcome=lambda rules, cars: DRAW if cars[0][0] > 2000 else PLAYING,
)  # fmt: skip
LOG = """\
step,seed,first.x,first.obs.gear,first.lamps.0,second.x,first.throttle,first.gear,first.brake,second.throttle,second.gear,second.brake
0,3,3,LOW,true,-1.25,0.5,LOW,false,-1,0,0
1,3,3.25,LOW,true,-1.75,1,HIGH,false,1,1,1
2,3,703.25,HIGH,true,-1.75,1,HIGH,false,0.25,1,0
3,3,1403.25,HIGH,true,173.25,,,,,,
0,0,0,LOW,false,-1.25,0.3,LOW,false,0,0,0
1,0,0.15,LOW,true,-1.25,0,LOW,true,0,0,0
"""
BY_SEAT = "seat;x;throttle;gear;brake\n0;0;1;Gear.High;0\n1;-1,25;1;low;0\n0;700\n1;-0,75\n"


def check(here, text, encoding="utf-8"):
    (here / "log.csv").write_text(text, encoding, newline="")
    return evo.check(GAME, trace="log.csv")


def european(text):
    header, rest = text.replace(",", ";").split("\n", 1)
    return f"{header}\n{rest.replace('.', ',').replace('1403', '1.403')}"


FORMS = {
    "clean": (str, "utf-8"),
    "tabs in UTF-16": (lambda text: text.replace(",", "\t"), "utf-16"),
    "decimal commas": (european, "utf-8-sig"),
    "upper case": (lambda text: text.upper().replace("FIRST.", "P1_").replace("LAMPS.0", "LAMPS[0]"), "cp1252"),
    "title and gaps": (lambda text: "Car log, v2\r\n\r\n" + text.replace("\n", "\r\n,,,\r\n") + "End", "utf-8"),
    "quoted": (lambda text: "\n".join('"' + line.replace(",", '", "') + '"' for line in text.splitlines()), "utf-8"),
}


@pytest.mark.parametrize(("form", "encoding"), FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_answer(here, form, encoding):
    checkup = check(here, form(LOG), encoding)
    assert (checkup.findings, checkup.traced_steps) == ([], 6)
    checkup = check(here, form(LOG.replace("173.25", "174.25").replace("0.15", "0.2")), encoding)
    assert vars(checkup.difference) == {"step": 3, "seat": 1, "field": "x", "logged": 174.25, "computed": 173.25}
    assert "174" in (here / "log.csv").read_text(encoding).splitlines()[checkup.findings[0].line - 1] and not checkup.ok


def test_a_row_for_each_seat(here):
    assert check(here, BY_SEAT).traced_steps == 2
    assert check(here, BY_SEAT.replace("-0,75", "-0,7")).difference.seat == 1


def test_a_match_that_ends_too_soon(here):
    longer = LOG.replace(",,,,,,", ",1,1,0,0,0,0\n4,3,2103.25,1,1,173.25,0,0,0,0,0,0\n5,3,2103.25,0,1,173.25")
    assert check(here, longer).difference.field == "outcome"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("second.brake", "horn", "line 2 has no value for second.brake"),
        ("3.25,LOW", "fast,LOW", "line 3: 'fast' in column first.x"),
        ("1,HIGH,false,1", "1,TOP,false,1", "one of LOW, HIGH"),
        ("\n2,3,", "\n7,3,", "step 7 follows step 1"),
        ("3.25,LOW", "3,25,LOW", "decimal mark"),
        ("second.x", "first.x", "two columns"),
        (LOG, "a,b\n1,2", "such as first.x"),
    ],
)
def test_a_log_that_cannot_be_read_says_why(here, old, new, cause):
    with pytest.raises(UserError, match=cause):
        check(here, LOG.replace(old, new, 1))
