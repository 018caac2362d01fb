"""The look that all figures share. No global matplotlib state is touched, so a caller's own plots stay as they are."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

from evo.progress import short_count
from evo.reporting.measures import Survey

INK, MUTED, FAINT = "#1c2430", "#5b6676", "#e4e8ee"
# Okabe and Ito's hues stay apart for colour-blind readers.
_HUES = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#5b6676", "#7b4fb3")
BLUE, ORANGE = _HUES[:2]
LOSS_TO_WIN = LinearSegmentedColormap.from_list("loss to win", [ORANGE, "#f7f7f5", BLUE])
_LONGEST_LABEL = 32


class Chart(NamedTuple):
    name: str
    figure: Figure
    caption: str


def hue(index: int) -> str:
    return _HUES[index % len(_HUES)]


def line_style(index: int) -> dict[str, Any]:
    return {"color": hue(index), "linestyle": ("-", "--", ":")[index // len(_HUES) % 3], "linewidth": 1.8}


def label(name: str) -> str:
    """Return a user's name, short enough to fit, and never read as mathematics."""
    text = "".join(letter if letter.isprintable() else "?" for letter in name)
    text = text if len(text) <= _LONGEST_LABEL else "…" + text[1 - _LONGEST_LABEL :]
    return text.replace("$", r"\$")


def canvas(title: str, *, wide: bool = False, height: float = 3.6) -> Figure:
    figure = Figure((11 if wide else 5.4, height), layout="constrained", facecolor="white")
    figure.suptitle(title, x=0.008, ha="left", fontsize=12, fontweight="bold", color=INK)
    return figure


def add_axes(figure: Figure, *place: int, x: str = "", y: str = "", grid: Literal["x", "y"] | None = "y") -> Axes:
    axes = figure.add_subplot(*place or (1, 1, 1), facecolor="white")
    axes.set_xlabel(x, color=MUTED, fontsize=9.5)
    axes.set_ylabel(y, color=MUTED, fontsize=9.5)
    axes.tick_params(length=0, labelsize=9, labelcolor=MUTED, pad=4)
    axes.spines[:].set_visible(False)
    axes.set_axisbelow(True)
    axes.grid(False)
    if grid:
        axes.grid(True, axis=grid, color=FAINT, linewidth=0.8)
    return axes


def add_legend(axes: Axes, handles: Sequence[Artist], names: Sequence[str], *, below: bool = False) -> None:
    columns = 2 if max(map(len, names)) > 16 else 3
    where: dict[str, Any] = {"loc": "outside lower center", "ncols": columns} if below else {"loc": "outside right"}
    # The names are set afterwards, as matplotlib drops an entry that begins with an underscore.
    legend = axes.figure.legend(handles, ["."] * len(names), frameon=False, fontsize=9.5, labelcolor=INK, **where)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(label(name))


def over_training(axes: Axes, last_step: int) -> None:
    axes.set_xlabel("steps of training")
    axes.set_xlim(-0.01 * max(last_step, 1), 1.01 * max(last_step, 1))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda steps, _: short_count(steps)))


def as_scores(axes: Axes) -> None:
    axes.set_ylim(-0.03, 1.03)
    axes.set_yticks([0, 0.25, 0.5, 0.75, 1])
    axes.axhline(0.5, color=MUTED, linewidth=0.8, linestyle=(0, (4, 3)))


def as_percent(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(PercentFormatter(1, decimals=0))


def curve(axes: Axes, survey: Survey, values: np.ndarray, index: int, band: np.ndarray | None = None) -> Line2D:
    """Plot a value for each sampled version, with a dot where it was promoted.

    A value is held for as long as its version was champion. The line slopes only across versions left out.
    """
    points, versions = [], survey.versions
    for place, (origin, following) in enumerate(zip(versions, [*versions[1:], None], strict=True)):
        points.append((origin.steps, place))
        if following is None or following.version == origin.version + 1:
            points.append((following.steps if following else survey.steps, place))
    x, places = np.array(points).T
    if band is not None:
        axes.fill_between(x, band[places, 0], band[places, 1], color=hue(index), alpha=0.13, linewidth=0)
    dots = np.diff(places, prepend=-1) > 0
    return axes.plot(x, values[places], marker="o", markersize=3, markevery=dots.tolist(), **line_style(index))[0]


def percent(share: float) -> str:
    """Return a share as a percentage that is never rounded to 0 or to 100."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def heat_map(title: str, scores: np.ndarray, names: Sequence[str], columns: Sequence[str], noun: str) -> Figure:
    figure = canvas(title, height=4.6)
    axes = add_axes(figure, x=f"against this {noun}", y=noun, grid=None)
    image = axes.imshow(scores, cmap=LOSS_TO_WIN, vmin=0, vmax=1, interpolation="none")
    size = 9 if len(names) <= 12 else 7.5
    axes.set_yticks(range(len(names)), map(label, names), fontsize=size)
    axes.set_xticks(range(len(names)), columns, fontsize=size, rotation=90 * (len("".join(columns)) > 30))
    for (row, column), score in np.ndenumerate(scores if len(names) <= 8 else []):
        if row != column:
            colour = "white" if abs(score - 0.5) > 0.35 else INK
            axes.text(column, row, f"{score:.2f}", ha="center", va="center", fontsize=9, color=colour)
    scale = figure.colorbar(image, shrink=0.7, aspect=28, ticks=[0, 0.5, 1]).ax
    scale.tick_params(length=0, labelsize=9, labelcolor=MUTED)
    scale.spines[:].set_visible(False)
    return figure


def share_bars(title: str, shares: dict[str, float], x: str) -> Figure:
    figure = canvas(title, height=max(3.6, 1 + 0.2 * len(shares)))
    axes = add_axes(figure, x=x, grid="x")
    bars = axes.barh(range(len(shares)), list(shares.values()), color=BLUE, height=0.66)
    axes.bar_label(bars, list(map(percent, shares.values())), padding=3, fontsize=8.5, color=MUTED)
    axes.set_yticks(range(len(shares)), map(label, shares))
    axes.set(xlim=(0, max(0.05, 1.12 * max(shares.values()))), ylim=(len(shares) - 0.4, -0.6))
    as_percent(axes.xaxis)
    return figure
