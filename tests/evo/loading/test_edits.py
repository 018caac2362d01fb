"""A trained player keeps playing as it did while its game is edited."""

import enum
import shlex
import shutil
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pushoff_reference import random_network
from race import RACE

import evo
from evo.loading.edits import fitted
from evo.loading.named import NamedPlayer
from evo.loading.players import load_players
from evo.nets.network import cascade, layered
from evo.store.documents import encode_document, read_document
from evo.store.games import GameStamp
from evo.store.players import SavedPlayer
from sims import load_game

GAME = "--game", "my race.py"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("race")
    (folder / GAME[1]).write_text(RACE)
    evo.train(
        game=folder / GAME[1],
        out=folder / "r",
        generations=150,
        method="hillclimb",
        settings={"rules.stride": 0.04},
        workers=1,
    )
    return folder


@pytest.fixture
def before(cli, trained):
    shutil.copytree(trained, ".", dirs_exist_ok=True)
    return score(cli, "r")


def score(cli, player):
    return cli.json("eval", player, *GAME, "--against", "idle", "--matches", 200, "--workers", 1)["results"][0]["score"]


def edit(*changes):
    text = RACE
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    Path(GAME[1]).write_text(text)


def run_hint(cli, message):
    flags = "--method", "hillclimb", "--generations", 1, "--out", "new", "--workers", 1
    return cli.json(*shlex.split(message.rpartition("evoduel ")[2]), *flags)


def test_a_comment_is_a_notice_but_resume_stays_exact(cli, before):
    edit(("def start", "# a comment\ndef start"))
    assert score(cli, "r") == before > 0.7
    told = cli.ok("export", "r", *GAME).err
    assert "trained before my race.py changed" in told and "stride=0.04" in Path("player.py").read_text()
    assert run_hint(cli, cli.refuses("resume", "r", *GAME))["game"] == "race"


def test_added_and_reordered_names_keep_the_champion(cli, before):
    edit(
        ("    up: bool\n    down: bool", "    down: bool\n    wave: bool\n    up: bool"),
        ("    me: float\n    foe: float", "    clock: float\n    foe: float\n    me: float"),
        ("Observation(me=", "Observation(clock=float(s.t), me="),
        ('name="race"', 'name="race", scale={"me": 4.0}'),
    )
    assert score(cli, "r") == before
    arguments = "--method", "hillclimb", "--set", "rules.stride=0.04", "--generations", 1, "--out", "new", "--json"
    assert "New, and unused so far: clock, wave." in cli.ok("train", "--from", "r", *GAME, *arguments).err
    assert score(cli, "new@0") == before
    once = evo.load("r", game=GAME[1])
    assert evo.evaluate(once, "idle", matches=200, workers=1)[0].score == before


def test_a_lost_name_is_refused_except_by_a_new_run(cli, before):
    edit(("foe", "other"))
    message = cli.refuses("eval", "r:delay=1", *GAME)
    assert "no longer has: foe" in message
    run_hint(cli, message)
    np.testing.assert_array_equal(
        evo.info("new").version(0).player.parameters, evo.info("r").version().player.parameters
    )


def test_a_new_run_says_what_it_does_not_keep(cli, before):
    arguments = "train", "--from", "r", *GAME, "--generations", 1, "--workers", 1, "--json"
    assert "'r' was trained with hillclimb, and this run uses league" in cli.ok(*arguments, "--method", "league").err
    told = cli.ok(*arguments, "--method", "hillclimb", "--set", "network.hidden=4", "--set", "network.memory=0").err
    assert "was trained with" not in told and "so network.hidden has no effect" in told


def test_a_file_without_names_says_so(cli, before):
    evo.save("r", path := Path("old.safetensors"), game=GAME[1])
    tree = read_document(path, "saved player")
    for key in ("signature", "set_rules", "float32", "data_files"):
        del tree["game"][key]
    path.write_bytes(encode_document(path, "saved player", tree | {"format": 1}))
    edit(("def start", "# a comment\ndef start"))
    assert "Say which value you want" in cli.refuses("eval", path, *GAME)
    words = "eval", path, *GAME, "--matches", 2, "--set", "rules.stride=0.04"
    assert "matched by position" in cli.ok(*words).err
    edit(("    down: bool", "    down: bool\n    wave: bool"))
    assert "without their names" in cli.refuses(*words)


@pytest.mark.parametrize(("given", "played"), [({}, 0.07), ({"rules.stride": 0.05}, 0.05), ({"rules.Stride": 1}, 1)])
def test_the_files_rules_win_unless_training_was_given_them(here, given, played):
    edit()
    evo.train(game=GAME[1], out="r", generations=1, method="hillclimb", settings=given, workers=1)
    evo.save("r", "saved.safetensors", game=GAME[1])
    evo.resume("r", game=GAME[1], generations=2, workers=1)
    edit(("= 0.05", "= 0.07"))
    evo.train(game=GAME[1], start="r", out="next", generations=1, method="hillclimb", workers=1)
    for player in ("r", "r@0", "next"):
        assert load_players([player], GAME[1]).game.rules.stride == played
    assert load_players(["r"], GAME[1], {"stride": 2}).game.rules.stride == 2


