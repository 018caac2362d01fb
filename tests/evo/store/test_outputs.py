"""One rule for all that is written: no run's file, no input and no read-only file is replaced."""

import csv
import os
import shutil
from pathlib import Path

import pytest
from small_runs import contents

import evo
from evo.store.outputs import Output
from evo.store.spreadsheets import encode_csv

RUN = Path(__file__).parents[2] / "data" / "format1" / "league"
WRITERS = {
    "a.safetensors": ("exploit", "classic", "--generations", 1, "--matches", 2, "--workers", 1),
    "a.py": ("export", "classic"),
    "a.csv": ("watch", "idle"),
    "a.html": ("report", "run", "--matches", 2, "--workers", 1),
}
needs_links = pytest.mark.skipif(os.name == "nt", reason="links need a privilege")


@pytest.fixture
def run(here):
    return shutil.copytree(RUN, Path("run"))


@pytest.mark.parametrize(
    "name",
    ["versions/000001.safetensors", "versions/000099.safetensors", "versions/../state-0.safetensors",
     "state-7.safetensors", "config.json", "METRICS.jsonl", ".lock"],
)  # fmt: skip
def test_a_runs_files_are_refused_whether_or_not_they_exist_yet(run, name):
    before = contents(run)
    with pytest.raises(evo.UserError, match="belongs to the run"):
        evo.save("classic", run / name)
    assert contents(run) == before


def test_other_files_may_go_in_a_run_folder_but_not_among_its_versions(cli, run):
    evo.save(run, run / "best.safetensors")
    assert evo.load(run / "best.safetensors").identity == evo.load(run).identity
    assert "belongs to the run" in cli.refuses("eval", "idle", "--record", "run/versions/replays")
    assert "belongs to the run" in cli.refuses("train", "--out", "run/versions/inner")


@needs_links
@pytest.mark.parametrize("name", WRITERS)
def test_every_command_refuses_a_link_into_a_run_and_a_read_only_file(cli, run, name):
    before = contents(run)
    Path(name).symlink_to("run/versions/000001.safetensors")
    assert "belongs to the run" in cli.refuses(*WRITERS[name], "--out", name)
    Path(name).unlink()
    Path(name).touch(0o444)
    assert "read-only" in cli.refuses(*WRITERS[name], "--out", name)
    assert contents(run) == before and not Path(name).read_bytes()


@needs_links
def test_an_input_is_refused_under_any_name(here):
    evo.save("classic", "a.safetensors")
    Path("link.safetensors").symlink_to("a.safetensors")
    for player in ("a.safetensors:delay=2", "link.safetensors", evo.load("a.safetensors")):
        with pytest.raises(evo.UserError, match="is an input"):
            evo.save(player, here / "a.safetensors")


@needs_links
def test_a_link_is_written_through(cli):
    Path("a.csv").symlink_to("elsewhere/real.csv")
    cli.ok("watch", "idle", "--out", "a.csv")
    Path("elsewhere/real.csv").write_text("mine")
    Path("elsewhere/real.csv").chmod(0o600)
    cli.ok("watch", "idle", "--out", "a.csv", "--force")
    assert Path("a.csv").is_symlink() and Path("elsewhere/real.csv").read_text().startswith("step,")
    assert Path("elsewhere/real.csv").stat().st_mode & 0o777 == 0o600
    Path("loop.csv").symlink_to("loop.csv")
    assert "Cannot write" in cli.refuses("watch", "idle", "--out", "loop.csv")


@pytest.mark.parametrize("name", ["a.py", "a.html"])
@pytest.mark.usefixtures("brief_reports")
def test_a_command_replaces_only_what_it_left_unless_forced(cli, run, name):
    words = (*WRITERS[name], "--out", name)
    cli.ok(*words)
    cli.ok(*words)
    Path(name).write_bytes(edited := Path(name).read_bytes() + b"\n")
    assert "--force" in cli.refuses(*words) and Path(name).read_bytes() == edited
    cli.ok(*words, "--force")
    assert Path(name).read_bytes() != edited


def test_another_commands_file_and_a_copy_and_an_edit_during_the_work_are_kept(here):
    Output("a", "save").write(b"champion")
    shutil.copy("a", "copy")
    for name, command in (("a", "exploit"), ("copy", "save")):
        with pytest.raises(evo.UserError, match="--force"):
            Output(name, command)
    output = Output("a", "save")
    Path("a").write_bytes(b"edited")
    with pytest.raises(evo.UserError, match="--force"):
        output.write(b"other")
    assert Path("a").read_bytes() == b"edited"


def test_a_read_only_run_does_not_go_on(cli, run):
    (run / "state-0.safetensors").chmod(0o444)
    before = contents(run)
    status, _, message = cli("resume", run, "--generations", 99)
    assert status == 2 and "read-only" in message and contents(run) == before


def test_text_never_reaches_a_spreadsheet_as_a_formula(here):
    formulas = ["@SUM(A1)", "=1+1", "+A1", "-A1", " =A1", "\t=A1"]
    rows = [{"=name": value} for value in [*formulas, -1.5, "-2", "e2-e4", "a\r=A1"]]
    Path("a.csv").write_bytes(encode_csv(rows, ["step"]))
    with Path("a.csv").open(newline="") as file:
        steps, cells = zip(*csv.reader(file), strict=True)
    assert cells == ("'=name", *(f"'{text}" for text in formulas), "-1.5", "-2", "e2-e4", "a\n=A1")
    assert set(steps) == {"step", ""}
