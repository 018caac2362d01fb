"""One self-contained HTML page about one run or several."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from evo.loading.players import PlayersLike, Rules
from evo.progress import Progress, short_count
from evo.reporting.diagnosis import diagnose
from evo.reporting.drawing import Chart
from evo.reporting.figures import comparison_charts, run_charts
from evo.reporting.findings import ReportFinding, champion_score, counted, without_repeated_advice
from evo.reporting.markup import Markup, document, svg, table, tag
from evo.reporting.measures import Survey
from evo.reporting.survey import RunsLike, Study, study
from evo.store.games import GameLike
from evo.store.outputs import Output
from evo.version import VERSION
from sims.errors import UserError


@dataclass(frozen=True)
class Report:
    path: Path
    findings: dict[str, list[ReportFinding]]  # each run's diagnosis


def report(
    runs: RunsLike,
    out: str | Path = "report.html",
    *,
    against: PlayersLike = None,
    matches: int | None = None,
    seed: int = 0,
    game: GameLike = None,
    rules: Rules = None,
    workers: int | None = None,
    cluster: object = None,
    engine: str | None = None,
    force: bool = False,
) -> Report:
    """Measure a run, or a list of runs to compare, and write the page. `against` adds to the built-in bots.

    `matches` is the number in each pairing: by default 400, or fewer in a slow game.
    """
    output = Output(path := Path(out), "report", force=force)
    if path.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"A report is an HTML page, so its name must end in .html, and '{path}' does not.")
    measured = study(runs, against, matches, seed, game, rules, workers, cluster, engine, path)
    findings = {survey.name: diagnose(survey) for survey in measured.surveys}
    output.write(_document(measured, findings, seed).encode(errors="replace"))
    return Report(path, findings)


def _document(measured: Study, findings: dict[str, list[ReportFinding]], seed: int) -> str:
    surveys, first = measured.surveys, measured.surveys[0]
    title = f"{len(surveys)} runs of {first.game}" if measured.champions else first.name
    parts = list(_comparison(measured, title, findings)) if measured.champions else []
    with Progress("Drawing") as progress:
        for index, survey in enumerate(surveys):
            progress.update(index / len(surveys), survey.name)
            parts.append(tag("article", *_run(survey, findings[survey.name], f"run{index}"), id=f"run{index}"))
    played = f"Each pairing played {first.matches:,} matches, half from each side, with seed {seed}"
    footer = tag("footer", f"Made by evoduel {VERSION}. {played}.")
    return document(f"{title} · evoduel report", *parts, footer)


def _comparison(measured: Study, title: str, findings: dict[str, list[ReportFinding]]) -> Iterator[Markup]:
    yield tag("header", tag("p", "evoduel report", class_="eyebrow"), tag("h1", title))
    rows = (
        (
            tag("a", survey.name, href=f"#run{index}"), survey.method, short_count(survey.steps),
            *(f"{bot.means[-1]:.2f}" for bot in survey.bots),
            tag("div", *(tag("span", f.title, class_=f"chip {f.tone}") for f in findings[survey.name]), class_="chips"),
        )
        for index, survey in enumerate(measured.surveys)
    )  # fmt: skip
    yield table(("run", "method", "steps", *(bot.opponent for bot in measured.surveys[0].bots), "diagnosis"), rows)
    yield _grid(comparison_charts(measured), "comparison")


def _run(survey: Survey, findings: list[ReportFinding], key: str) -> Iterator[Markup]:
    versions = survey.champion.version + 1
    facts = (
        survey.game, survey.method, counted(survey.generation, "generation"), counted(versions, "version"),
        f"{short_count(survey.steps)} steps", _duration(survey.seconds),
    )  # fmt: skip
    heading = tag("p", "evoduel report", class_="eyebrow"), tag("h1", survey.name)
    yield tag("header", *heading, tag("ul", *(tag("li", fact) for fact in facts), class_="facts"))
    yield tag("h2", "Diagnosis")
    yield tag("p", "A score counts a win as 1 and a draw as ½. Its 95% interval follows in brackets.", class_="note")
    yield tag("div", *map(_finding, without_repeated_advice(findings)), class_="card findings")
    for title, charts in run_charts(survey).items():
        yield tag("h2", title)
        if title == "The champion":
            yield _scores(survey)
        elif title == "Over training" and len(survey.versions) < versions:
            sample = f"{len(survey.versions)} of the {versions:,} versions were measured, spread over the run."
            yield tag("p", sample, class_="note")
        yield _grid(charts, key)


def _finding(finding: ReportFinding) -> Markup:
    text = [tag("p", finding.evidence)]
    if finding.advice:
        text.append(tag("p", tag("strong", "What to try. "), finding.advice, class_="advice"))
    text += [tag("code", command) for command in finding.commands]
    return tag("section", tag("h3", finding.title), tag("div", *text), class_=finding.tone)


def _scores(survey: Survey) -> Markup:
    rungs = [rung for ladder in survey.ladders.values() for rung in ladder]
    rows = (
        (
            matchup.opponent, champion_score(matchup), *(f"{score:.2f}" for score in matchup.seat_means[-1]),
            *matchup.results, f"{matchup.steps[-1].mean():.1f}", "yes" if matchup.seen else "no",
        )
        for matchup in {matchup.opponent: matchup for matchup in (*survey.bots, *rungs)}.values()
    )  # fmt: skip
    length = "moves a match" if survey.board else "steps a match"
    scores = "score (95% interval)", "first seat", "second seat"
    return table(("against", *scores, "wins", "draws", "losses", length, "met in training"), rows)


def _grid(charts: Sequence[Chart], key: str) -> Markup:
    cells = (
        tag(
            "figure", svg(chart.figure, f"{key}-{chart.name}"), tag("figcaption", chart.caption),
            class_="card wide" if chart.figure.get_figwidth() > 8 else "card", id=f"{key}-{chart.name}",
        )
        for chart in charts
    )  # fmt: skip
    return tag("div", *cells, class_="grid")


def _duration(seconds: float) -> str:
    size, unit = next((pair for pair in ((3600, "hour"), (60, "minute")) if seconds >= 2 * pair[0]), (1, "second"))
    return counted(round(seconds / size), unit)
