"""The sections of a config that every method shares, and the base of each method's own."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

from evo.lineup.spelling import whole_number
from evo.nets.functions import ACTIVATIONS
from evo.nets.network import MAX_NODES, Topology, cascade, layered
from sims.errors import UserError, suggestion
from sims.game import Game, RealTimeGame

MAX_POPULATION = 65_536
MAX_PAIRS = 65_536


def _as_count(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("it must be a whole number")
    try:
        return whole_number(value) if isinstance(value, str) else value
    except ValueError:
        raise ValueError("it must be a whole number") from None


def _as_numbers(value: Any) -> Any:
    """A list, one number, or text such as "[32, 8]"."""
    if isinstance(value, str):
        return [part.strip() for part in value.strip("[] ").split(",") if part.strip()]
    return list(value) if isinstance(value, list | tuple) else [value]


Count = Annotated[int, BeforeValidator(_as_count)]
Population = Annotated[Count, Field(ge=2, le=MAX_POPULATION)]
Pairs = Annotated[Count, Field(ge=1, le=MAX_PAIRS)]
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0, le=1000)]
Shares = Annotated[list[Share], BeforeValidator(_as_numbers), Field(min_length=1)]
Positives = Annotated[list[Positive], BeforeValidator(_as_numbers), Field(min_length=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class NetworkSettings(Section):
    layout: Literal["layered", "cascade"] = "layered"
    hidden: list[Annotated[Count, Field(ge=1, le=MAX_NODES)]] = Field([16], max_length=64)  # a cascade has their sum
    activation: str = "clamp"
    noise: bool = False

    @field_validator("hidden", mode="before")
    @classmethod
    def _as_list(cls, value: Any) -> Any:
        widths = _as_numbers(value)
        return [] if widths in ([0], ["0"]) else widths

    @field_validator("layout", "activation", mode="before")
    @classmethod
    def _known(cls, value: Any, info: Any) -> Any:
        choices = ("layered", "cascade") if info.field_name == "layout" else ACTIVATIONS
        if (name := str(value).strip().lower()) not in choices:
            raise ValueError(f"it is not known. {suggestion(name, choices)}")
        return name

    def topology(self, game: Game) -> Topology:
        real_time = isinstance(game, RealTimeGame)
        if self.noise and not real_time:
            raise UserError("network.noise is for real-time games.")
        # Moves are ranked by their outputs, which clamping would tie.
        last = "clamp" if real_time else "identity"
        if self.layout == "cascade":
            return cascade(game.inputs + self.noise, sum(self.hidden), game.outputs, self.activation, last)
        return layered(game.inputs + self.noise, self.hidden, game.outputs, self.activation, last)


class GauntletSettings(Section):
    error_rate: float = Field(0.05, ge=1e-6, le=0.4)  # of each of the two tests
    max_pairs: Annotated[Count, Field(ge=32, le=MAX_PAIRS)] = 512  # against any one version
    share: float = Field(0.1, gt=0, le=1)  # of the run's steps
