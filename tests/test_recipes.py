"""A method, a game and an export format are one new file each, as docs/architecture.md says."""

import importlib
import re
import sys
from pathlib import Path

import pytest
from small_runs import SHORT_MATCHES

import evo

ROOT = Path(__file__).parents[1]


@pytest.fixture
def add_file(tmp_path_factory, monkeypatch):
    """Makes a package hold one more module, until the test ends."""
    before = set(sys.modules)
    added = []

    def add(package, name, source):
        folder, module = tmp_path_factory.mktemp("recipe"), importlib.import_module(package)
        (folder / f"{name}.py").write_text(source, encoding="utf-8")
        monkeypatch.setattr(module, "__path__", [*module.__path__, str(folder)])
        added.append(f"{package}.{name}")

    yield add
    for name in set(added) - before:
        sys.modules.pop(name, None)


def test_a_method(here, add_file):
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    add_file("evo.training.methods", "jiggle", re.search(r'title="jiggle.py"\n(.*?)```', page, re.DOTALL)[1])
    arguments = {"method": "jiggle", "settings": SHORT_MATCHES | {"jiggle.size": 0.5}, "workers": 1}
    straight = evo.train(out="straight", generations=60, **arguments)
    evo.train(out="broken", generations=7, **arguments)
    assert evo.resume("broken", generations=60, workers=1).digest == straight.digest
    assert straight.config["jiggle"] == {"size": 0.5}
    assert evo.evaluate(straight, "straight@0", workers=1)[0].interval[0] > 0.5


def test_a_game(cli, add_file):
    add_file("sims.games", "drop3", evo.new("drop3.py", board=True).read_text(encoding="utf-8"))
    Path("drop3.py").unlink()
    cli.ok("train", "--game", "drop3", "--method", "matchbox", "--generations", 1, "--out", "run", "--json")
    # With no --game. After 1, 2, 1, 2 a third piece in column 1 makes a line.
    (position,) = cli.json("analyze", "run", "1212")["positions"]
    assert [option["move"] for option in position["options"]] == list("12345")
    assert position["board"].splitlines()[-3:-1] == ["X O . . ."] * 2


def test_an_export_format(cli, add_file):
    source = 'SUFFIXES = (".txt",)\ndef render(plan):\n    return "\\n".join(plan.header("")).encode()\n'
    add_file("evo.exporting.formats", "words", source)
    cli.ok("export", "champion", "--format", "words")
    cli.ok("export", "classic", "--out", "player.txt")  # by its suffix, and over an earlier export
    assert "classic, a player of pushoff" in Path("player.txt").read_text(encoding="utf-8")
