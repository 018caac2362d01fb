"""What a `ppo` run logged as it learnt."""

from collections.abc import Iterator

from evo.reporting import drawing as draw
from evo.reporting.drawing import Chart
from evo.reporting.measures import Survey

# By the column of the log: the title, the unit and the caption.
_CURVES = {
    "entropy": (
        "Entropy", "nats",
        "How freely it draws its actions. It should fall slowly; an early drop means that it has stopped exploring.",
    ),
    "kl": (
        "KL divergence", "nats an update",
        "How far one update moves the policy. If it stays above 0.1, lower ppo.learning_rate.",
    ),
    "value_error": (
        "Value error", "mean squared error",
        "How badly it foresees the result. It rises as draws give way to wins, and luck keeps it above 0.",
    ),
    "clip_fraction": (
        "Clipped samples", "share of samples",
        "Those that an update moved too far to learn more from. A large share means steps that are too large.",
    ),
    "score": (
        "Score in training", "score",
        "Against its own past, its attackers and random networks. These get stronger too, so it need not rise.",
    ),
    "attacker_score": (
        "The attacker's score", "score",
        "A second learner attacks it in training. A low score only means that it found no weakness.",
    ),
}  # fmt: skip


def learning_curves(survey: Survey) -> Iterator[Chart]:
    for column, (title, unit, caption) in _CURVES.items() if survey.method == "ppo" else ():
        steps, values = survey.logged(column)
        if column == "attacker_score":  # It is 0 until the attacker has played.
            steps, values = steps[values.cumsum() > 0], values[values.cumsum() > 0]
        if not len(values):
            continue
        figure = draw.canvas(title, height=3.0)
        axes = draw.add_axes(figure, y=unit)
        axes.plot(steps, values, marker="o" * (len(values) == 1), **draw.line_style(0))
        draw.over_training(axes, survey.steps)
        if unit == "score":
            draw.as_scores(axes)
        elif values.min() >= 0:
            axes.set_ylim(0, 1.08 * values.max() or 1)
        yield Chart(column, figure, caption)
