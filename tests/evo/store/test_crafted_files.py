"""Files with a good checksum and bad contents, as another program or a later evoduel might write them."""

import os
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from pushoff_reference import random_network
from small_runs import small

import evo
from evo.nets.network import cascade, layered
from evo.players.handicap import Handicapped, handicap_of, unhandicapped
from evo.store import documents
from evo.store.documents import encode_document, read_document, tree_hash, write_document
from sims.errors import UserError

trees = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
    | arrays(st.sampled_from(["f4", "f8", "i4", "u8", "?"]), array_shapes(min_dims=0, min_side=0, max_side=3)),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab\"é"), inner, max_size=3),
    max_leaves=8,
)  # fmt: skip


@given(tree=trees)
def test_any_tree_comes_back_as_it_was(tmp_path, tree):
    write_document(tmp_path / "a", "test", {"tree": tree})
    loaded = read_document(tmp_path / "a", "test")["tree"]
    np.testing.assert_equal(loaded, tree)
    assert tree_hash(loaded) == tree_hash(tree)


delays, holds = st.integers(0, 600), st.integers(1, 600)


@st.composite
def players(draw):
    layout, hidden = draw(st.sampled_from([layered, cascade])), draw(st.integers(1, 20))
    noise, memory = draw(st.booleans()), draw(st.integers(0, 3))
    wiring = layout(13 + noise + memory, [hidden] if layout is layered else hidden, 4 + 2 * memory)
    temperatures = draw(st.just(()) | st.tuples(*[st.floats(0, 100)] * 4))
    wiring = replace(wiring, memory=memory, delay=draw(delays), hold=draw(holds), temperatures=temperatures)
    network = st.just(random_network(wiring, hidden))
    return draw(network | st.builds(Handicapped, network, delays, st.floats(0, 1), holds, st.floats(0, 1000)))


def described(player):
    network = unhandicapped(player)
    wiring = [getattr(network.topology, field.name) for field in fields(network.topology)]
    return type(player), wiring, network.parameters.tobytes(), vars(handicap_of(player)) | {"player": None}


@given(player=players())
def test_any_player_comes_back_as_it_was(tmp_path, player):
    evo.save(player, tmp_path / "a.safetensors")
    assert described(evo.load(tmp_path / "a.safetensors").player) == described(player)


@given(player=players(), place=st.floats(0, 1, exclude_max=True), bit=st.integers(0, 7), cut=st.booleans())
def test_a_cut_or_a_flipped_bit_never_gives_another_player(tmp_path, player, place, bit, cut):
    evo.save(player, path := tmp_path / "a.safetensors", force=True)
    data = bytearray(path.read_bytes())
    data[at := int(place * len(data))] ^= 1 << bit
    path.write_bytes(data[:at] if cut else data)
    try:
        assert described(evo.load(path).player) == described(player)
    except UserError as error:
        assert "is damaged" in str(error)


def rewrite(path, kind, key, value):
    tree = node = read_document(path, kind)
    *parents, last = key.split(".")
    for parent in parents:
        node = node[parent]
    node[last] = value(node[last]) if callable(value) else value
    path.write_bytes(encode_document(path, kind, tree))


