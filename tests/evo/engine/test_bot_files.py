import json
import random
import sys
from pathlib import Path

import numpy as np
import pytest

import evo
from sims import draws

CENTER = "def act(obs):\n    return obs.x > 0, obs.x < 0, False, False\n"
SHORT = {"shrink_after": 20, "shrink_steps": 60, "max_steps": 70}
QUICK = (
    "--matches",
    6,
    "--workers",
    1,
    *(word for rule, n in SHORT.items() for word in ("--set", f"rules.{rule}={n}")),
)


def bot(source, name="bots.py"):
    Path(name).write_text(source, encoding="utf-8")
    return name


def counts(cli, player):
    """How it does against `random`, and the notices."""
    _, out, err = cli.ok("eval", player, "--against", "random", "--json", *QUICK)
    result = json.loads(out)["results"][0]
    return [result[key] for key in ("wins", "draws", "losses", "steps")], [n for n in err.splitlines() if "note" in n]


def test_a_bot_file_is_compiled_and_plays_as_the_built_in_one(cli):
    bot(CENTER + CENTER.replace("act(obs)", "Other(view)").replace("obs", "view"))
    assert counts(cli, "bots.py") == counts(cli, "bots.py:other") == (counts(cli, "center")[0], [])


PLAIN = {
    "class": "class Bot:\n    def __call__(self, o):\n        return o.x > 0, o.x < 0, False, False\nact = Bot()\n",
    "method": "class Bot:\n    def go(self, o):\n        return o.x > 0, o.x < 0, False, False\nact = Bot().go\n",
    "random": "import random\ndef act(o):\n    return o.x > 0, o.x < 0, random.random() > 2, False\n",
    "numpy": "import numpy as np\ndef act(o):\n    return np.array([o.x, -o.x, 0, 0]) > 0\n",
    "print": "def act(o):\n    print(o.x)\n    return o.x > 0, o.x < 0, False, False\n",
    "list": "def act(o):\n    return [o.x > 0, o.x < 0, 0, 0]\n",
    "python floats": "def act(o):\n    side = [(o.x > 0) - (o.x < 0)]\n    return side == [1], side == [-1], 0, 0\n",
    "global": "n = 0\ndef act(o):\n    global n\n    n += 1\n    return o.x > 0, o.x < 0, False, False\n",
    "lambda": "act = lambda o: (o.x > 0, o.x < 0, False, False)\n",
    "keyword": "def act(o, *, noise):\n    return o.x > 0, o.x < 0, noise > 1, False\n",
    "partial": "import functools\ndef f(k, o):\n    return o.x > k, o.x < k, 0, 0\nact = functools.partial(f, 0)\n",
    "types": "def act(o):\n    side = 'a' if o.x > 0 else 0\n    return side == 'a', o.x < 0, False, False\n",
}


@pytest.mark.parametrize("kind", PLAIN)
def test_what_cannot_be_compiled_plays_the_same_as_plain_python_with_one_notice(cli, kind):
    results, (note,) = counts(cli, bot(PLAIN[kind]))
    assert results == counts(cli, "center")[0]
    assert "bots.py, line" in note and "plain Python" in note


def test_a_bot_that_draws_from_random_repeats_itself_and_leaves_the_caller_s_state(cli):
    bot("import random, numpy\ndef act(o):\n    return random.random() < 0.5, numpy.random.rand() < 0.5, 0, 0\n")
    before = random.getstate(), np.random.get_state()[1].tolist()
    assert counts(cli, "bots.py") == counts(cli, "bots.py")
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before


THINKER = """
def act(obs, memory, noise):
    memory[7] += 1
    {}
    return noise < 0.5, memory[7] % 3 == 0, memory[0] != 0, memory[7] == 1
"""


@pytest.mark.parametrize("extra_line", ["", "[]"], ids=["compiled", "plain"])
def test_noise_is_private_and_memory_starts_at_zero_in_each_match(here, extra_line):
    bot(THINKER.format(extra_line))
    duel = evo.duel("bots.py", "bots.py", rules=SHORT)
    for step, moment in enumerate(duel.trace()):
        for seat in (0, 1):
            assert moment.buttons[seat] == (draws.noise(duel.seed, step, seat) < 0.5, step % 3 == 2, False, step == 0)
    # Enough matches for lanes to be used again; a plain bot has one lane.
    matches = 4 if extra_line else 600
    before, after = (
        evo.evaluate("bots.py", "idle", matches=n, rules=SHORT, workers=1)[0] for n in (matches - 2, matches)
    )
    last = [evo.duel("bots.py", "idle", match=n, rules=SHORT).trace() for n in (matches - 2, matches - 1)]
    assert after.steps - before.steps == sum(map(len, last))


