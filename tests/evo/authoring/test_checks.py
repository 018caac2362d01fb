"""Each fault is planted in a small game, and must be reported at the line that holds it."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

import evo
from sims import Mirror
from sims.board_symmetries import symmetry_fault
from sims.catalog import load_game
from sims.shapes import Circle, Picture

# The rule `fault` switches faults on at run time, so that one compile serves them all.
TUG = """
import math
from typing import NamedTuple
from sims import DRAW, FIRST_WINS, PLAYING, SECOND_WINS, Mirror, RealTimeGame, uniform

class Rules(NamedTuple):
    fault: int = 0

class State(NamedTuple):
    a: float
    b: float
    t: int

class Seen(NamedTuple):
    x: float
    gap: float
    t: float

class Buttons(NamedTuple):
    left: bool
    right: bool

def start(rules, seed):
    return State(uniform(seed, 0, -1, 1) * (0.1 if rules.fault == 1 else 1), uniform(seed, 1, -1, 1), 0)

def practice(rules, seed):
    lead = math.sqrt(uniform(seed, 0, -0.1 if rules.fault == 7 else 0, 1))
    return State(lead - 0.5, uniform(seed, 1, -1, 1), 5)

def observe(rules, state, seat):
    return Seen(state.b, state.a - state.b, state.t) if seat else Seen(state.a, state.b - state.a, state.t)

def walk(rules, x, buttons):
    x += 0.02 * (buttons.right - buttons.left)
    if rules.fault == 2 and x > 0.9:
        x = math.sqrt(0.9 - x)
    assert rules.fault != 3 or x < 0.9
    return x

def step(rules, state, first, second):
    return State(walk(rules, state.a, first), walk(rules, state.b, second), state.t + 1 + 0.5 * (rules.fault == 8))

def outcome(rules, state):
    if state.t < 20 or rules.fault == 4:
        return PLAYING
    if rules.fault == 6:
        return 7
    lead = abs(state.b) - abs(state.a)
    return DRAW if rules.fault == 5 or lead == 0 else FIRST_WINS if lead > 0 else SECOND_WINS

GAME = RealTimeGame(
    float32=True,
    name="tug", rules=Rules(), state=State, observation=Seen, buttons=Buttons,
    start=start, practice=practice, observe=observe, step=step, outcome=outcome,
    scale={"t": 0.05},
    mirror=Mirror("x", negate=("x", "gap"), swap=(("left", "right"),)),
    symmetric=True,
)
"""


@pytest.fixture(autouse=True)
def short_samples(monkeypatch):
    monkeypatch.setattr("evo.authoring.sampling.MAX_STEPS", 600)
    monkeypatch.setattr("evo.authoring.sampling.MAX_PYTHON_STEPS", 100)
    monkeypatch.setattr("evo.authoring.balance.STEPS_A_TEST", 1e5)
    monkeypatch.setattr("evo.authoring.balance.TIMED_SECONDS", 0.001)
    monkeypatch.setattr("evo.authoring.boardgames.MAX_CALLS", 5000)


@pytest.fixture(scope="module")
def tug(tmp_path_factory):
    path = tmp_path_factory.mktemp("game") / "tug.py"
    path.write_text(TUG)
    return load_game(path)


def only(checkup):
    """The one finding's kind, severity and source line."""
    (finding,) = checkup.findings
    return finding.kind, finding.severity, Path(finding.file).read_text().splitlines()[finding.line - 1].strip()


def test_a_sound_game_has_no_findings(tug):
    checkup = evo.check(tug)
    assert checkup.findings == [] and checkup.ok and checkup.steps_per_second > 0


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        (1, ("seats", "error", "symmetric=True,")),
        (2, ("nan", "error", "x = math.sqrt(0.9 - x)")),
        (3, ("raises", "error", "assert rules.fault != 3 or x < 0.9")),
        (5, ("draws", "warning", "def outcome(rules, state):")),
        (6, ("contract", "error", "return 7")),
        (7, ("nan", "error", "lead = math.sqrt(uniform(seed, 0, -0.1 if rules.fault == 7 else 0, 1))")),
        (8, ("raises", "error", next(line.strip() for line in TUG.splitlines() if "fault == 8" in line))),
    ],
)
def test_faults_in_play(tug, fault, expected):
    assert only(evo.check(tug, rules={"fault": fault})) == expected