def nested(depth):
    return [nested(depth - 1)] if depth else []


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("format", 4, "format 4, and this evoduel reads up to 3. Upgrade"),
        ("format", 0, "there is no format 0"),
        ("kind", "replay", "is a replay, not a saved player"),
        ("player.parameters", lambda p: p * np.nan, "a NaN weight"),
        ("player.parameters", lambda p: p + np.inf, "an infinite weight"),
        ("player.parameters", lambda p: p[:-1], "needs 40 parameters"),
        ("player.sources", lambda s: s + 2, "has a cycle"),
        ("player.sources", lambda s: s - 1, "negative position"),
        ("player.counts", lambda c: c * 10**6, "do not add up"),
        ("player.counts", np.zeros(9000, np.int32), "up to 8,192 neurons"),
        ("player.inputs", 10**12, "up to 4,096 inputs"),
        ("player.outputs", [15, 16, 17, 99], "not one of its values"),
        ("player.outputs", [15], "cannot play pushoff"),
        ("player.activations", ["os.system"] * 6, "unknown function"),
        ("player.memory", 3, "each with an input and two outputs"),
        ("player.hold", 0, "hold must be"),
        ("player.temperatures", [1.0], "a temperature, 0 or more, for each output"),
        ("player.temperatures", [float("nan")] * 4, "a temperature, 0 or more, for each output"),
        ("game.signature.inputs", [["x", float("inf"), False]], "a scale is not finite"),
        ("player.type", "oracle", "Upgrade evoduel"),
        ("origin.met", nested(40), "nested more than 32 deep"),
        ("game.name", "os", "not built in"),
        ("game.rules.dt", 0, "rules.dt must be from"),
        ("game.rules.kick", float("nan"), "must be a finite number"),
    ],
)
def test_each_fault_in_a_player_has_its_own_message(cli, key, value, message):
    evo.save(random_network(layered(13, [2], 4), 0), "a.safetensors")
    rewrite(Path("a.safetensors"), "saved player", "game.set_rules", ["dt", "kick"])
    rewrite(Path("a.safetensors"), "saved player", key, value)
    assert message in cli.refuses("eval", "a.safetensors", "--matches", 2)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("run.config.seed", np.array(3)), ("run.config.opponents", 3), ("run.seconds", "x"), ("run.versions", 0),
        ("run.state", {}), ("run.state.method", None), ("run.state.method.pool", []),
        ("run.state.method.pool", lambda pool: [member | {"score": "x"} for member in pool]),
    ],
)  # fmt: skip
def test_a_state_that_does_not_fit_gets_a_message(cli, key, value):
    evo.train(generations=1, out="a", **small())
    for path in Path("a").glob("state-*"):
        rewrite(path, "run state", key, value)
    assert cli.refuses("resume", "a", "--generations", 2).startswith("error: 'a")


def test_a_player_of_another_game_is_refused(cli):
    evo.save(random_network(layered(13, [2], 4), 0), "a.safetensors")
    assert "is for the game pushoff, not volley" in cli.refuses("eval", "a.safetensors", "--game", "volley")


def test_a_stored_file_never_gets_a_game_imported(cli):
    Path("trap.py").write_text("open('imported', 'w')")
    evo.train(generations=1, out="a", **small())
    for path, kind, stamp in [
        *((path, "run state", "run.stamp") for path in Path("a").glob("state-*")),
        *((path, "saved player", "game") for path in Path("a/versions").iterdir()),
    ]:
        rewrite(path, kind, stamp, lambda old: old | {"name": "trap.py", "file_name": "trap.py", "source_hash": "0"})
    for command in ("eval", "resume"):
        assert "--game trap.py" in cli.refuses(command, "a")


@pytest.mark.parametrize("identity", ["bot:trap.py", "bot:foe", "file:0:act"])
def test_a_stored_opponent_is_never_looked_for_outside_the_run(cli, identity):
    Path("trap.py").write_text("open('imported', 'w')")
    evo.train(generations=1, out="foe", **small())
    evo.train(generations=1, out="a", **small(opponents="center"))
    for path in Path("a").glob("state-*"):
        rewrite(path, "run state", "run.opponents", lambda old: [old[0] | {"identity": identity}])
    assert "Give it again" in cli.refuses("resume", "a", "--generations", 2)


def test_files_of_other_programs_and_huge_files_are_refused(cli, monkeypatch):
    safetensors.numpy.save_file({"w": np.zeros(3)}, "torch.safetensors")
    Path("header.safetensors").write_bytes(b"\xff" * 64)
    for name in ("torch", "header"):
        assert "not a saved player of evoduel's" in cli.refuses("eval", f"{name}.safetensors")
    monkeypatch.setattr(documents, "MAX_FILE_BYTES", 63)
    assert "larger than the limit" in cli.refuses("eval", "header.safetensors")
    with pytest.raises(UserError, match="too large to be saved"):
        write_document(Path("big"), "test", {"a": np.zeros(8)})


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_links_out_of_a_run_are_neither_read_nor_written_through(cli):
    evo.train(generations=1, out="a", **small())
    Path("precious").write_text("mine")
    for name in (".state-0.safetensors.tmp", ".config.json.tmp"):
        Path("a", name).symlink_to("../precious")
    cli.json("resume", "a", "--generations", 2)
    for name in ("metrics.jsonl", "versions", "state-0.safetensors"):
        Path("a", name).rename("outside")
        Path("a", name).symlink_to("../outside")
        assert "outside the run folder" in cli.refuses("resume", "a", "--generations", 3)
        Path("a", name).unlink()
        Path("outside").rename(Path("a", name))
    assert Path("precious").read_text() == "mine"
