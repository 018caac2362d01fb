import os
from pathlib import Path

import numpy as np
import pytest
from viewing import changed_replay, saved_network

import evo
from evo.store.documents import read_document, write_document
from evo.store.replays import MAX_REPLAY_BYTES, RecordedSeat, read_replay, state_hash, write_replay
from sims.float32 import records
from sims.match import PlainMatch

FORMAT_1 = Path(__file__).parents[2] / "data" / "format1"


@pytest.fixture
def path(here):
    evo.evaluate("center", "idle", matches=2, workers=1, record="all")
    return min(Path("all").iterdir())


def test_every_match_is_recorded_as_it_was_counted(cli):
    player = f"{saved_network()}:delay=2,mistakes=0.1"
    arguments = "eval", player, "--against", "random", "--matches", 70, "--workers", 1, "--record"
    (result,) = cli.json(*arguments, "all")["results"]
    replays = [read_replay(path) for path in sorted(Path("all").iterdir())]
    winners = [replay.seats[replay.outcome - 1].name for replay in replays if replay.outcome < 3]
    assert len(replays) == 70 and sum(len(replay.actions) for replay in replays) == result["steps"]
    assert (winners.count(player), winners.count("random")) == (result["wins"], result["losses"])
    for replay in (replays[0], replays[69]):
        match = PlainMatch(replay.game.load("", None), replay.seed)
        for pair in replay.actions.tolist():
            match.step(*([bits >> button & 1 for button in range(4)] for bits in pair))
        assert (match.outcome, state_hash(records.to_words(match.state))) == (replay.outcome, replay.final_hash)
    cli.ok(*arguments, "lost", "--only-losses")
    lost = sorted(path.name for path in Path("lost").iterdir())
    assert 0 < len(lost) == result["losses"] and lost == sorted(path.name for path in Path("all").glob("*-loss.*"))


def test_a_bot_in_plain_python_is_recorded_too(cli):
    Path("bot.py").write_text(
        "import random\n\ndef act(obs):\n    return [random.random() < 0.7, False, False, False]\n"
    )
    (result,) = cli.json("eval", "bot.py", "--against", "idle", "--matches", 4, "--record", "all")["results"]
    assert sum(len(read_replay(path).actions) for path in Path("all").iterdir()) == result["steps"]
    assert all(evo.replay(path, out="steps.csv") for path in Path("all").iterdir())


def test_another_match_of_the_same_name_is_kept(path):
    before = path.read_bytes()
    assert write_replay(path.parent, path.stem, read_replay(path)) == path
    assert write_replay(path.parent, path.stem, changed_replay(path, seed=1)) != path
    assert path.read_bytes() == before


def test_recording_is_refused_before_any_match(cli):
    Path("file").touch()
    assert "is a file" in cli.refuses("eval", "idle", "--record", "file")
    assert "Add --record" in cli.refuses("eval", "idle", "--only-losses")
    assert "100,000" in cli.refuses("eval", "idle", "--record", "all", "--matches", "1e6")


def test_damaged_and_foreign_files_get_one_message(cli, path):
    whole = path.read_bytes()
    for data in (b"", whole[:-5], whole[:-1] + bytes([whole[-1] ^ 1]), b"GIF89a" * 50, b"{}"):
        Path("bad.replay").write_bytes(data)
        assert "damaged" in cli.refuses("replay", "bad.replay", "--out", "a.csv")
    os.truncate("bad.replay", MAX_REPLAY_BYTES + 1)
    assert "limit" in cli.refuses("replay", "bad.replay")
    assert "not a replay" in cli.refuses("replay", saved_network())
    assert "not volley" in cli.refuses("replay", path, "--game", "volley")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"format": 4}, "Upgrade"),
        ({"seed": 2**40}, "damaged"),
        ({"outcome": 7}, "damaged"),
        ({"outcome": 1.0}, "damaged"),
        ({"seats": []}, "damaged"),
        ({"seats": [{"name": "a", "identity": "bot:idle", "delay": -1}] * 2}, "delay"),
        ({"actions": [[0, 0]]}, "damaged"),
        ({"actions": np.zeros((3, 2), np.float32)}, "damaged"),
        ({"actions": np.full((3, 2, 4), np.nan, np.float32)}, "damaged"),
        ({"actions": np.zeros((3, 2, 17), np.float32)}, "damaged"),
        ({"actions": np.zeros((), np.int32)}, "damaged"),
        ({"actions": np.zeros(3, np.int32)}, "not those of pushoff"),
        ({"actions": np.zeros((1_000_001, 2), np.uint16)}, "1,000,000 steps"),
        ({"game": {"name": "evil.py", "version": 1, "rules": {}}}, "not built in"),
        ({"game": {"name": "pushoff", "version": 1, "rules": {"dt": float("nan")}}}, "rules.dt"),
    ],
)
def test_contents_that_no_match_could_have_are_refused(cli, path, changes, words):
    write_document(path, "replay", read_document(path, "replay") | changes)
    assert words in cli.refuses("replay", path, "--out", "a.csv")


def test_a_name_cannot_steer_a_terminal():
    assert RecordedSeat("\x1b[2Ja\0", "").name == "?[2Ja?"


@pytest.mark.parametrize("name", ["pushoff.replay", "tictactoe.replay"])
def test_replays_of_format_1_still_end_as_recorded(here, name):
    assert evo.replay(FORMAT_1 / name, out="steps.csv")
