"""One point of a diagnosis, and the wording that the points share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from evo.reporting.measures import Matchup

Kind = Literal[
    "beaten", "shaky", "solid", "one start", "forgot", "cycling", "stalled", "drifting", "improving", "early",
    "perfect", "draws", "ladder", "accuracy", "passive", "seat", "collapsed", "unstable", "exploited", "not found",
]  # fmt: skip
_TONES = {
    "bad": ("beaten", "passive", "seat", "one start", "stalled"),
    "doubtful": ("shaky", "forgot", "cycling", "drifting", "draws", "collapsed", "unstable", "exploited"),
    "good": ("solid", "improving", "perfect"),
}


@dataclass(frozen=True)
class ReportFinding:
    kind: Kind
    title: str
    evidence: str
    advice: str = ""
    commands: tuple[str, ...] = ()

    @property
    def tone(self) -> str:
        return next((tone for tone, kinds in _TONES.items() if self.kind in kinds), "plain")


def without_repeated_advice(findings: Sequence[ReportFinding]) -> list[ReportFinding]:
    """Return the findings with each piece of advice given only the first time."""
    earlier = [finding.advice for finding in findings]
    return [replace(f, advice="", commands=()) if f.advice in earlier[:i] else f for i, f in enumerate(findings)]


def champion_score(record: Matchup) -> str:
    return "{:.2f} ({:.2f} to {:.2f})".format(record.means[-1], *record.intervals[-1])


def listing(words: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, (", ".join(words[:-1]), words[-1])))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
