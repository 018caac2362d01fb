"""The report's figures, in the order of the page."""

from matplotlib.figure import Figure

from evo.loading.players import PlayersLike, Rules
from evo.reporting.charts import champion, comparison, learner, training
from evo.reporting.drawing import Chart
from evo.reporting.measures import Survey
from evo.reporting.survey import RunsLike, Study, study
from evo.store.games import GameLike

_SECTIONS = {
    "Over training": (
        training.strength, training.seats, champion.best_moves, training.cross_table, training.ratings,
        training.draws_and_length, training.species, training.network_size, training.matchboxes,
    ),
    "The learner": (learner.learning_curves,),
    "The champion": (champion.ladder, champion.places, champion.defeats, champion.inputs, champion.buttons),
}  # fmt: skip


def figures(
    runs: RunsLike,
    *,
    against: PlayersLike = None,
    matches: int | None = None,
    seed: int = 0,
    game: GameLike = None,
    rules: Rules = None,
    workers: int | None = None,
    cluster: object = None,
    engine: str | None = None,
) -> dict[str, Figure]:
    """Return the figures of `report` by name, such as "strength", or with several runs "RUN/strength"."""
    measured = study(runs, against, matches, seed, game, rules, workers, cluster, engine)
    found = {chart.name: chart.figure for chart in comparison_charts(measured)}
    for survey in measured.surveys:
        prefix = f"{survey.name}/" if measured.champions else ""
        found |= {prefix + chart.name: chart.figure for charts in run_charts(survey).values() for chart in charts}
    return found


def run_charts(survey: Survey) -> dict[str, list[Chart]]:
    """Return a run's charts by the heading of their section."""
    charts = {title: [chart for maker in makers for chart in maker(survey)] for title, makers in _SECTIONS.items()}
    return {title: own for title, own in charts.items() if own}


def comparison_charts(measured: Study) -> list[Chart]:
    if measured.champions is None:
        return []
    return [*comparison.strengths(measured.surveys), *comparison.champions(measured.champions)]
