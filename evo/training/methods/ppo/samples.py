"""How a rollout's samples are laid out.

A *track* is one side of one group through a rollout, and a *slice* is one decision of it: LANES samples,
a field to a row.
"""

from typing import NamedTuple

from evo.training.methods.ppo.policy import ActorCritic


class SliceRows(NamedTuple):
    """Row numbers. The normalised inputs come first."""

    memory: int  # as it was fed in
    outputs: int
    drawn: int  # the outputs with their noise; minus infinity where that output cannot be chosen
    spare: int
    value: int
    reward: int
    done: int  # 1 if the match ended before the next decision
    advantage: int
    size: int


def slice_rows(policy: ActorCritic) -> SliceRows:
    memory, actions = policy.game.inputs, policy.game.outputs
    outputs = memory + policy.memory
    return SliceRows(memory, outputs, outputs + actions, *range(outputs + 2 * actions, outputs + 2 * actions + 6))
