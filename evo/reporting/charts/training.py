"""How the run went, version by version."""

from collections.abc import Iterator

import numpy as np

from evo.evaluation.ratings import rate
from evo.reporting import drawing as draw
from evo.reporting.drawing import Chart
from evo.reporting.measures import Survey
from sims.contract import SEAT_NAMES


def strength(survey: Survey) -> Iterator[Chart]:
    if not survey.bots:
        return
    figure = draw.canvas("Strength against the bots", wide=True)
    axes = draw.add_axes(figure, y="score")
    lines = [draw.curve(axes, survey, bot.means, i, bot.intervals) for i, bot in enumerate(survey.bots)]
    draw.over_training(axes, survey.steps)
    draw.as_scores(axes)
    draw.add_legend(axes, lines, [bot.opponent for bot in survey.bots])
    caption = "Each dot is a version, and each band a 95% interval. These matches were played for the report only."
    yield Chart("strength", figure, caption)


def seats(survey: Survey) -> Iterator[Chart]:
    if survey.symmetric or not survey.bots:
        return
    figure = draw.canvas("Strength in each seat", wide=True)
    for seat, name in enumerate(SEAT_NAMES):
        axes = draw.add_axes(figure, 1, 2, seat + 1, y=f"score in the {name} seat")
        lines = [draw.curve(axes, survey, bot.seat_means[:, seat], index) for index, bot in enumerate(survey.bots)]
        draw.over_training(axes, survey.steps)
        draw.as_scores(axes)
    draw.add_legend(axes, lines, [bot.opponent for bot in survey.bots])
    yield Chart("seats", figure, "The seats of this game differ, so a good mean can hide a seat that never wins.")


def cross_table(survey: Survey) -> Iterator[Chart]:
    if survey.table:
        numbers = [str(origin.version) for origin in survey.versions]
        figure = draw.heat_map("The versions against each other", survey.table.scores, numbers, numbers, "version")
        caption = "Steady progress is blue below the diagonal. Orange there is a version that loses to an older one."
        yield Chart("cross_table", figure, caption)


def ratings(survey: Survey) -> Iterator[Chart]:
    if survey.table:
        figure = draw.canvas("Ratings", height=4.6)
        axes = draw.add_axes(figure, x="version", y="Elo")
        elo, intervals = rate(survey.table)
        numbers = [origin.version for origin in survey.versions]
        axes.fill_between(numbers, *intervals.T, color=draw.BLUE, alpha=0.15, linewidth=0)
        axes.plot(numbers, elo, marker="o", markersize=3, **draw.line_style(0))
        axes.locator_params(axis="x", integer=True)
        caption = "From the cross-table, with a 95% band. A rating can rise while play against outsiders does not."
        yield Chart("ratings", figure, caption)


def draws_and_length(survey: Survey) -> Iterator[Chart]:
    groups = {"against itself": [survey.itself]} | ({"against the bots": survey.bots} if survey.bots else {})
    unit = "moves" if survey.board else "steps"
    for name, title, y, measure, caption in (
        (
            "draws",
            "Draw rate",
            "of matches",
            lambda matchup: matchup.shares(0.5),
            "Self-play learns little from a draw.",
        ),
        ("length", "Match length", unit, lambda matchup: matchup.steps.mean(axis=(1, 2)), "The mean for each version."),
    ):
        figure = draw.canvas(title, height=3.2)
        axes = draw.add_axes(figure, y=y)
        values = [np.mean([measure(matchup) for matchup in matchups], axis=0) for matchups in groups.values()]
        lines = [draw.curve(axes, survey, row, index) for index, row in enumerate(values)]
        top = 1.08 * max(0.1, np.max(values))
        axes.set_ylim(-0.02 * top, top)
        if name == "draws":
            draw.as_percent(axes.yaxis)
        draw.over_training(axes, survey.steps)
        draw.add_legend(axes, lines, list(groups), below=True)
        yield Chart(name, figure, caption)


def species(survey: Survey) -> Iterator[Chart]:
    if rows := [row for row in survey.metrics if "species_sizes" in row]:
        figure = draw.canvas("Species")
        axes = draw.add_axes(figure, x="generation", y="genomes", grid=None)
        # Thousands of species may come and go, and each is drawn only while it lives.
        edges = np.array([rows[0]["generation"] - 1, *(row["generation"] for row in rows)])
        floor = np.zeros(len(rows))
        for key in sorted({key for row in rows for key in row["species_sizes"]}, key=int):
            sizes = np.array([row["species_sizes"].get(key, 0) for row in rows])
            first, last = np.flatnonzero(sizes)[[0, -1]] if sizes.any() else (0, 0)
            life, span = slice(first, last + 1), edges[first : last + 2]
            axes.stairs((floor + sizes)[life], span, baseline=floor[life], fill=True, color=draw.hue(int(key)), lw=0)
            floor = floor + sizes
        axes.set(xlim=(edges[0], edges[-1]), ylim=(0, floor.max()))
        yield Chart("species", figure, f"Each band is a species. The last generation has {rows[-1]['species']}.")


def network_size(survey: Survey) -> Iterator[Chart]:
    if rows := [row for row in survey.metrics if "connections" in row]:
        figure = draw.canvas("Network size")
        generations = [row["generation"] for row in rows]
        for place, column in enumerate(("connections", "nodes"), 1):
            axes = draw.add_axes(figure, 2, 1, place, x="generation" * (place == 2), y=column)
            names = {"the generation's best": column, "population mean": f"mean_{column}"}
            lines = [
                axes.plot(generations, [row[key] for row in rows], marker="o" * (len(rows) == 1), **draw.line_style(i))
                for i, key in enumerate(names.values())
            ]
        draw.add_legend(axes, [line for (line,) in lines], list(names), below=True)
        yield Chart("network_size", figure, "As played: disabled connections and dead ends are not counted.")


def matchboxes(survey: Survey) -> Iterator[Chart]:
    rows = [row for row in survey.metrics if "boxes" in row]
    for column, title, caption in (
        ("losses", "Games lost so far", "It learns from each loss, and the curve is flat once it no longer loses."),
        ("boxes", "Matchboxes", "The positions that it has learnt something about."),
    ) * bool(rows):
        figure = draw.canvas(title, height=3.2)
        axes = draw.add_axes(figure, x="generation", y=column)
        axes.plot([0, *(row["generation"] for row in rows)], [0, *(row[column] for row in rows)], **draw.line_style(0))
        axes.locator_params(integer=True)
        yield Chart(column, figure, caption)
