"""A user's Python file loads as Python itself would load it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from sims.errors import UserError, raised_in
from sims.userfiles import load_module

TEXT = "WORD = 'größer'\n"


@pytest.mark.parametrize(
    "data",
    [TEXT.encode(), TEXT.encode("utf-8-sig"), f"# coding: cp850\r\n{TEXT}".encode("cp850")],
    ids=["utf-8", "byte-order mark", "coding line"],
)
def test_text_is_decoded_as_python_does(here, data):
    Path("helper.py").write_bytes(data)
    Path("a.py").write_bytes(data + b"import helper")
    module = load_module(Path("a.py"), "game file").module
    assert module.WORD == module.helper.WORD == "größer"


def test_a_stray_byte_is_refused_with_its_line(here):
    Path("a.py").write_bytes(TEXT.encode() + b"\n\nOTHER = '\xe9'")
    with pytest.raises(UserError, match=r"a\.py, line 4: .* Save it as UTF-8"):
        load_module(Path("a.py"), "game file")


def test_a_file_that_makes_a_sound_loads_with_no_sound_card(here):
    pytest.importorskip("pygame")
    Path("a.py").write_text("import pygame\npygame.init()\nHIT = pygame.mixer.Sound(buffer=bytes(64))")
    script = "import pathlib, sims.userfiles; sims.userfiles.load_module(pathlib.Path('a.py'), 'game file')"
    plain = {name: value for name, value in os.environ.items() if name != "SDL_AUDIODRIVER"}
    subprocess.run([sys.executable, "-c", script], env=plain, check=True)


def test_a_file_that_runs_its_main_loop_is_told_so(here, monkeypatch, caplog):
    monkeypatch.setattr("sims.userfiles.SLOW_LOAD_SECONDS", 0.01)
    Path("game.py").write_text("import time\ntime.sleep(0.5)")
    load_module(Path("game.py"), "game file")
    assert "main loop" in caplog.text


def test_a_helper_that_is_imported_late_is_explained(here):
    Path("helper.py").touch()
    Path("bot.py").write_text("def act():\n    import helper")
    with pytest.raises(ModuleNotFoundError) as raised:
        load_module(Path("bot.py"), "bot file").module.act()
    assert "import it at the top" in raised_in(raised.value, "bot.py")


@pytest.mark.parametrize(("package", "place"), [("parts", "ball.py, line 2"), ("venv/site-packages", "bot.py, line 3")])
def test_an_error_is_placed_in_the_users_own_subfolder_but_not_in_a_library(tmp_path, package, place):
    exec(compile("def bounce():\n    1 / 0", tmp_path / package / "ball.py", "exec"), names := {})
    with pytest.raises(ZeroDivisionError) as raised:
        exec(compile("\n\nbounce()", tmp_path / "bot.py", "exec"), names)
    assert place in raised_in(raised.value, tmp_path / "bot.py")
