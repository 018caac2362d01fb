"""One point of a diagnosis, and the wording that the points share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from evo.reporting.measures import Matchup, Survey
from sims.catalog import DEFAULT_GAME
from sims.errors import quoted

Kind = Literal[
    "beaten", "shaky", "solid", "one start", "forgot", "cycling", "stalled", "drifting", "improving", "early",
    "perfect", "draws", "ladder", "accuracy",
]  # fmt: skip
_TONES = {
    "bad": ("beaten", "one start", "stalled"),
    "doubtful": ("shaky", "forgot", "cycling", "drifting", "draws"),
    "good": ("solid", "improving", "perfect"),
}


@dataclass(frozen=True)
class Finding:
    kind: Kind
    title: str
    evidence: str
    advice: str = ""
    commands: tuple[str, ...] = ()

    @property
    def tone(self) -> str:
        return next((tone for tone, kinds in _TONES.items() if self.kind in kinds), "plain")


def without_repeated_advice(findings: Sequence[Finding]) -> list[Finding]:
    """Return the findings with each piece of advice given only the first time."""
    earlier = [finding.advice for finding in findings]
    return [replace(f, advice="", commands=()) if f.advice in earlier[:i] else f for i, f in enumerate(findings)]


def command(survey: Survey, *words: str) -> str:
    names_no_run = words[0] == "train" and "--from" not in words
    game = survey.game_argument or (survey.game if names_no_run and survey.game != DEFAULT_GAME else None)
    return " ".join(map(quoted, ("evoduel", *words, *(("--game", game) if game else ()))))


def wider_training(survey: Survey) -> tuple[str, tuple[str, ...]]:
    """Return advice and its command, for a run whose own past is too narrow a test."""
    if survey.method == "matchbox":
        more = command(survey, "resume", survey.spec, "--generations", str(5 * survey.generation))
        return "A bad token goes only when it is drawn and loses, so rare lines can take very many games.", (more,)
    if survey.method == "league":
        wider = command(survey, "train", "--method", "league", "--seed", "1000", "--set", "network.hidden=32")
        return "Try another seed, or a larger network.", (wider,)
    league = "train", "--method", "league"
    if survey.method == "classic":
        advice = "Train anew with the league method, which varies the start and evolves attackers against the champion."
        return advice, (command(survey, *league),)
    advice = "Go on with the league method, which makes the strongest champions."
    return advice, (command(survey, *league, "--from", survey.spec),)


def champion_score(record: Matchup) -> str:
    return "{:.2f} ({:.2f} to {:.2f})".format(record.means[-1], *record.intervals[-1])


def listing(words: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, (", ".join(words[:-1]), words[-1])))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
