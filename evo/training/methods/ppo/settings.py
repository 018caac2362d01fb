"""The [ppo] section of a config."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, SerializerFunctionWrapHandler, model_serializer

from evo.training.settings import Count, Pairs, Population, Section, Share, as_list

Weight = Annotated[float, Field(ge=0, le=100)]
Rate = Annotated[float, Field(gt=0, le=1)]
Updates = Annotated[Count, Field(ge=1, le=10**9)]
AttackerStart = Literal["learner", "random", "veteran"]
AttackerStarts = Annotated[list[AttackerStart], BeforeValidator(as_list)]


class LearnerSettings(Section):
    """How one network learns. docs/training.md explains each."""

    matches: Annotated[Count, Field(ge=16, le=65_536, multiple_of=16)] = 512
    decisions: Annotated[Count, Field(ge=4, le=1024, multiple_of=4)] = 32
    repeat: Annotated[Count, Field(ge=1, le=600)] = 1
    epochs: Annotated[Count, Field(ge=1, le=100)] = 1
    minibatch: Annotated[Count, Field(ge=64, le=2**20, multiple_of=64)] = 4096
    learning_rate: Rate = 0.015
    final_learning_rate: Rate = 0.0003
    entropy: Weight = 0.03
    final_entropy: Weight = 0.005
    annealing: Updates = 500
    temperature: Annotated[float, Field(ge=0.01, le=1)] = 1.0  # of the saved player
    magnet: Weight = 0.0
    averaging: Updates = 200
    decay: Share = 0.01
    discount: Share = 0.995
    gae_lambda: Share = 0.9
    clip: Rate = 0.2
    value_weight: Weight = 2.0
    draw_cost: Weight = 0.3
    win_bonus: Weight = 0.0
    dense: bool = False
    practice: Share = 0.5


class PpoSettings(LearnerSettings):
    updates: Annotated[Count, Field(ge=1, le=10**4)] = 16  # in a generation
    pool_share: Share = 0.2  # of the matches
    random_share: Share = 0.05  # likewise
    pool: Population = 64
    attacker_share: float = Field(0.1, ge=0, le=0.9)  # of the updates
    attacker_patience: Updates = 200
    attacker_starts: AttackerStarts = Field(["learner"], min_length=1)  # in turn
    pairs: Pairs = 32  # in the gauntlet, against each opponent

    @model_serializer(mode="wrap")
    def _without_new_defaults(self, dump: SerializerFunctionWrapHandler) -> dict[str, object]:
        """A run's id hashes its settings, so a key that earlier runs lack stays out of it while it changes nothing."""
        unchanged = ("temperature", 1), ("attacker_starts", ["learner"])
        return {key: value for key, value in dump(self).items() if (key, value) not in unchanged}
