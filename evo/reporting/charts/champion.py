"""How the champion plays."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, PowerNorm

from evo.reporting import drawing as draw
from evo.reporting.drawing import Chart
from evo.reporting.measures import Survey

_MOST_CAUSES = 6
_MOST_BARS = 24
_DENSITY = LinearSegmentedColormap.from_list("density", ["#f5f8fb", "#8cc4e6", draw.BLUE, "#0b2239"])


def places(survey: Survey) -> Iterator[Chart]:
    if len(survey.behaviour.places) != 2:
        return
    (x_name, x), (y_name, y) = survey.behaviour.places.items()
    finite = np.isfinite(x) & np.isfinite(y)
    counts, x_edges, y_edges = np.histogram2d(x[finite].astype(float), y[finite].astype(float), bins=(56, 36))
    figure = draw.canvas("Where it spends its time")
    axes = draw.add_axes(figure, x=draw.label(x_name), y=draw.label(y_name), grid=None)
    axes.imshow(
        counts.T, cmap=_DENSITY, norm=PowerNorm(0.4, vmin=0), origin="lower", aspect="auto", interpolation="none",
        extent=(x_edges[0], x_edges[-1], y_edges[0], y_edges[-1]),
    )  # fmt: skip
    yield Chart("places", figure, f"Darker is more often, over {len(x):,} steps against the bots and itself.")


def defeats(survey: Survey) -> Iterator[Chart]:
    if survey.board:
        return
    matchups = [*survey.bots, survey.itself]
    lost: list[Counter[str]] = [Counter() for _ in matchups]
    common = sum(map(Counter, survey.behaviour.defeats.values()), Counter[str]()).most_common(_MOST_CAUSES)
    for shares, matchup in zip(lost, matchups, strict=True):
        causes = survey.behaviour.defeats.get(matchup.opponent) or {"lost": 1}
        for cause, count in causes.items():
            name = cause if not common or cause in dict(common) else "other"
            shares[name] += matchup.shares(0)[-1] * count / sum(causes.values())
    names = sorted({name for shares in lost for name in +shares}, reverse=True)
    figure = draw.canvas("How it loses", height=max(3.6, 1.4 + 0.25 * len(matchups)))
    axes = draw.add_axes(figure, x="share of all its matches against that opponent", grid="x")
    left, bars = np.zeros(len(matchups)), []
    for index, name in enumerate(names):
        widths = np.array([shares[name] for shares in lost])
        bars.append(axes.barh(range(len(matchups)), widths, left=left, height=0.62, color=draw.hue(index))[0])
        left = left + widths
    for row, share in enumerate(left):
        axes.annotate(
            draw.percent(share),
            (share, row),
            (3, 0),
            textcoords="offset points",
            va="center",
            size=8.5,
            color=draw.MUTED,
        )
    axes.set_yticks(range(len(matchups)), [draw.label(matchup.opponent) for matchup in matchups])
    axes.set(xlim=(0, max(0.05, 1.12 * left.max())), ylim=(len(matchups) - 0.4, -0.6))
    draw.as_percent(axes.xaxis)
    caption = "The causes come from replaying a sample of the losses."
    if common:
        draw.add_legend(axes, bars, names, below=True)
    elif not survey.behaviour.defeats:
        caption = "A game with a defeat function gets these losses split by cause."
    yield Chart("defeats", figure, caption)


def inputs(survey: Survey) -> Iterator[Chart]:
    if importance := survey.behaviour.importance:
        ranked = dict(sorted(importance.items(), key=lambda item: -item[1])[:_MOST_BARS])
        caption = "How often its likeliest controls change when one observation is given its value from another moment."
        caption += f" These are the first {len(ranked)} of {len(importance)}." * (len(ranked) < len(importance))
        yield Chart("inputs", draw.share_bars("Which inputs it depends on", ranked, "decisions changed"), caption)


def buttons(survey: Survey) -> Iterator[Chart]:
    if shares := survey.behaviour.controls:
        commonest = sorted(shares, key=lambda name: -shares[name])[:_MOST_BARS]
        shown = {name: share for name, share in shares.items() if name in commonest}
        caption = "A control at 0% or 100% is one that it never decides on."
        caption += f" These are the {len(shown)} most used of {len(shares)}." * (len(shown) < len(shares))
        yield Chart("buttons", draw.share_bars("Which controls it uses", shown, "share of steps"), caption)


def ladder(survey: Survey) -> Iterator[Chart]:
    if not survey.ladders:
        return
    figure = draw.canvas("Up the ladder of search", wide=True)
    for place, (title, rungs) in enumerate(survey.ladders.items(), 1):
        axes = draw.add_axes(figure, 1, len(survey.ladders), place, x=title, y="the champion's score")
        scores, bands = [rung.means[-1] for rung in rungs], np.array([rung.intervals[-1] for rung in rungs])
        axes.vlines(range(len(rungs)), *bands.T, color=draw.hue(place - 1), linewidth=7, alpha=0.25)
        axes.plot(scores, marker="o", markersize=5, **draw.line_style(place - 1))
        axes.set_xticks(range(len(rungs)), [rung.opponent.rpartition("=")[2] for rung in rungs])
        draw.as_scores(axes)
    yield Chart("ladder", figure, "With 95% intervals. Against perfect play, 0.5 is the most that anyone can score.")


def best_moves(survey: Survey) -> Iterator[Chart]:
    if accuracy := survey.accuracy:
        figure = draw.canvas("How often it picks a best move", wide=True, height=3.2)
        axes = draw.add_axes(figure, y="of positions")
        line = draw.curve(axes, survey, accuracy.shares, 0)
        chance = axes.axhline(accuracy.by_chance, color=draw.MUTED, linewidth=1, linestyle="--")
        axes.set_ylim(-0.03, 1.03)
        draw.as_percent(axes.yaxis)
        draw.over_training(axes, survey.steps)
        draw.add_legend(axes, [line, chance], ["the versions", "random play"])
        caption = f"Over all {accuracy.positions:,} unfinished positions. A best move keeps the result of best play."
        yield Chart("best_moves", figure, caption)
