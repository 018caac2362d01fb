import os
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from small_runs import reference

import evo
from evo.loading.players import load_players
from evo.loading.specs import parse, whole_number
from sims.errors import UserError

ODD_NAMES = ["with space", "me@work", "a@1", "a@all", "прогон 走", "x=1,y=2", "center", "old.py", "[1]", "100%"]
ODD_NAMES += [] if os.name == "nt" else ["C:", "12:30", "a:delay=3", "back\\slash", " edge "]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    arguments, promotion, _ = reference()
    return evo.train(out=tmp_path_factory.mktemp("run"), generations=promotion, **arguments)


@pytest.mark.parametrize("name", ODD_NAMES)
def test_any_name_serves_for_a_run_and_for_a_folder_of_bots(here, run, name):
    folder = os.path.join(".", name)  # noqa: PTH118  (a Path would drop the dot)
    shutil.copytree(run.path, folder)
    Path(folder, "bots.py").write_text("def chase(obs):\n    return 0, 0, 0, 0\n")
    champion, first, *every, slow, file, bot = load_players(
        [folder, f"{folder}@0", f"{folder}@all", f"{folder}@0:delay=6,mistakes=0.1",
         f"{folder}/versions/000001.safetensors", f"{folder}/bots.py:chase:delay=2"]
    ).players  # fmt: skip
    assert [named.origin.version for named in (champion, first, *every, slow, file)] == [1, 0, 0, 1, 0, 1]
    assert [named.name for named in every] == [f"{folder}@0", f"{folder}@1"]
    assert (slow.player.delay, slow.player.mistakes, slow.identity) == (6, 0.1, first.identity)
    assert (bot.player.delay, bot.player.player.function.__name__) == (2, "chase")


words = st.text("abcXYZ019_", min_size=1, max_size=6)


@given(
    drive=st.sampled_from(["", "C:\\", "d:/", "\\\\host\\", "/"]),
    folder=st.text("ab @é-", min_size=1, max_size=6).map("no-{}/".format),
    ending=st.sampled_from([("run", None, None), ("run", "12", None), ("run", "all", None), ("b.py", None, "go")]),
    options=st.dictionaries(words.map(str.lower), words, max_size=3),
)
def test_a_spelling_parses_into_the_parts_that_it_was_made_from(drive, folder, ending, options):
    name, version, function = ending
    text = drive + folder + name + (f"@{version}" if version else "") + (f":{function}" if function else "")
    text += ":" + ",".join(f"{key}={value}" for key, value in options.items()) if options else ""
    parsed = parse(text)
    assert (parsed.source, parsed.version, parsed.function) == (drive + folder + name, version, function)
    assert (parsed.text, parsed.options) == (text, options)


HANDICAPS = {
    "delay": st.integers(0, 600), "hold": st.integers(1, 600), "mistakes": st.floats(0, 1),
    "temperature": st.floats(0, 1000),
}  # fmt: skip


@given(
    options=st.fixed_dictionaries({}, optional=HANDICAPS).filter(len), order=st.randoms(),
    case=st.sampled_from([str.lower, str.upper, str.title]), between=st.sampled_from([",", ", ", ":"]),
    equals=st.sampled_from(["=", " = "]),
)  # fmt: skip
def test_handicaps_mean_the_same_however_they_are_typed(options, order, case, between, equals):
    items = [f"{key}{equals}{value}" for key, value in order.sample(sorted(options.items()), len(options))]
    player = evo.load(case(f"classic:{between.join(items)}")).player
    plain = {"delay": 0, "hold": 1, "mistakes": 0, "temperature": 1}
    assert {key: getattr(player, key) for key in plain} == plain | options


PIECES = ["center", "run", "mcts", ".py", ".safetensors", "delay", "mistakes", "all", "1e999", "nan", "-1", "7", "\0"]
PIECES += ["classic:", "hold=", "temperature=", "reluctance=", "master"]


@settings(max_examples=300)
@given(pieces=st.lists(st.sampled_from([*PIECES, *"@:=,/\\ .\n²\ud800", "x" * 300]), max_size=7))
def test_any_text_is_a_player_or_gets_a_message(run, tmp_path, monkeypatch, pieces):
    monkeypatch.chdir(tmp_path)
    if not Path("run").exists():
        shutil.copytree(run.path, "run")
    try:
        assert load_players(["".join(pieces)]).players
    except UserError as error:
        assert len(str(error)) > 20


@given(st.integers(0, 10**6), st.integers(0, 9))
def test_counts_as_people_write_them(digits, zeros):
    count = digits * 10**zeros
    assert {whole_number(text) for text in (f"{count}", f" {count:_} ", f"{digits}e{zeros}", f"{count}.0")} == {count}
