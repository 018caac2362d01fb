"""Each script in experiments/ still runs."""

import logging
import runpy
import sys
from pathlib import Path

import pytest
from exported import tool

FOLDER = Path(__file__).parents[1] / "experiments"
SCRIPTS = [path for path in sorted(FOLDER.rglob("*.py")) if '__name__ == "__main__"' in path.read_text()]


@pytest.mark.compiled
@pytest.mark.parametrize("script", [str(path.relative_to(FOLDER)) for path in SCRIPTS])
def test_its_quick_mode_runs(script, here, monkeypatch, capsys):
    if script == "outside.py":
        tool("lua5.4")
    if script == "mcts_peer.py":
        pytest.importorskip("pyspiel")  # It has no wheel for some platforms.
    monkeypatch.setattr(sys, "argv", [str(FOLDER / script), "--quick"])
    monkeypatch.syspath_prepend((FOLDER / script).parent)
    monkeypatch.setattr("evo.training.loop.SECONDS_BETWEEN_SAVES", 3.0)  # so that it is put back
    level = logging.getLogger("evoduel").level
    try:
        runpy.run_path(str(FOLDER / script), run_name="__main__")
    finally:
        logging.getLogger("evoduel").setLevel(level)
    assert capsys.readouterr().out
