"""The public names, and the small entry points."""

import ast
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import evo
import sims
from evo.cli.dispatch import build_parser

DOCS = Path(__file__).parents[2] / "docs"
PARSERS = build_parser().parse_args(["completion", "bash"]).commands.parsers


@pytest.mark.parametrize("command", sorted(PARSERS.keys() - {"completion"}))
def test_every_flag_is_an_argument_of_the_commands_function(command):
    parameters = inspect.signature(getattr(evo, {"eval": "evaluate"}.get(command, command))).parameters
    flags = {flag.replace("-", "_") for flag in re.findall(r"--(?!no-)([\w-]+)", PARSERS[command].format_usage())}
    settings = "settings" if command in ("train", "roster") else "rules"
    renamed = {"from": "start", "opponent": "opponents", "set": settings, "neat_config": settings}
    assert {renamed.get(flag, flag) for flag in flags - {"quiet", "json"}} <= parameters.keys()


@pytest.mark.parametrize("package", [evo, sims])
def test_every_public_name_is_documented_and_shown_to_type_checkers(package):
    tree = ast.parse(Path(package.__file__).read_text(encoding="utf-8"))
    (for_checkers,) = (node.body for node in tree.body if isinstance(node, ast.If))
    shown = {}
    exec(compile(ast.Module(for_checkers, []), "<for checkers>", "exec"), shown)
    page = (DOCS / "api.md").read_text(encoding="utf-8")
    for name in set(package.__all__) - {"__version__"}:
        assert shown[name] is getattr(package, name)
        assert re.search(rf"`({package.__name__}\.)?{name}`", page), name


def test_the_docs_name_nothing_private():
    public = {f"sims.{name}" for name in sims.__all__} | {f"evo.{name}" for name in evo.__all__}
    for page in set(DOCS.glob("*.md")) - {DOCS / "architecture.md", DOCS / "compiler.md"}:  # for contributors
        assert set(re.findall(r"\b(?:evo|sims)\.\w+", page.read_text(encoding="utf-8"))) <= public, page.name


def test_importing_sims_is_enough_for_its_public_modules():
    script = "import sims; print(sims.math.floor(2.5), sims.shapes.Circle(0, 0, 1).radius, sims.zoo.env.__name__)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["2", "1", "env"]


def test_a_count_of_matches_may_be_written_as_a_float(here):
    def played(matches):
        return evo.evaluate("random", "idle", game="tictactoe", matches=matches, record="all", workers=1)

    assert played(1e1) == played(10)
    assert len(list(Path("all").iterdir())) == 10
    with pytest.raises(evo.UserError, match="whole"):
        played(2.5)


@pytest.mark.parametrize("match", [-1, 10**9])
def test_a_duel_refuses_a_match_that_no_evaluation_has(match):
    with pytest.raises(evo.UserError, match=f"match must be from 0 .* not {match}"):
        evo.duel("idle", "idle", match=match)
