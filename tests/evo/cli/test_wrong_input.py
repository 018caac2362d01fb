"""Each gets status 2, one message, and no file."""

import shlex
from pathlib import Path

import pytest
from small_runs import small

import evo

CASES = {
    "trian": "Did you mean 'train'?",
    "train --generation 3": "Did you mean '--generations'?",
    "train a.toml b.toml": "nexpected argument 'b.toml'",
    "train confg.toml": "Did you mean 'config.toml'?",
    "train runs": "is a folder",
    "train --method hilclimb": "Did you mean 'hillclimb'?",
    "train --game pushof": "Did you mean 'pushoff'?",
    "train --game missing.py": "no game file",
    "train --opponent centre": "Did you mean 'center'?",
    "train --from center": "needs a trained network",
    "train --from runs/first@all": "One player is needed",
    "train --method classic --neat-config config.toml": "is for --method neat",
    "train --set kick": "KEY=VALUE",
    "train --set rules.kik=3": "Did you mean 'kick'?",
    "train --set rules.kick=far": "must be a number",
    "train --set rules.max_steps=2.5": "whole number",
    "train --set rules.kick=nan": "finite",
    "train --set rules.dt=0": "must be from",
    "train --set hillclimb.mutant=3": "Did you mean 'hillclimb.mutants'?",
    "train --set hillclimb.mutants=1e9": "less than or equal to 65536",
    "train --set network.hidden=[1e9]": "less than or equal to 8192",
    "train --set network.hidden=[4000,4000]": "up to 1,000,000 connections",
    "train --set hillclimb.mutants=65536 --set network.hidden=[300]": "random numbers at once",
    "train --set gauntlet.error_rate=inf": "finite",
    "train --minutes nan": "cannot be nan",
    "train --minutes inf": "cannot be inf",
    "train --minutes -inf": "cannot be -inf",
    "train --minutes 0": "greater than 0",
    "train --generations 0": "cannot be 0",
    "train --generations 2.5": "not a whole number",
    "train --steps -1e9": "cannot be -1000000000",
    "train --steps 1e30": "less than",
    "train --seed -1": "seed cannot be -1",
    "train --workers 0": "workers cannot be 0",
    "train --out " + "x" * 300: "Cannot write",
    "resume runs/frist": "Did you mean 'runs/first'?",
    "resume runs": "Did you mean 'runs/first'?",
    "resume config.toml": "not a run folder",
    "resume runs/first --workers -1": "workers must be",
    "resume runs/first --game volley": "for the game pushoff",
    "resume runs/first --seed 2": "has no flag --seed",
    "resume --set rules.kick=3 runs/first": "evoduel train --from runs/first --method hillclimb --set rules.kick=3",
    "bench --method league": "Choose from: ppo",
    "exploit center --method neat": "kind of attacker",
    "info": "required",
    "info RUNS/first/x/y": "no run at",
    "info " + "x" * 300: "no run at",
    "eval centre": "Did you mean 'center'?",
    "eval runs/frist": "Did you mean 'runs/first'?",
    "eval runs/first@99": "there is no version 99",
    "eval runs/first@last": "'all' after @",
    "eval runs/first/state-0.safetensors": "is a run state, not a saved player",
    "eval center:dealy=3": "Did you mean 'delay'?",
    "eval center:delay=-1": "from 0 to 600",
    "eval center:delay=1.5": "whole number",
    "eval center:mistakes=nan": "from 0 to 1",
    "eval center:delay=1,delay=2": "twice",
    "eval ''": "empty",
    "eval center --matches 0": "matches must be",
    "eval center --matches 1e12": "matches must be",
    "eval center --seed -3": "seed must be",
    "eval center --set kick=3": "Did you mean 'rules.kick'?",
    "bench --seconds nan": "seconds must be",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    evo.train(out=folder / "runs" / "first", generations=1, **small())
    (folder / "config.toml").touch()
    return folder


@pytest.mark.parametrize("command", CASES, ids=lambda command: command[:50])
def test_wrong_input(cli, project, monkeypatch, command):
    monkeypatch.chdir(project)
    message = cli.refuses(*shlex.split(command))
    assert CASES[command] in message.replace(str(Path("runs/first")), "runs/first")
    assert message.count("\n") == 1