READERS = {
    "text": "import pathlib; LEVEL = pathlib.Path(__file__).with_name('level').read_text()",
    "numpy": "import numpy; LEVEL = numpy.loadtxt('level', dtype=str)",
    "in a match": "def uniform(*given, draw=uniform):\n    with open('level'): return draw(*given)",
    "picture": "import pygame; LEVEL = pygame.image.load('level', 'a.ppm')",
}


@pytest.mark.parametrize("reader", READERS)
def test_a_file_that_the_game_reads_is_part_of_it(cli, reader):
    Path("level").write_text("P6 1 1 255 abc")
    plain = RACE.replace("float32=True", "float32=False")
    Path(GAME[1]).write_text(f"{plain}\n{READERS[reader]}\nopen('log', 'a').write('loaded'); open('log')")
    arguments = {"game": GAME[1], "workers": 1, "engine": "python"}
    evo.train(out="r", generations=1, method="classic", settings={"classic.mutants": 2}, **arguments)
    assert list(evo.resume("r", generations=2, **arguments).stamp.data_files) == ["level"]
    Path("level").write_text("P6 1 1 255 xyz")
    assert "'level', which the game reads, has changed" in cli.refuses("resume", "r", *GAME)


def game_with(seen, members, controls, scale):
    """Only its encoding is used."""
    move = enum.Enum("Move", members)
    kinds = {"move": move, "fire": bool, "jump": bool, "steer": float}
    types = NamedTuple("Seen", [(n, float) for n in seen]), NamedTuple("Does", [(n, kinds[n]) for n in controls])
    return replace(
        load_game("pushoff"), observation=types[0], buttons=types[1], scale=scale, mirror=None, position=None
    )


def outputs_of(network, game, seen, extras):
    """Worked out in float64, by name. `extras` are the noise and the memory."""
    values = [seen[each.name] * each.scale for each in game.encoding.inputs] + extras
    for index, node in enumerate(network.topology.nodes):
        total = network.bias(index) + np.dot(network.weights(index), [values[source] for source in node.sources])
        values.append(max(total, 0) if node.activation == "relu" else total)
    names = [*game.encoding.output_names, *range(2 * network.topology.memory)]
    return dict(zip(names, (values[at] for at in network.topology.outputs), strict=True))


@settings(max_examples=25)
@given(
    seen=st.permutations("abcd"), members=st.permutations("LRU"), seed=st.integers(0, 99), memory=st.integers(0, 2),
    controls=st.permutations(["move", "fire", "jump", "steer"]), noise=st.booleans(), is_layered=st.booleans(),
)  # fmt: skip
def test_every_output_keeps_its_value_under_its_name(seen, members, controls, seed, memory, noise, is_layered):
    old = game_with("abc", ["L", "R"], ["fire", "move"], {"a": 2.0})
    new = game_with(seen, members, controls, {"a": 0.5, "b": -3.0})
    sizes = old.inputs + noise + memory, [5, 4] if is_layered else 5, old.outputs + 2 * memory
    wiring = (layered if is_layered else cascade)(*sizes, "relu", "identity")
    network = random_network(replace(wiring, memory=memory, hold=3, temperatures=(0.5, 1.0, 2.0)), seed)
    named, _ = fitted(NamedPlayer.of("a", SavedPlayer(network, GameStamp.of(old))), new, for_training=False)
    numbers = np.random.default_rng(seed).normal(size=4 + noise + memory).tolist()
    arguments = dict(zip("abcd", numbers, strict=False)), numbers[4:]
    was, now = outputs_of(network, old, *arguments), outputs_of(named.player, new, *arguments)
    assert {name: now[name] for name in was} == pytest.approx(was, rel=1e-4, abs=1e-4)
    assert now["jump"] < 0.5 and now["steer"] == 0 and now["move.U"] < max(now["move.L"], now["move.R"])
    topology = named.player.topology
    temperatures = {"fire": 0.5, "move.L": 1, "move.R": 2, "move.U": 0, "jump": 0, "steer": 0}
    assert dict(zip(new.encoding.output_names, topology.temperatures, strict=True)) == temperatures
    assert (topology.memory, topology.hold, topology.takes_noise(new)) == (memory, 3, noise)
    if is_layered:
        assert topology.nodes == layered(topology.inputs, [5, 4], len(topology.outputs), "relu", "identity").nodes


def test_a_changed_mirror_is_told_of(caplog, here):
    evo.save("classic", "a.safetensors")
    evo.load("a.safetensors", game=replace(load_game("pushoff"), mirror=None))
    assert "The mirror has changed" in caplog.text
