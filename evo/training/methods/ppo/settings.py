"""The [ppo] section of a config. The defaults here are those of a game with long matches; see defaults.py."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from evo.training.settings import Count, Pairs, Population, Section, Share, as_list

Weight = Annotated[float, Field(ge=0, le=100)]
Rate = Annotated[float, Field(gt=0, le=1)]
Updates = Annotated[Count, Field(ge=1, le=10**9)]
AttackerStart = Literal["learner", "random", "veteran"]
AttackerStarts = Annotated[list[AttackerStart], BeforeValidator(as_list)]


class LearnerSettings(Section):
    """How one network learns. docs/training.md explains each."""

    matches: Annotated[Count, Field(ge=16, le=65_536, multiple_of=16)] = 256
    decisions: Annotated[Count, Field(ge=4, le=1024, multiple_of=4)] = 32
    repeat: Annotated[Count, Field(ge=1, le=600)] = 4
    persistence: Annotated[Count, Field(ge=1, le=1024)] = 8
    epochs: Annotated[Count, Field(ge=1, le=100)] = 2
    early_epochs: Annotated[Count, Field(ge=1, le=100)] = 1
    minibatch: Annotated[Count, Field(ge=64, le=2**20, multiple_of=64)] = 2048
    learning_rate: Rate = 0.01
    final_learning_rate: Rate = 0.0003
    entropy: Weight = 0.04
    final_entropy: Weight = 0.014
    barrier: Weight = 0.004
    final_barrier_share: Share = 1.0
    least_noise: Share = 0.2
    annealing: Updates = 300
    temperature: Annotated[float, Field(ge=0.01, le=1)] = 0.5  # of the saved player
    magnet: Weight = 0.0
    anchor: Weight = 0.0
    averaging: Updates = 200
    decay: Share = 0.01
    discount: Share = 0.99
    gae_lambda: Share = 0.8
    clip: Rate = 0.2
    value_weight: Weight = 1.5
    draw_cost: Weight = 1.0
    win_bonus: Weight = 4.0
    shaping: Share = 1.0
    dense: bool = False
    practice: Share = 0.5


class PpoSettings(LearnerSettings):
    updates: Annotated[Count, Field(ge=1, le=10**4)] = 8  # in a generation
    pool_share: Share = 0.1  # of the matches, as are the next four
    random_share: Share = 0.3
    idle_share: Share = 0.2
    mutant_share: Share = 0.05
    rusher_share: Share = 0.2
    least_urgency: Share = 0.12
    pool: Population = 64
    attacker_share: float = Field(0.0, ge=0, le=0.9)  # of the updates
    attacker_patience: Updates = 40
    attacker_starts: AttackerStarts = Field(["learner"], min_length=1)  # in turn
    pairs: Pairs = 4  # in the gauntlet, against each opponent, at the least
