import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import evo
from evo.cli.dispatch import build_parser
from evo.loading.players import shipped_players
from evo.nets.network import Network, layered
from evo.training.methods import method_names

COMMANDS = list(build_parser().parse_args(["completion", "bash"]).commands.parsers)


def test_the_help_names_every_method_and_shipped_player(cli):
    assert set(method_names()) <= set(re.findall(r"\w+", cli.ok("train", "--help").out))
    assert {name.partition("/")[0] for name in shipped_players()} <= set(
        re.findall(r"\w+", cli.ok("eval", "--help").out)
    )


def test_help_imports_nothing_heavy():
    script = "import sys; from evo.cli.main import main; main([]); print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    heavy = {"numpy", "numba", "scipy", "pydantic", "rich", "matplotlib", "pygame", "PIL", "filelock", "shtab", "neat"}
    assert not heavy & set(done.stderr.split())
    assert all(command in done.stdout for command in COMMANDS)


def test_version(cli):
    assert cli.ok("--version").out == f"evoduel {evo.__version__}\n"


def test_every_public_name_is_there_and_documented():
    assert [name for name in evo.__all__ if not getattr(evo, name).__doc__] == []


@pytest.mark.skipif(os.name == "nt" or not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    ("typed", "offered"),
    [("res", "resume"), ("train --gene", "--generations"), ("eval b", "b.py"), ("eval cham", "champion"),
     ("train --method p", "ppo"), ("exploit a --method l", "league")],
)  # fmt: skip
def test_bash_completes(cli, typed, offered):
    Path("b.py").touch()
    Path("script").write_text(cli.ok("completion", "bash").out)
    words = f"COMP_WORDS=(evoduel {typed}); COMP_CWORD={len(typed.split())}"
    script = f'. ./script; {words}; _shtab_evoduel; echo "${{COMPREPLY[@]}}"'
    assert subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout.split() == [offered]


def test_train_ends_with_a_table(cli):
    out = cli.ok("train", "--generations", 1, "--workers", 1).out
    assert all(re.search(rf"^{bot} +\d+ +\d+ +\d+ ", out, re.MULTILINE) for bot in ("idle", "center", "tactician"))


@pytest.mark.parametrize(("start", "passive"), [("still.safetensors", True), ("champion", False)])
def test_train_says_when_its_champion_cannot_beat_idle(cli, start, passive):
    evo.save(Network(wiring := layered(13, [16], 4), np.zeros(wiring.size)), "still.safetensors")
    frozen = "--set", "hillclimb.mutants=2", "--set", "hillclimb.sizes=1e-6"
    told = cli.ok("train", "--from", start, *frozen, "--generations", 1, "--workers", 1, "--json").err
    assert ("cannot beat idle" in told) == passive and ("loses to center" in told) == passive


def test_json_has_the_promised_keys(cli):
    trained = cli.json("train", "--generations", 1, "--out", "a", "--workers", 1)
    assert trained == cli.json("info", "a")
    assert {"game": "pushoff", "method": "hillclimb", "generation": 1}.items() <= trained.items()
    assert trained["versions"] >= 1 and trained["steps"] > 0 and re.fullmatch("[0-9a-f]{64}", trained["digest"])
    results = cli.json("eval", "center", "--against", "IDLE", "a@0", "--matches", 20)["results"]
    assert [result["opponent"] for result in results] == ["IDLE", "a@0"]
    for result in results:
        assert result["wins"] + result["draws"] + result["losses"] == 20 and result["seen"] is False
        assert result["score"] == (result["wins"] + result["draws"] / 2) / 20
        assert sum(result["seat_scores"]) / 2 == pytest.approx(result["score"])
        low, high = result["interval"]
        assert low <= result["score"] <= high and low < high
    speed = cli.json("bench", "--seconds", 0.01, "--workers", 1)
    assert 1 < speed["steps_per_second"] / speed["matches_per_second"] <= 900


def test_what_a_bot_prints_stays_out_of_the_json_and_quiet_hides_notices(cli):
    Path("bots.py").write_text("print('loaded')\ndef act(obs):\n    print('hi')\n    return 0, 1, 0, 0\n")
    _, out, err = cli.ok("eval", "bots.py", "--against", "idle", "--matches", 2, "--json", "--quiet")
    assert json.loads(out)["results"] and set(err.split()) == {"loaded", "hi"}
