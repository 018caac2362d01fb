"""A command checks a user's game before it plays it."""

from pathlib import Path

import pytest
from race import RACE

import evo
from evo.loading import checked

PLAIN = RACE.replace("float32=True", "float32=False")
SHARED = PLAIN + "\nDRAWS = []\ndef uniform(*given):\n    DRAWS.append(0)\n    return len(DRAWS) % 7 / 7"


@pytest.mark.parametrize("words", [["eval", "idle"], ["train"], ["tournament", "idle", "random"], ["exploit", "idle"]])
def test_a_game_whose_matches_share_state_gets_no_scores(cli, words):
    Path("game.py").write_text(SHARED)
    assert "share 'DRAWS'" in cli.refuses(*words, "--game", "game.py", "--quiet")


def test_each_version_of_a_file_is_checked_once(here, monkeypatch):
    calls = []
    monkeypatch.setattr(checked, "check_repeatable", calls.append)
    for text in (f"{PLAIN}# {here.stat().st_ctime_ns}", f"{PLAIN}# edited {here.stat().st_ctime_ns}"):
        Path("game.py").write_text(text)
        for _ in range(2):
            evo.duel("idle", "idle", game="game.py", engine="python")
    assert len(calls) == 2