BROKEN = {
    "raise": ("def act(o):\n    if o.y < 0.6:\n        raise ValueError('low')\n    return 0, 0, 0, 0\n", 3, "low"),
    "index": ("def act(o, memory):\n    memory[int(9 - o.energy)] = 1\n    return 0, 0, 0, 0\n", 2, "IndexError"),
    "misspelt field": ("def act(o):\n    pass\n    return o.enegry > 0, 0, 0, 0\n", 3, "'energy'"),
    "undefined name": ("def act(o):\n    return left, 0, 0, 0\n", 2, "NameError"),
    "division": ("def act(o):\n    soon = o.dx / o.vx\n    return soon > 0, 0, 0, 0\n", 2, "ZeroDivisionError"),
    "exits": ("import sys\ndef act(o):\n    sys.exit(0)\n", 3, "SystemExit"),
    "three buttons": ("def act(o):\n    return True, False, False\n", 2, "left, right, boost, dive"),
    "text": ("def act(o):\n    return 'left', '', '', ''\n", 2, "returned ('left'"),
    "two returns": ("def act(o):\n    if o.y < 0.6:\n        return 1\n    return 0, 0, 0, 0\n", 3, "returned 1"),
    "no return": ("def act(o):\n    if o.y > 0.6:\n        return 0, 0, 0, 0\n    o = 1\n", 4, "returned None"),
    "syntax": ("def act(o):\n    return (1,\n", 2, "SyntaxError"),
    "import": ("\nimport not_a_module\n", 2, "ModuleNotFoundError"),
    "parameter": ("\ndef act(o, nosie):\n    return 0, 0, 0, 0\n", 2, "Did you mean 'noise'?"),
    "no parameter": ("def act():\n    return 0, 0, 0, 0\n", 1, "first parameter"),
}  # fmt: skip


@pytest.mark.parametrize("kind", BROKEN)
def test_a_broken_bot_gets_its_file_and_line_in_eval_and_in_train(cli, kind):
    source, line, cause = BROKEN[kind]
    bot(source)
    for command in (("eval", "bots.py", *QUICK), ("train", "--opponent", "bots.py", "--generations", 1, "--out", "a")):
        message = cli.refuses(*command)
        assert f"bots.py, line {line}:" in message and cause in message


def test_a_bot_that_breaks_within_the_first_generation_leaves_no_run(cli):
    bot("calls = []\ndef act(o):\n    calls.append(1)\n    assert len(calls) < 2000\n    return 0, 0, 0, 0\n")
    assert "line 4: AssertionError" in cli.refuses("train", "--opponent", "bots.py", "--generations", 1)


def test_a_missing_function_gets_the_nearest_name(cli):
    assert "Did you mean 'chase'?" in cli.refuses("eval", bot(CENTER.replace("act", "chase")) + ":chace")
    assert "no function 'act'" in cli.refuses("eval", "bots.py")


ENCODINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
}


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_bot_and_its_helper_are_the_same_in_any_encoding(cli, encoding):
    files = {"bots.py": "# café\nfrom sides import act\n", "sides.py": "# café\n" + CENTER.replace("    ", "\t")}
    for name, text in files.items():
        bot(text, name)
    identity = evo.load("bots.py").identity
    for name, text in files.items():
        Path(name).write_bytes(ENCODINGS[encoding](text))
    assert evo.load("bots.py").identity == identity
    assert counts(cli, "bots.py") == (counts(cli, "center")[0], [])


def test_an_edit_to_a_helper_is_seen_even_if_the_caller_has_imported_it(here, monkeypatch):
    bot("from limits import EDGE\ndef act(o):\n    return o.x > EDGE, 0, 0, 0\n")
    bot("EDGE = 9\n", "limits.py")
    monkeypatch.syspath_prepend(here.resolve())
    own_copy = __import__("limits")
    first = evo.load("bots.py")
    bot("EDGE = -9\n", "limits.py")
    second = evo.load("bots.py")
    assert sys.modules.pop("limits") is own_copy
    assert first.identity != second.identity
    assert [evo.duel(player, "idle").step().buttons[0].left for player in (first, second)] == [False, True]
