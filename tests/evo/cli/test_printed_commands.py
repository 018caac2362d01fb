"""A command that evoduel prints runs as it is printed, in sh and in zsh."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from race import RACE

from evo.cli.dispatch import build_parser

ROOT = Path(__file__).parents[3]
SHELLS = [["sh", "-c"], ["zsh", "-f", "-c"]]
GAME, RUN, BOT = "=it's [1] $HOME.py", "-old run*", "a b#&.py"
# Added to a command, so that it ends at once and needs no window.
BRIEFLY = {
    "export": [],
    "train": ["--generations", 1, "--workers", 1, "--method", "hillclimb", "--json"],
    "resume": ["--generations", 2, "--workers", 1, "--json"],
    "watch": ["--out", "steps.csv"],
    "report": ["--matches", 2, "--workers", 1],
    "exploit": ["--generations", 1, "--matches", 2, "--method", "league", "--workers", 1],
}

pytestmark = pytest.mark.skipif(not shutil.which("sh"), reason="needs a POSIX shell")


def words_of(commands):
    """What each shell passes to the program, which must be what the text says. An interactive zsh has no comments."""
    expected = [shlex.split(command)[1:] for command in commands]
    script = "\n".join(["evoduel() { printf '%s\\0' \"$@\"; echo; }", *commands])
    for shell in (shell for shell in SHELLS if shutil.which(shell[0])):
        done = subprocess.run([*shell, script], capture_output=True, text=True)
        assert [line.split("\0")[:-1] for line in done.stdout.splitlines()] == expected, done.stderr
    return expected


def run_all(cli, text):
    """Run each command in a message, and return what they printed."""
    commands = re.findall(r"(?:^ +|: |`)(evoduel \w+ [^`\n]+)", text, re.MULTILINE)
    assert commands, text
    return "".join(cli.ok(*words, *BRIEFLY[words[0]]).out for words in words_of(commands))


def test_the_examples_in_the_help_and_the_manual_parse(cli):
    names = build_parser().parse_args(["completion", "bash"]).commands.parsers
    helps = [cli.ok(name, "--help").out.partition("examples:")[2] for name in names]
    assert all(f"  evoduel {name} " in text for name, text in zip(names, helps, strict=True))
    pages = [page.read_text(encoding="utf-8") for page in (ROOT / "README.md", *ROOT.glob("docs/*.md"))]
    blocks = re.findall(r"```(?:sh|console)\n(.*?)```", "".join(pages).replace("\\\n", " "), re.DOTALL)
    lines = re.findall(r"^ *(evoduel .*?)(?: +[>|&#].*)?$", "\n".join(helps + blocks), re.MULTILINE)
    for words in words_of([line for line in lines if not re.search(r"[*$~]", line)]):
        assert build_parser().parse_args(words).handler


@pytest.mark.usefixtures("brief_reports")
def test_the_commands_in_messages_run_whatever_the_files_are_called(cli):
    Path(GAME).write_text(RACE)
    Path(BOT).write_text("def act(obs):\n    return obs.me < 0, obs.me > 0\n")
    own = "--game", GAME, "--opponent", BOT
    _, table, notices = cli.ok("train", f"--out={RUN}", *own, "--generations", 1, "--workers", 1)
    run_all(cli, run_all(cli, table + notices))
    run_all(cli, cli.refuses("train", "--out", RUN, *own))
    run_all(cli, cli.refuses("resume", RUN, "--set", "hillclimb.sizes=[0.1, 1]"))
    run_all(cli, cli.refuses("resume", RUN, *own, "random"))

    Path("moved").mkdir()
    game, bot = (Path(name).rename(Path("moved", name)) for name in (GAME, BOT))
    moved = "--game", game, "--opponent", bot
    run_all(cli, cli.ok("resume", RUN, *moved, "--generations", 3).out.partition("Train it further")[2])

    bot.write_text(bot.read_text() + "# edited\n")
    run_all(cli, cli.refuses("resume", RUN, *moved))
    game.write_text(RACE + "# edited\n")
    run_all(cli, cli.refuses("resume", RUN, *moved))
