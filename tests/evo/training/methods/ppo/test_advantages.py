"""Advantages, the choice of samples, and the shaping reward, against plain loops."""

import numpy as np
import pytest

from evo.jit.compiling import rows_at
from evo.jit.lanes import LANES
from evo.nets.mlp import aligned_zeros
from evo.rng import Rng
from evo.training.methods.ppo.advantages import estimate_advantages
from evo.training.methods.ppo.samples import CUT_SHORT, ENDED, SliceRows, decisions_of
from evo.training.methods.ppo.shaping import fitted_potential
from evo.training.normalizer import Normalization

ROWS = SliceRows(2, 2, 3, *range(4, 11))
POTENTIAL = np.array([0.5, -2], np.float32)


def made_up_tracks():
    rng, tracks = Rng(3), aligned_zeros(2, 25, ROWS.size, LANES)
    tracks[:] = rng.normal(*tracks.shape)
    tracks[:, :, ROWS.decided] = rng.uniform(2, 25, LANES) < 0.6
    tracks[:, :, ROWS.done] = np.array([ENDED, CUT_SHORT, *[0] * 10])[rng.below(12, 2, 25, LANES)]
    return tracks


def by_definition(lane, discount, trace):
    """The advantage of each decision whose sequel is known, as a sum of discounted surprises."""
    decisions, surprises, ends = np.flatnonzero(lane[:, ROWS.decided]).tolist(), {}, {}
    worth = lane[:, :2] @ POTENTIAL
    for at, following in zip(decisions, [*decisions[1:], len(lane)], strict=True):
        last = next((step for step in range(at, following) if lane[step, ROWS.done]), None)
        if last is None and following == len(lane):
            break
        paid, ends[at] = lane[at : following if last is None else last + 1, ROWS.reward].sum(), last is not None
        sequel = following if last is None else at if lane[last, ROWS.done] == CUT_SHORT else None
        later = 0 if sequel is None else worth[sequel] + discount * lane[sequel, ROWS.value]
        surprises[at] = paid + later - worth[at] - lane[at, ROWS.value]
    advantages = dict.fromkeys(surprises, 0.0)
    for at in surprises:
        for count, other in enumerate(other for other in surprises if other >= at):
            advantages[at] += (discount * trace) ** count * surprises[other]
            if ends[other]:
                break
    return advantages


def test_advantages_run_from_each_of_a_seats_decisions_to_its_next_one():
    before, tracks = made_up_tracks(), made_up_tracks()
    estimate_advantages([tracks[:1], tracks[1:]], ROWS, POTENTIAL, 0.9, 0.8)
    for track, lane in np.ndindex(2, LANES):
        own = tracks[track, :, :, lane]
        found = {at: own[at, ROWS.advantage] for at in np.flatnonzero(own[:, ROWS.decided]).tolist()}
        assert found == pytest.approx(by_definition(before[track, :, :, lane], 0.9, 0.8), abs=1e-4)


@pytest.mark.parametrize("length", [1, 8])
def test_an_update_gets_every_decision_and_no_step_of_waiting(length):
    tracks = made_up_tracks()
    samples = decisions_of([tracks], ROWS, length)
    slices = np.array([[rows_at(address, ROWS.size) for address in track] for track in samples.slices.tolist()])
    in_order = slices[:, :, ROWS.value].swapaxes(1, 2).ravel()
    wanted = tracks[:, :, ROWS.value].swapaxes(1, 2)[tracks[:, :, ROWS.decided].swapaxes(1, 2) != 0]
    assert slices[:, :, ROWS.decided].all() and samples.decisions == len(wanted)
    assert np.array_equal(in_order[: len(wanted)], wanted)


def test_the_potential_finds_the_lead_in_health_among_other_observations():
    rng = Rng(5)
    inputs = 50 + rng.normal(1000, 6) * [20, 20, 300, 300, 1, 1]
    endings = np.column_stack([inputs, np.sign(inputs[:, 0] - inputs[:, 1])]).astype(np.float32)
    normalization = Normalization(inputs.mean(axis=0), 1 / inputs.std(axis=0))
    weights = fitted_potential(endings, normalization) / normalization.scale
    assert weights == pytest.approx([0.5, -0.5, 0, 0, 0, 0], abs=0.07)
