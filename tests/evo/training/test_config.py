import json
import shutil
from pathlib import Path

import pytest
from small_runs import METHODS, small

import evo
from evo.training.config import for_game, resolve_config, stored_config
from evo.training.methods import method_type
from sims import load_game

CONFIG = """\
# Größer, für später
game = "pushoff"
method = "hillclimb"
seed = 1
steps = 2000000000

[network]
hidden = [32, 8]
noise = true

[rules]
kick = 3
"""


def resolved(data, name="config.toml"):
    Path(name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return resolve_config(name).to_tree()


def test_a_file_sets_what_it_says(here):
    tree = resolved(CONFIG)
    assert (tree["seed"], tree["steps"], tree["rules"]) == (1, 2 * 10**9, {"kick": 3})
    assert (tree["network"]["hidden"], tree["network"]["noise"]) == ([32, 8], True)


@pytest.mark.parametrize(
    "written",
    [
        CONFIG.replace("\n", "\r\n"), CONFIG.replace("\n", "\r"), CONFIG.encode("utf-8-sig"), CONFIG.encode("cp1252"),
        CONFIG.replace("\n", "\r\n").encode("utf-16"), CONFIG.encode("utf-16-le"), CONFIG.encode("utf-16-be"),
        CONFIG.replace(" ", "\t").replace("\n", " # why\n\n\t"), CONFIG.rstrip(),
        CONFIG.replace("seed", "Seed").replace("[network]", "[NETWORK]").replace("hillclimb", "HillClimb"),
        *(CONFIG.replace("2000000000", count) for count in ("2e9", "2_000_000_000", "2.0E+9", '"2e9"')),
        CONFIG.replace("[network]\nhidden = [32, 8]\n", 'network.hidden = "32, 8"\nnetwork.'),
    ],
    ids=lambda _: "",
)  # fmt: skip
def test_the_same_config_as_people_write_it(here, written):
    assert resolved(written, "моя @копия.toml") == resolved(CONFIG)


def test_a_value_that_is_not_utf8_is_refused_and_a_stray_byte_garbles_nothing(cli):
    Path("a.toml").write_bytes("out = 'größer'".encode("cp1252"))
    assert "line 1: out has a character that is not UTF-8" in cli.refuses("train", "a.toml")
    Path("a.toml").write_bytes("out = 'größer'".encode() + b" # \xe9")
    assert resolve_config("a.toml").basics.out == "größer"


def test_flags_override_set_which_overrides_the_file(cli):
    Path("a.toml").write_text("seed = 1\ngenerations = 50\nout = 'a'\n[rules]\nkick = 1\nMAX_STEPS = 30\ndive = 2")
    cli.json("train", "a.toml", "--set", "seed=2", "--seed", 3, "--set", "Rules.Kick=4", "--generations", "1e0")
    stored = json.loads(Path("a/config.json").read_text())
    assert (stored["seed"], stored["generations"]) == (3, 1)
    assert [stored["rules"][rule] for rule in ("kick", "max_steps", "dive", "steer")] == [4, 30, 2, 10]


def test_paths_in_a_file_are_taken_from_its_folder(here):
    Path("ex").mkdir()
    Path("ex/bots.py").touch()
    Path("ex/center").touch()
    Path("ex/a.toml").write_text("opponent = ['bots.py:chase', 'center']")
    assert resolve_config("ex/a.toml").basics.opponents == [str(Path("ex/bots.py:chase")), "center"]


@pytest.mark.parametrize("method", METHODS)
def test_a_stored_config_holds_every_default(method):
    tree = json.loads(json.dumps(resolve_config({"method": method}).to_tree()))
    assert stored_config(tree).to_tree() == tree
    fields = {name for name, field in method_type(method).Settings.model_fields.items() if not field.exclude}
    assert set(tree[method]) == fields


def test_a_runs_config_repeats_it_after_the_players_that_it_names_have_trained_on(here):
    evo.train(out="first", generations=1, **small())
    run = evo.train(out="a", generations=1, start="first", opponents="first:delay=2", **small())
    evo.resume("first", generations=500, workers=1, callback=lambda now: now.promoted)
    assert evo.train("a/config.json", out="again", workers=1).digest == run.digest


@pytest.mark.parametrize(("key", "flag"), [("game", "--game"), ("start", "--from"), ("opponents", "--opponent")])
@pytest.mark.parametrize("name", ["sent/config.json", "sent/more.toml", "copy.json"])
def test_a_runs_config_never_runs_code(cli, key, flag, name):
    shutil.copytree(Path(__file__).parents[2] / "data" / "format1" / "league", "sent")
    Path("sent/code.py").write_text("open('marker', 'w')")
    Path(name).write_text(json.dumps({key: "sent/code.py"}) if "json" in name else f"{key} = 'code.py'")
    assert flag in cli.refuses("train", name)


@pytest.mark.parametrize(("game", "method"), [("pushoff", "hillclimb"), ("volley", "ppo")])
def test_the_default_method_is_ppo_unless_the_game_names_another(game, method):
    assert for_game(resolve_config({}), load_game(game)).method == method


def test_a_stored_config_overrides_every_default_of_the_game(here):
    config = for_game(resolve_config({"method": "ppo", "ppo.temperature": 1}), load_game("pushoff"))
    Path("config.json").write_text(json.dumps(config.to_tree()))
    assert for_game(resolve_config("config.json"), load_game("pushoff")).learning() == config.learning()


def test_settings_of_another_method_get_a_notice(caplog):
    for_game(resolve_config({"classic": {"mutants": 5}}), load_game("tictactoe"))
    assert "[classic] settings have no effect" in caplog.text


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("\nsede = 1", ["a.toml, line 2", "Did you mean 'seed'?"]),
        ("hiden = [3]", ["line 1", "Did you mean 'network.hidden'?"]),
        ("[netwrok]\nhidden = [3]", ["line 2", "Did you mean 'network'?"]),
        ("[network]\n\nhiden = [3]", ["line 3", "Did you mean 'network.hidden'?"]),
        ("[network]\nseed = 3", ["line 2", "above every section"]),
        ("[network]\nlayout = 'casade'", ["line 2", "Did you mean 'cascade'?"]),
        ("[network]\nhidden = [4, -4]", ["line 2", "network.hidden cannot be -4"]),
        ("method = 'league'\n[league]\npopulation = 33", ["line 3", "league.population cannot be 33", "multiple of 2"]),
        ("[rules]\nkik = 3", ["Did you mean 'kick'?"]),
        ("game = ''", ["line 1", "game cannot be ''"]),
        ("```toml\nseed = 1\n```", ["line 1", "code fence"]),
        ("seed =\u00a01", ["line 1", "no-break space"]),
        ("network = 3", ["line 1", "is a section"]),
        ("method = 'leage'", ["line 1", "Did you mean 'league'?"]),
        ("seed = 1\nSEED = 2", ["line 2", "given twice"]),
        ("seed = 1\nseed = 2", ["line 2", "seed = 2"]),
        ("seed = 1.5", ["line 1", "seed cannot be 1.5"]),
        ("minutes = true", ["line 1", "minutes cannot be true"]),
        ("steps = 1,000", ["line 1", "1_000"]),
        ("method = league", ["line 1", "Put text in quotes"]),
        ("method = \u201cleague\u201d", ["line 1", "straight quotes"]),
        ("[network]\nnoise = True", ["line 2", "lower case"]),
        ('out = "C:\\Users\\me"', ["line 1", "single quotes"]),
        ('out = "runs\\new"', ["line 1", "single quotes"]),
        ("a = " + "[" * 5000, ["not a valid config", "nested too deeply"]),
        ("a" + ".a" * 2000 + " = 1", ["nested too deeply"]),
        ("\0\1\2\0\0", ["not a text file"]),
    ],
    ids=lambda value: repr(value)[:30] if isinstance(value, str) else "",
)
def test_a_wrong_file_gets_its_cause_and_line(cli, text, parts):
    Path("a.toml").write_text(text, encoding="utf-8")
    message = cli.refuses("train", "a.toml")
    assert all(part in message for part in parts), message
