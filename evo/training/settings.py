"""The sections of a config that every method shares, and the base of each method's own."""

from dataclasses import replace
from typing import Annotated, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
)

from evo.loading.specs import whole_number
from evo.nets.features import NO_FEATURES, Features
from evo.nets.functions import ACTIVATIONS
from evo.nets.network import MAX_DELAY, MAX_HOLD, MAX_MEMORY, MAX_NODES, Topology, cascade, layered
from evo.training.geometry import features_for
from sims.errors import suggestion
from sims.game import Game, RealTimeGame

MAX_POPULATION = 65_536
MAX_PAIRS = 65_536


def _as_count(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("it must be a whole number")
    try:
        return whole_number(value) if isinstance(value, str) else value
    except ValueError:
        raise ValueError("it must be a whole number") from None


def as_list(value: object) -> list[object]:
    """A list, one item, or text such as "[32, 8]"."""
    if isinstance(value, str):
        return [part.strip() for part in value.strip("[] ").split(",") if part.strip()]
    return list(value) if isinstance(value, list | tuple) else [value]


Count = Annotated[int, BeforeValidator(_as_count)]
Population = Annotated[Count, Field(ge=2, le=MAX_POPULATION)]
Pairs = Annotated[Count, Field(ge=1, le=MAX_PAIRS)]
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0, le=1000)]
Shares = Annotated[list[Share], BeforeValidator(as_list), Field(min_length=1)]
Positives = Annotated[list[Positive], BeforeValidator(as_list), Field(min_length=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class NetworkSettings(Section):
    layout: Literal["layered", "cascade"] = "layered"
    hidden: list[Annotated[Count, Field(ge=1, le=MAX_NODES)]] = Field(default=[16], max_length=64)
    activation: str = "clamp"
    features: bool = False
    noise: bool = False
    memory: Annotated[Count, Field(ge=0, le=MAX_MEMORY)] = 0
    delay: Annotated[Count, Field(ge=0, le=MAX_DELAY)] = 0
    hold: Annotated[Count, Field(ge=1, le=MAX_HOLD)] = 1

    @field_validator("hidden", mode="before")
    @classmethod
    def _as_widths(cls, value: object) -> object:
        widths = as_list(value)
        return [] if widths in ([0], ["0"]) else widths

    @field_validator("layout", "activation", mode="before")
    @classmethod
    def _known(cls, value: object, info: ValidationInfo) -> object:
        choices = ("layered", "cascade") if info.field_name == "layout" else ACTIVATIONS
        if (name := str(value).strip().lower()) not in choices:
            raise ValueError(f"it is not known. {suggestion(name, choices)}")
        return name

    def features_for(self, game: Game) -> Features:
        return features_for(game) if self.features else NO_FEATURES

    def topology(self, game: Game) -> Topology:
        # Clamping would tie the moves of a board or the members of a choice, and halve an axis.
        only_buttons = isinstance(game, RealTimeGame) and all(controls.only_buttons for controls in game.controls)
        last = "clamp" if only_buttons and not self.memory else "identity"
        features = self.features_for(game)
        inputs, outputs = game.inputs + len(features.outputs) + self.noise + self.memory, game.outputs + 2 * self.memory
        if self.layout == "cascade":
            wiring = cascade(inputs, sum(self.hidden), outputs, self.activation, last)
        else:
            wiring = layered(inputs, self.hidden, outputs, self.activation, last)
        return features.joined(replace(wiring, memory=self.memory, delay=self.delay, hold=self.hold))


class GauntletSettings(Section):
    error_rate: float = Field(0.05, ge=1e-6, le=0.4)  # of each of the two tests
    max_pairs: Annotated[Count, Field(ge=32, le=MAX_PAIRS)] = 512  # against any one version
    share: float = Field(0.1, gt=0, le=1)  # of the run's steps
    baselines: bool = True  # whether a candidate must still beat `idle` and `random`