def test_a_match_that_never_ends(tug):
    checkup = evo.check(replace(tug, scale={"t": 0.002, "x": 0.1, "gap": 0.1}), rules={"fault": 4})
    assert only(checkup) == ("endless", "error", "def outcome(rules, state):")


@pytest.mark.parametrize("shape", [Circle(0, 0, 1, "bleu"), (0, 0, 1)])
def test_a_picture_that_the_viewer_would_refuse(tug, shape):
    def picture(rules, state, before):
        return Picture(-1, -1, 1, 1, [shape])

    (finding,) = evo.check(replace(tug, picture=picture)).findings
    assert (finding.severity, finding.file, finding.line) == ("error", __file__, picture.__code__.co_firstlineno)


def test_a_game_may_say_that_its_seats_differ(tug):
    assert evo.check(replace(tug, symmetric=False), rules={"fault": 1}).findings == []


@pytest.mark.parametrize(
    "wrong",
    [
        Mirror("x", ("x",), (("left", "right"),)),
        Mirror("x", ("x", "gap")),
        Mirror("x", ("x", "t"), (("left", "right"),)),
    ],
)
def test_a_wrong_mirror_comes_with_the_right_one(tug, wrong):
    checkup = evo.check(replace(tug, mirror=wrong))
    assert only(checkup)[:2] == ("mirror", "error") and only(checkup)[2].startswith("mirror=")
    assert checkup.findings[0].message.endswith(repr(tug.mirror))


@pytest.mark.parametrize("factor", [5, 1e-4])
def test_a_badly_scaled_observation_comes_with_its_factor(tug, factor):
    checkup = evo.check(replace(tug, scale={"t": factor}))
    assert only(checkup) == ("scale", "warning", 'scale={"t": 0.05},')
    assert '"t": 0.056' in checkup.findings[0].message


def edited(here, old, new):
    """TUG as ordinary Python."""
    source = TUG.replace("    float32=True,\n", "").replace(old, new)
    (here / "tug.py").write_text(f"import random, time\nDRAWN = random.SystemRandom().random()\nCALLS = []{source}")
    return "tug.py"


