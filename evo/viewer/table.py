"""A match as CSV."""

import csv
import io
from pathlib import Path

from evo.progress import Progress
from evo.store.files import write_atomically
from evo.viewer.brain import values_of
from evo.viewer.timeline import SEAT_NAMES, Timeline
from sims.compiler import records


def write_table(path: Path, timeline: Timeline) -> None:
    """Write a row for each step: the state before it, what the players did, and what their networks held."""
    rows = []
    with Progress("Writing") as progress:
        for step in range(timeline.steps):
            row = {"step": step, **records.flatten(timeline.states[step], "state"), **timeline.action_cells(step)}
            rows.append(row | _brain_cells(timeline, step, 0) | _brain_cells(timeline, step, 1))
            progress.update(step / timeline.steps)
    columns = {"step": None} | dict.fromkeys(column for row in rows for column in row)
    text = io.StringIO()
    writer = csv.DictWriter(text, list(columns), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    write_atomically(path, text.getvalue().encode())


def _brain_cells(timeline: Timeline, step: int, seat: int) -> dict[str, object]:
    network = timeline.sides[seat].network
    if network is None or not timeline.decides(step, seat):
        return {}
    topology, decision = network.topology, timeline.decision(step, seat)
    values = values_of(network, decision)
    cells = {f"input.{name}": value for name, value in zip(timeline.input_names(), decision.inputs, strict=False)}
    hidden = (value for value in range(topology.inputs, topology.values) if value not in topology.outputs)
    cells |= {f"neuron.{number}": values[value] for number, value in enumerate(hidden)}
    outputs = dict(zip(decision.output_names, topology.outputs, strict=True))
    cells |= {f"output.{name}": values[outputs[name]] for name in timeline.output_names(seat)}
    return {f"brain.{SEAT_NAMES[seat]}.{name}": value for name, value in cells.items()}
