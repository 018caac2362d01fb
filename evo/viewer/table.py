"""A match as CSV."""

import enum
import itertools

import numpy as np

from evo.progress import Progress
from evo.store.spreadsheets import encode_csv
from evo.viewer.board import BoardTimeline
from evo.viewer.playlists import AnyTimeline
from evo.viewer.realtime import RealTimeTimeline
from evo.viewer.state_fields import state_fields
from sims.contract import SEAT_NAMES

_MOST_STATE_COLUMNS = 4096

Cells = dict[str, object]


def csv_of(timeline: AnyTimeline) -> bytes:
    """Return a row for each step: the state before it, and what the players saw, thought and did."""
    rows = []
    states = timeline.replayed_states() if isinstance(timeline, RealTimeTimeline) else timeline.states[:-1]
    with Progress("Writing") as progress:
        for step, state in enumerate(states):
            row: Cells = {"step": step, **dict(itertools.islice(state_fields(state, "state"), _MOST_STATE_COLUMNS))}
            row |= _action_cells(timeline, step) | _brain_cells(timeline, step, 0) | _brain_cells(timeline, step, 1)
            rows.append(row | (_observation_cells(timeline, step) if isinstance(timeline, RealTimeTimeline) else {}))
            progress.update(step / timeline.steps)
    return encode_csv(rows, ["step"])


def _action_cells(timeline: AnyTimeline, step: int) -> Cells:
    if isinstance(timeline, BoardTimeline):
        mover = "opening" if step < timeline.opening else SEAT_NAMES[timeline.movers[step]]
        return {"mover": mover, "move": timeline.move_name(step)}
    return {
        f"buttons.{seat}.{control.name}": _cell(control.value(number))
        for seat, controls, numbers in zip(SEAT_NAMES, timeline.game.controls, timeline.actions[step], strict=True)
        for control, number in zip(controls.fields, numbers, strict=True)
    }


def _observation_cells(timeline: RealTimeTimeline, step: int) -> Cells:
    return {
        f"observation.{SEAT_NAMES[seat]}.{field.name}": _cell(field.members[int(number)] if field.members else number)
        for seat, observation in enumerate(timeline.game.observations)
        for field, number in zip(observation.fields, timeline.observations[seat][step], strict=True)
    }


def _cell(value: object) -> object:
    return value.name if isinstance(value, enum.Enum) else int(value) if isinstance(value, bool) else value


def _brain_cells(timeline: AnyTimeline, step: int, seat: int) -> Cells:
    network = timeline.sides[seat].network
    if network is None or not timeline.decides(step, seat):
        return {}
    topology, decision = network.topology, timeline.decision(step, seat)
    values, outputs = decision.values, decision.outputs.values()
    cells: Cells = {f"input.{name}": values[at] for at, name in timeline.input_names(seat).items()}
    cells |= {
        f"memory.{n}": value for n, value in enumerate(values[topology.inputs - topology.memory : topology.inputs])
    }
    hidden = np.delete(values, [*range(topology.inputs), *topology.outputs])
    cells |= {f"neuron.{number}": value for number, value in enumerate(hidden)}
    cells |= {f"output.{output.name}": output.value for output in outputs}
    cells |= {f"probability.{o.name}": np.float32(o.probability) for o in outputs if o.probability is not None}
    cells |= {f"spread.{output.name}": np.float32(output.spread) for output in outputs if output.spread}
    return {f"brain.{SEAT_NAMES[seat]}.{name}": value for name, value in cells.items()}
