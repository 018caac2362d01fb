"""One self-contained HTML page about a cast: each member at play, the map of behaviours, and who beats whom."""

import base64
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from evo.loading.named import NamedPlayer
from evo.reporting.cast.members import Measures, recognised
from evo.reporting.drawing import INK, MUTED, add_axes, canvas, heat_map, hue, label
from evo.reporting.markup import Markup, document, svg, tag
from evo.training.methods.roster.archive import Elite
from evo.training.methods.roster.traits import Traits
from evo.version import VERSION
from evo.viewer.launch import watch
from sims.errors import UserError, notice

_GIF_SECONDS = 15  # A longer match is shown faster.


def page(
    named: list[NamedPlayer], descriptions: list[str], measures: Measures, traits: Traits, elites: list[Elite],
    recognised: float, seed: int,
) -> str:  # fmt: skip
    """`named` has the champion, and then the members."""
    (champion, *members), game = named, traits.game
    names, title = [member.name for member in members], f"A cast for {game.name}"
    facts = (
        f"{len(members)} members",
        f"one match tells them apart {recognised:.0%} of the time",
        f"the champion scores {measures.against_random[-1]:.2f} against random",
    )
    try:
        gifs = [_gif(member, champion, traits, measures, at, seed) for at, member in enumerate(members)]
    except UserError as error:
        notice(f"The page has no GIFs. {error}")
        gifs = [Markup("")] * len(members)
    cards = (
        tag(
            "figure", gif, tag("h2", name, style=f"margin: 8px 0 0; color: {hue(at)}"), tag("div", descriptions[at]),
            tag("figcaption", f"Scores {score:.2f} against the champion, and {other:.2f} against random."),
            class_="card",
        )
        for at, (name, gif, score, other) in enumerate(
            zip(names, gifs, measures.scores, measures.against_random, strict=False)
        )
    )  # fmt: skip
    charts = (
        (
            "map",
            _map(names, measures, traits, elites),
            "A dot is one match, and a cross another player in the archive.",
        ),
        ("table", heat_map("Who beats whom", measures.table, names, names, "member"), "The row's score."),
    )
    figures = (tag("figure", svg(chart, key), tag("figcaption", text), class_="card") for key, chart, text in charts)
    return document(
        title,
        tag("header", tag("h1", title), tag("ul", *(tag("li", fact) for fact in facts), class_="facts")),
        tag("div", *cards, *figures, class_="grid"),
        tag("footer", f"Made by evoduel {VERSION}. Each GIF is a typical match against the champion."),
    )  # fmt: skip


def _gif(member: NamedPlayer, champion: NamedPlayer, traits: Traits, measures: Measures, at: int, seed: int) -> Markup:
    """Return the match in the first seat whose traits are nearest to the member's usual ones."""
    places = measures.by_match[at, 0::2] / traits.units
    match = 2 * int(np.square(places - places.mean(axis=0)).sum(axis=1).argmin())
    seconds = measures.lengths[at, match] / getattr(traits.game, "steps_per_second", 2)
    with tempfile.TemporaryDirectory() as folder:
        path, speed = Path(folder, "match.gif"), float(np.clip(seconds / _GIF_SECONDS, 1, 100))
        watch(member, champion, seed=seed, match=match, out=path, speed=speed, game=traits.game)
        source = "data:image/gif;base64," + base64.b64encode(path.read_bytes()).decode()
    return tag("img", src=source, alt=f"{member.name} against the champion", style="width: 100%; border-radius: 6px")


def _map(names: list[str], measures: Measures, traits: Traits, elites: list[Elite]) -> Figure:
    """The axes are the trait that tells the members apart best, and the one that adds most to it."""
    shown: list[int] = []
    for _ in range(2):
        left = [at for at in np.flatnonzero(traits.counted).tolist() if at not in shown] or shown or [0]
        shown.append(max(left, key=lambda at: recognised(measures.by_match[:, None][..., [*shown, at]])))
    x, y = (
        label(f"size of {trait.name}" if trait.kind == "size" else trait.name)
        for trait in (traits.traits[at] for at in shown)
    )
    axes = add_axes(figure := canvas("The map of behaviours", height=4.6), x=x, y=y, grid=None)
    archived = np.zeros((len(elites), len(traits.units)))
    archived[:, traits.counted] = [elite.places.mean(axis=(0, 1)) * traits.units[traits.counted] for elite in elites]
    axes.plot(*archived[:, shown].T, "x", color=MUTED, markersize=4, markeredgewidth=0.8)
    for at, (name, matches) in enumerate(zip(names, measures.by_match[:, :, shown], strict=True)):
        axes.plot(*matches.T, "o", color=hue(at), markersize=3.5, markeredgewidth=0, alpha=0.4)
        axes.plot(*matches.mean(axis=0), "o", color=hue(at), markersize=11, markeredgecolor="white", zorder=3)
        axes.annotate(name, matches.mean(axis=0), (8, 5), textcoords="offset points", color=INK, weight="bold")
    return figure
