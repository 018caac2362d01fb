"""Fixtures for every test: an empty working folder, and the command run in this process."""

import compileall
import gc
import json
import os
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from evo.cli.main import main

os.environ.setdefault("MPLBACKEND", "Agg")
os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
os.environ.setdefault("SDL_AUDIODRIVER", "dummy")

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Compiled kernels keep millions of objects alive, and Python's usual threshold would visit them over and over.
gc.set_threshold(50_000, 20, 100)


def pytest_configure(config):
    """Under PYTHONDONTWRITEBYTECODE, every process that a test starts would compile the source anew."""
    if not hasattr(config, "workerinput"):
        for package in ("evo", "sims"):
            compileall.compile_dir(config.rootpath / package, quiet=2)


def pytest_sessionfinish():
    gc.freeze()  # It spares pytest's and Python's last collections.


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


class Cli:
    """Runs `evoduel` with these arguments, which may be paths or numbers."""

    def __init__(self, capture):
        self._capture = capture

    def __call__(self, *arguments):
        self._capture.readouterr()
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:  # --help and --version
            status = stop.code
        return Outcome(status, *self._capture.readouterr())

    def ok(self, *arguments):
        outcome = self(*arguments)
        assert outcome.status == 0, outcome.err
        return outcome

    def json(self, *arguments):
        return json.loads(self.ok(*arguments, "--json").out)

    def refuses(self, *arguments):
        """The message, after checking that there is just one, with status 2, and that no file was made."""
        before = set(Path().rglob("*"))
        status, out, err = self(*arguments)
        assert (status, out) == (2, ""), err
        assert err.count("error: ") == 1 and "Traceback" not in err, err
        assert set(Path().rglob("*")) == before
        return err[err.index("error: ") :]


@pytest.fixture(autouse=True)
def games_in_cpython(request, monkeypatch):
    """Compiling each test's own game would take seconds. The results are the same, as tests/evo/compiler shows."""
    if "compiler" not in request.path.parts and not request.node.get_closest_marker("compiled"):
        monkeypatch.setattr("evo.engine.backends.choice._compiled", lambda game, players: None)


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty folder, which is the working directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def cli(here, capsys, monkeypatch):
    monkeypatch.setattr(os, "nice", lambda _: 0, raising=False)  # `watch` would slow every later test of this process.
    return Cli(capsys)


@pytest.fixture
def brief_reports(monkeypatch):
    """Reports watch only a few matches, for the tests that are not about what those show."""
    for name, budget in {"_STEPS_WATCHED": 240, "_STEPS_WATCHED_IN_PROGRAM": 240, "_DEFEATS_WATCHED": 1}.items():
        monkeypatch.setattr(f"evo.reporting.behaviour.{name}", budget)
    for name, budget in {"page._GIF_SECONDS": 0.1, "members._WATCHED": 8, "members._MATCHES": 8}.items():
        monkeypatch.setattr(f"evo.reporting.cast.{name}", budget)
