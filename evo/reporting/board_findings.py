"""What the known answers of a board game say about its champion."""

from collections.abc import Iterator

from evo.reporting import advice
from evo.reporting.findings import ReportFinding, champion_score, listing
from evo.reporting.measures import Survey

_RESULTS = {0.0: "a loss", 0.5: "a draw", 1.0: "a win"}


def ladder(survey: Survey) -> Iterator[ReportFinding]:
    sentences: list[str] = []
    held = []
    for rungs in survey.ladders.values():
        lost = next((place for place, rung in enumerate(rungs) if rung.intervals[-1, 1] < 0.5), len(rungs))
        parts = [f"holds its own up to {rung.opponent}, at {champion_score(rung)}" for rung in rungs[:lost][-1:]]
        parts += [f"loses to {rung.opponent}, at {champion_score(rung)}" for rung in rungs[lost:][:1]]
        sentences.append(f"{'It' if sentences else 'The champion'} {', and '.join(parts)}.")
        held += rungs[:lost][-1:]
    if held:
        yield ReportFinding("ladder", f"Holds its own up to {held[0].opponent}", " ".join(sentences))
    elif sentences:
        watch = advice.watch(survey, next(iter(survey.ladders.values()))[0])
        yield ReportFinding("beaten", "Beaten by the weakest search", " ".join(sentences), "Watch how it loses.", watch)


def best_moves(survey: Survey) -> Iterator[ReportFinding]:
    if accuracy := survey.accuracy:
        right = round(accuracy.shares[-1] * accuracy.positions)
        assured, possible = ([_RESULTS[score] for score in both] for both in (accuracy.assured, accuracy.possible))
        evidence = (
            f"It picks a best move in {right:,} of the game's {accuracy.positions:,} unfinished positions; random "
            f"play would in {accuracy.by_chance:.0%}. From the initial position, its worst line of play ends in "
            f"{assured[0]} when it moves first, and {assured[1]} when it moves second. "
        )
        evidence += "Nobody can do better." if assured == possible else f"Perfect play gets {listing(possible)}."
        percent = right * 100 // accuracy.positions  # rounded down, so that 100 % means every one
        yield ReportFinding("accuracy", f"A best move in {percent}% of positions", evidence)
