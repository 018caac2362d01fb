"""Runs the commands and Python snippets of each page in order, in one empty folder, with their budgets cut down.

A block fenced as `sh` or `python` is run, one with `title="name"` is written to that file, and any other is skipped.
"""

import functools
import inspect
import re
import shlex
import shutil
import sys
import textwrap
from pathlib import Path

import pytest

import evo

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^( *)```(\w*)(?: title="(.+?)")?\n(.*?)^\1```', re.MULTILINE | re.DOTALL)
LIMITS = {"matches": 8, "seconds": 0.05}
GENERATIONS = 2


def cut_down(name, look_up=evo.__getattr__):
    """A name of the API. Commands call these functions too."""
    if not inspect.isfunction(function := look_up(name)):
        return function
    parameters = inspect.signature(function).parameters

    @functools.wraps(function)
    def cheap(*arguments, **options):
        for key in LIMITS.keys() & parameters.keys():
            options[key] = min(options.get(key) or LIMITS[key], LIMITS[key])
        if "generations" in parameters:
            done = evo.info(arguments[0]).generation if name == "resume" else 0
            options["generations"] = min(options.get("generations") or 10**9, done + GENERATIONS)
        return function(*arguments, **options)

    return cheap


def commands_in(block):
    for line in block.replace("\\\n", " ").splitlines():
        for command in line.split("&&"):
            if command.strip().startswith("evoduel "):
                yield shlex.split(command, comments=True)[1:]


def run_command(cli, words):
    words = words[: words.index("|")] if "|" in words else words
    words, target = (words[:-2], words[-1]) if ">" in words else (words, None)
    expanded = [match for word in words for match in ("*" in word and sorted(Path().glob(word))) or [word]]
    status, out, err = cli(*expanded)
    assert status == 0, f"evoduel {shlex.join(words)}\n{err}"
    if target:
        Path(target).write_text(out, encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@pytest.mark.usefixtures("brief_reports")
def test_the_snippets_run(cli, here, monkeypatch, tmp_path_factory, page):
    monkeypatch.setattr(evo, "__getattr__", cut_down)
    monkeypatch.syspath_prepend(here)
    monkeypatch.delitem(sys.modules, "rival", raising=False)  # Several pages export a file of that name.
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    if "experiments/" in text:
        shutil.copytree(ROOT / "experiments", "experiments")
    for _, language, title, indented in BLOCK.findall(text):
        block = textwrap.dedent(indented)
        if title:
            Path(title).parent.mkdir(parents=True, exist_ok=True)
            Path(title).write_text(block, encoding="utf-8")
        elif language == "sh":
            for words in commands_in(block):
                run_command(cli, words)
        elif language == "python":
            # From a file, as a bot or a game that it defines is compiled from its source.
            script = tmp_path_factory.mktemp("snippet") / "snippet.py"
            script.write_text(block, encoding="utf-8")
            exec(compile(block, script, "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    links = re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", prose)
    targets = [(page.parent / name if name else page, anchor) for name, anchor in links]
    assert [path for path, _ in targets if not path.exists()] == []
    assert [(path.name, anchor) for path, anchor in targets if anchor and anchor not in anchors_of(path)] == []


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text(encoding="utf-8")), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