@pytest.mark.parametrize(
    ("line", "kind", "blamed"),
    [
        ("x += time.perf_counter() % 0.01", "determinism", None),
        ("x += DRAWN / 99", "determinism", "DRAWN = random.SystemRandom().random()"),
        ("CALLS.append(x); x += len(CALLS) * 1e-5", "determinism", "CALLS = []"),
        ("x += buttons.up", "raises", None),
        ("x = x * 1e300 * 1e300 if x > 0.9 else x", "nan", None),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_faults_of_a_game_in_python(here, line, kind, blamed):
    checkup = evo.check(edited(here, "    return x\n", f"    {line}\n    return x\n"), engine="python")
    assert only(checkup) == (kind, "error", blamed or line) and checkup.engine == "python"


def test_a_bool_is_no_outcome_in_python_either(here):
    checkup = evo.check(edited(here, "return 7", "return state.a > 0"), rules={"fault": 6}, engine="python")
    assert only(checkup) == ("contract", "error", "return state.a > 0")


def test_all_that_keeps_a_game_out_of_the_lanes_that_it_asks_for_is_listed(here):
    lines = ["x += random.random() * 1e-9", "x += {1: 0}[1]"]
    added = "".join(f"    {line}\n" for line in lines) + "    return x\n"
    (here / "tug.py").write_text(source := "import random" + TUG.replace("    return x\n", added))
    findings = evo.check("tug.py").findings
    assert [(each.severity, source.splitlines()[each.line - 1].strip()) for each in findings] == [
        ("error", line) for line in lines
    ]


@pytest.mark.compiled
def test_a_game_that_does_not_compile_is_sound_and_hears_of_one_line(cli, here):
    checkup = cli.json("check", edited(here, "    return x\n", "    x += eval('0')\n    return x\n"))
    assert (checkup["engine"], checkup["ok"]) == ("python", True) and checkup["steps_per_second"] > 0
    (finding,) = checkup["findings"]
    assert "eval" in (here / "tug.py").read_text().splitlines()[finding["line"] - 1]


def test_the_construct_that_stops_simd_is_named(here):
    slow = "    while x > 0.5:\n        x *= 0.9\n    while x < -0.5:\n        x *= 0.9\n"
    (here / "tug.py").write_text(TUG.replace("    assert rules.fault != 3 or x < 0.9\n", slow))
    checkup = evo.check("tug.py")
    assert checkup.ok and (checkup.simd, checkup.engine) == (False, "lanes")
    lines = (here / "tug.py").read_text().splitlines()
    assert [(f.kind, lines[f.line - 1].split()[0]) for f in checkup.findings] == [("simd", "while")] * 2


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        ("DRAW if board.ply == COLUMNS * ROWS else PLAYING", "PLAYING", "endless"),
        ("    text=text,", "    key=evaluate,", "contract"),
        ("return 1.0 if", "return 1 / board.ply if board.ply == 0 else 1.0 if", "raises"),
        ("return 1.0 if", "return random.random() if", "determinism"),
        ("board.ply += 1", "board.ply += 1 + (random.random() > 2)", "determinism"),
    ],
)
def test_faults_on_a_board(here, old, new, kind):
    source = evo.new("mine.py", board=True).read_text().replace(old, new)
    source = source.replace("GAME =", "import random\ndef evaluate(rules, board):\n    return board.ply\nGAME =")
    (here / "mine.py").write_text(source.replace("if board.won:", "if False:"))
    found = only(evo.check("mine.py", engine="python"))
    assert found[:2] == (kind, "error") and (kind != "determinism" or "random" in found[2])


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("hand=[card in deal.hands[seat]", "hand=[card in deal.hands[1 - seat]", "'hand."),
        ("    unseen = [", "    deal.tricks[seat] = 0\n    unseen = [", "'my_tricks'"),
        ("deal.hands[1 - seat] = sorted(", "sorted(", "never changes"),
    ],
)
def test_a_redeal_that_the_mover_can_notice_or_that_draws_nothing(here, old, new, named):
    (here / "mine.py").write_text(evo.new("mine.py", cards=True).read_text().replace(old, new))
    (finding,) = evo.check("mine.py", engine="python").findings
    assert (finding.kind, finding.severity) == ("redeal", "error") and named in finding.message


def test_an_untrue_symmetry_is_an_error_and_training_warns_of_it(cli, here):
    source = evo.new("mine.py", board=True).read_text()
    assert symmetry_fault(load_game("mine.py")) is None
    features = "tuple(range(GAME.features))"
    wrong = f"sims.Symmetry({features}, tuple(reversed(range(GAME.moves))))"
    wrong = f"import dataclasses, sims\nGAME = dataclasses.replace(GAME, symmetries=({wrong},))\n"
    (here / "mine.py").write_text(source + wrong)
    assert [each.kind for each in evo.check("mine.py").findings] == ["symmetry"]
    arguments = "--method", "matchbox", "--generations", 1, "--workers", 1, "--out", "run"
    assert "Symmetry 1 does not hold" in cli.ok("train", "--game", "mine.py", *arguments).err


def test_the_command_fails_on_an_error_and_still_prints_its_json(cli, here):
    (here / "tug.py").write_text(TUG.replace("return State(walk", "return State(wlak"))
    assert "tug.py, line 41: the undefined name 'wlak'" in cli.refuses("check", "tug.py")
    status, out, _ = cli("check", "tug.py", "--json")
    assert (status, json.loads(out)["ok"], json.loads(out)["findings"][0]["line"]) == (2, False, 41)
