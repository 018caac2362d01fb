"""Damaged, copied and busy run folders."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from small_runs import contents, logged, small

import evo
from evo.store.layout import state_path, version_path
from evo.store.players import player_hash
from evo.store.runs import read_saves
from evo.training import loop
from sims.errors import UserError


@pytest.fixture(autouse=True)
def save_every_generation(monkeypatch):
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(os, "fsync", lambda _: None)  # only slow


@pytest.fixture
def run(here):
    """Its last generation made version 3."""
    return evo.train(out="whole", generations=500, callback=lambda now: now.versions == 4, **small())


def flipped(data, bit):
    return data[: bit // 8] + bytes([data[bit // 8] ^ 1 << bit % 8]) + data[bit // 8 + 1 :]


def test_no_flipped_bit_and_no_cut_in_a_saved_player_goes_unnoticed(here):
    evo.save(evo.train(generations=1, **small(config={"network": {"hidden": []}})), "a.safetensors")
    data, chance = Path("a.safetensors").read_bytes(), np.random.default_rng(0)
    for at in (*range(8), *range(8, len(data), 3)):
        for damaged in (flipped(data, 8 * at + int(chance.integers(8))), data[:at])[: 1 if at % 16 else 2]:
            Path("a.safetensors").write_bytes(damaged)
            with pytest.raises(UserError, match=r"a\.safetensors' is damaged"):
                evo.load("a.safetensors")


@pytest.mark.parametrize("harm", ["cut", "flipped", "deleted"])
def test_harm_to_any_file_is_noticed_and_the_run_is_made_whole(run, caplog, harm):
    right = [player_hash(run.version(number).player) for number in range(run.versions)]
    saves = {save.digest for save in read_saves(run.path)[0]}
    for number, (path, data) in enumerate(contents(run.path).items()):
        copy = Path(shutil.copytree(run.path, str(number)))
        victim = copy / path.relative_to(run.path)
        victim.write_bytes(data[: len(data) // 2] if harm == "cut" else flipped(data, 4 * len(data)))
        if harm == "deleted":
            victim.unlink()
        caplog.clear()
        opened = evo.info(copy)
        assert opened.digest in saves and opened.generation >= run.generation - 1
        assert player_hash(opened.version().player) == right[opened.versions - 1]
        try:
            resumed = evo.resume(copy, generations=run.generation, workers=1, force=True)
        except UserError as error:
            # Only if every kept save needs that version.
            assert all(save.versions > int(victim.stem) for save in read_saves(copy)[0])
            assert victim.name in str(error) and "--from" in str(error)
            continue
        assert resumed.digest == run.digest
        assert victim.name in caplog.text or (harm == "deleted" and victim.name.startswith(("state", "config")))
        assert [player_hash(named.player) for named in map(evo.load, (f"{copy}@{n}" for n in range(4)))] == right
        caplog.clear()
        evo.info(copy).metrics()
        assert not caplog.text


@pytest.mark.parametrize("lost", [2, 3])
def test_a_run_that_lacks_a_version_is_not_set_back_unasked(run, cli, lost):
    champion = version_path(run.path, 3).read_bytes()
    version_path(run.path, lost).unlink()
    before = contents(run.path)
    message = cli.refuses("resume", "whole")
    assert contents(run.path) == before and "--from ./whole" in message
    if lost == 3:
        assert evo.resume("whole", generations=run.generation, workers=1, force=True).digest == run.digest
    elif "--force" in message:
        evo.resume("whole", generations=1, workers=1, force=True)
        assert champion in contents(run.path).values()


def test_an_edited_config_is_kept_aside(run):
    (run.path / "config.json").write_text("my notes")
    assert evo.resume(run, workers=1).config == json.loads((run.path / "config.json").read_text())
    assert (run.path / "config-edited-1.json").read_text() == "my notes"


def test_a_damaged_old_version_is_never_played(run, cli):
    version_path(run.path, 1).write_bytes(version_path(run.path, 2).read_bytes())
    assert "another run or version" in cli.refuses("eval", "whole@1")
    assert "damaged" in cli.refuses("eval", "center", "--against", "whole@all")


def test_with_every_save_damaged_the_message_points_to_the_players(run, cli):
    for path in run.path.glob("state-*"):
        path.write_bytes(b"")
    before = contents(run.path)
    for command in ("info", "resume", "eval"):
        assert "versions' with --from" in cli.refuses(command, "whole")
    assert contents(run.path) == before


def test_a_damaged_log_keeps_its_sound_rows_and_is_set_aside(run):
    log, rows = run.path / "metrics.jsonl", logged(run)
    log.write_bytes(cut := log.read_bytes()[:-5])
    assert logged(evo.info(run)) == rows[:-1]
    resumed = evo.resume(run, generations=run.generation + 1)
    assert [row["generation"] for row in resumed.metrics()] == [*range(1, run.generation), run.generation + 1]
    assert (run.path / f"metrics-until-{run.generation}.jsonl").read_bytes() == cut


def test_the_kept_saves_are_the_last_two_and_ever_older_ones():
    for last in (1, 2, 7, 8, 1000, 1023, 1024, 50_001):
        kept = {state_path(Path(), save): save for save in range(last + 1)}.values()
        assert {last, last - 1} <= set(kept) and len(kept) <= 10
        assert last - min(kept) >= min(last // 4, 256)


def test_a_run_can_be_read_and_copied_but_not_shared_while_it_trains(here, run):
    def look(now):
        assert evo.info("a").generation == now.generation
        if now.generation == 1:
            assert evo.evaluate("a", "a@0", matches=2)[0].steps
            for again in (lambda: evo.resume("a"), lambda: evo.train(out="a")):
                with pytest.raises(UserError, match=r"Another process is training|already holds a run"):
                    again()
        if now.versions == 3 and not Path("slow").exists():
            shutil.copytree("a/versions", "slow/versions")

    evo.train(out="a", generations=run.generation, callback=look, **small())
    # This copy took its versions long before its states.
    shutil.copytree("a", "slow", dirs_exist_ok=True, ignore=shutil.ignore_patterns("versions"))
    assert evo.info("slow").versions == 3
    resumed = evo.resume("slow", force=True)
    assert (resumed.digest, logged(resumed)) == (run.digest, logged(run))


def test_train_writes_over_nothing(run, cli):
    Path("notes").mkdir()
    Path("notes/metrics.jsonl").write_text("mine")
    before = contents(".")
    assert "evoduel resume whole" in cli.refuses("train", "--out", "whole")
    assert "not an empty folder" in cli.refuses("train", "--out", "notes")
    assert "not an empty folder" in cli.refuses("train", "--out", "notes/metrics.jsonl")
    assert "Cannot write" in cli.refuses("train", "--out", "notes/metrics.jsonl/run")
    assert contents(".") == before


def test_runs_with_no_name_each_get_a_folder(here):
    inner = []
    outer = evo.train(generations=1, callback=lambda _: inner.append(evo.train(generations=1, **small())), **small())
    assert [outer.path, inner[0].path] == [Path("runs/pushoff-hillclimb-1"), Path("runs/pushoff-hillclimb-2")]


def test_a_resume_with_nothing_to_do_keeps_the_save_before_the_last(here):
    run = evo.train(out="done", generations=3, **small())
    before = contents(run.path)
    evo.resume(run, workers=1)
    assert contents(run.path) == before
