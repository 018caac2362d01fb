"""Several runs side by side."""

from collections.abc import Iterator, Sequence

from evo.evaluation.tournaments import Tournament
from evo.reporting import drawing as draw
from evo.reporting.drawing import Chart
from evo.reporting.measures import Survey


def strengths(surveys: Sequence[Survey]) -> Iterator[Chart]:
    if not (bots := len(surveys[0].bots)):
        return
    columns = min(bots, 2 if bots == 4 else 3)
    rows = -(-bots // columns)
    height = max(1 + 2.4 * rows, 0.6 + 0.25 * len(surveys))
    figure = draw.canvas("The runs against each bot", wide=True, height=height)
    for place in range(bots):
        axes = draw.add_axes(figure, rows, columns, place + 1, y="score")
        axes.set_title(draw.label(surveys[0].bots[place].opponent), loc="left", fontsize=10.5, color=draw.INK)
        lines = []
        for index, survey in enumerate(surveys):
            matchup = survey.bots[place]
            lines.append(draw.curve(axes, survey, matchup.means, index, matchup.intervals))
        draw.over_training(axes, max(survey.steps for survey in surveys))
        draw.as_scores(axes)
    draw.add_legend(axes, lines, [survey.name for survey in surveys])
    yield Chart("comparison", figure, "All runs play the same starts. Each band is a 95% interval.")


def champions(result: Tournament) -> Iterator[Chart]:
    numbers = [str(number) for number in range(1, len(result.players) + 1)]
    names = [f"{player.name} ({number})" for player, number in zip(result.players, numbers, strict=True)]
    figure = draw.heat_map("The champions against each other", result.scores, names, numbers, "run")
    yield Chart("champions", figure, "The row's score against the column.")

    figure = draw.canvas("The champions' ratings", height=4.6)
    axes = draw.add_axes(figure, x="Elo", grid="x")
    for index, player in enumerate(result.players):
        axes.hlines(index, *player.interval, color=draw.hue(index), linewidth=9, alpha=0.3)
        axes.plot(player.elo, index, "o", color=draw.hue(index))
    axes.set_yticks(range(len(names)), map(draw.label, names))
    axes.set_ylim(len(names) - 0.4, -0.6)
    cycle = f" They hide a cycle: {result.cycles[0]}." if result.cycles else ""
    yield Chart("champion_ratings", figure, f"With 95% intervals, and a mean of 0.{cycle}")
