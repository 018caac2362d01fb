"""The [neat] section: how genomes are tested, then neat-python's own keys under their own names."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PrivateAttr,
    ValidationError,
    model_validator,
)
from pydantic.functional_validators import ModelWrapValidatorHandler

from evo.nets.functions import AGGREGATIONS
from evo.nets.network import MAX_CONNECTIONS, MAX_NODES
from evo.training.methods.neat.configfile import ConfigFile, read_neat_config
from evo.training.methods.neat.functions import BUILT_IN_ACTIVATIONS
from evo.training.settings import MAX_POPULATION, Count, Pairs, Section
from sims.errors import UserError, suggestion

MAX_MATCHES = 20_000_000  # in one generation
_YES_OR_NO = dict.fromkeys(("1", "yes", "on"), "true") | dict.fromkeys(("0", "no", "off"), "false")


def _word(value: object, choices: Collection[str], synonyms: dict[str, str]) -> str:
    word = str(value).strip().lower()
    word = synonyms.get(word, word)
    if word not in choices:
        raise ValueError(f"'{word}' is not built into neat-python. {suggestion(word, choices)}")
    return word


def _one_of(*choices: str, **synonyms: str) -> BeforeValidator:
    return BeforeValidator(lambda value: _word(value, choices, synonyms))


def _some_of(*choices: str) -> BeforeValidator:
    def words(value: object) -> list[str]:
        listed = value if isinstance(value, list | tuple) else str(value).strip("[]").replace(",", " ").split()
        if not listed:
            raise ValueError("it must name at least one function")
        return [_word(item, choices, {}) for item in listed]

    return BeforeValidator(words)


def _wiring(value: object) -> str:
    """Return an `initial_connection`, with the short names of 0.92 spelt out."""
    kind, _, share = " ".join(str(value).split()).partition(" ")
    kinds = (
        "unconnected", "fs_neat_nohidden", "fs_neat_hidden", "full_nodirect", "full_direct", "partial_nodirect",
        "partial_direct",
    )  # fmt: skip
    kind = _word(kind, kinds, {"fs_neat": "fs_neat_nohidden", "full": "full_nodirect", "partial": "partial_nodirect"})
    if not kind.startswith("partial"):
        return kind
    try:
        if 0 <= float(share) <= 1:
            return f"{kind} {float(share)}"
    except ValueError:
        pass
    raise ValueError(f"it needs a share from 0 to 1, as in '{kind} 0.5'")


def _at_least_two(size: int) -> int:
    if size < 2:
        raise ValueError("selection needs at least 2 genomes to choose between")
    return size


Size = Annotated[Count, Field(ge=0, le=MAX_POPULATION)]
Rate = Annotated[float, Field(ge=0)]  # neat-python reads one above 1 as always, or as a weight among several
Value = Annotated[float, Field(ge=-1e15, le=1e15)]  # so that response * weight is a float32
Spread = Annotated[float, Field(ge=0, le=1e15)]
Distribution = Annotated[str, _one_of("gaussian", "uniform", gauss="gaussian", normal="gaussian")]


class NeatSettings(Section):
    # Read into the other fields, which override it. It is not stored, so a run never needs the file again.
    config_file: Path | None = Field(default=None, exclude=True)
    _file: ConfigFile | None = PrivateAttr(None)

    opponents: Annotated[Size, Field(ge=1)] = 7  # from the archive
    peers: Size = 2  # from the population
    pairs: Pairs = 16
    pool: Annotated[Size, Field(ge=1)] = 64
    max_species: Annotated[Size, Field(ge=1)] = 32
    max_growth: Annotated[Count, Field(ge=0, le=MAX_CONNECTIONS)] = 256  # genes that a genome may gain

    pop_size: Annotated[Count, AfterValidator(_at_least_two), Field(le=MAX_POPULATION)] = 150
    reset_on_extinction: bool = False

    num_hidden: Annotated[Count, Field(ge=0, le=MAX_NODES)] = 0
    initial_connection: Annotated[str, BeforeValidator(_wiring)] = "full_direct"
    conn_add_prob: Rate = 0.8
    conn_delete_prob: Rate = 0.1
    node_add_prob: Rate = 0.1
    node_delete_prob: Rate = 0.03
    single_structural_mutation: bool = False
    structural_mutation_surer: Annotated[bool | str, _one_of("default", "true", "false", **_YES_OR_NO)] = "default"

    activation_default: Annotated[str, _one_of("random", *BUILT_IN_ACTIVATIONS, none="random")] = "lelu"
    activation_options: Annotated[list[str], _some_of(*BUILT_IN_ACTIVATIONS)] = Field(default=["lelu"])
    activation_mutate_rate: Rate = 0.0
    aggregation_default: Annotated[str, _one_of("random", *AGGREGATIONS, none="random")] = "sum"
    aggregation_options: Annotated[list[str], _some_of(*AGGREGATIONS)] = Field(default=["sum"])
    aggregation_mutate_rate: Rate = 0.0

    bias_init_type: Distribution = "gaussian"
    bias_init_mean: Value = 0.0
    bias_init_stdev: Spread = 0.5
    bias_mutate_rate: Rate = 0.2
    bias_mutate_power: Spread = 0.2
    bias_replace_rate: Rate = 0.0
    bias_min_value: Value = -30.0
    bias_max_value: Value = 30.0

    response_init_type: Distribution = "gaussian"
    response_init_mean: Value = 1.0
    response_init_stdev: Spread = 0.0
    response_mutate_rate: Rate = 0.0
    response_mutate_power: Spread = 0.0
    response_replace_rate: Rate = 0.0
    response_min_value: Value = -30.0
    response_max_value: Value = 30.0

    weight_init_type: Distribution = "gaussian"
    weight_init_mean: Value = 0.0
    weight_init_stdev: Spread = 1.0
    weight_mutate_rate: Rate = 0.2
    weight_mutate_power: Spread = 0.5
    weight_replace_rate: Rate = 0.003
    weight_min_value: Value = -30.0
    weight_max_value: Value = 30.0

    enabled_default: Annotated[bool | str, _one_of("true", "false", "random", none="random", **_YES_OR_NO)] = "true"
    enabled_mutate_rate: Rate = 0.0
    enabled_rate_to_true_add: float = 0.3  # Crossover spreads a disabled gene, and would thin out every network.
    enabled_rate_to_false_add: float = 0.0

    compatibility_threshold: Rate = 1.5
    compatibility_disjoint_coefficient: Spread = 2.0
    compatibility_weight_coefficient: Spread = 0.5
    species_fitness_func: Annotated[str, _one_of("max", "min", "mean", "median", "median2")] = "max"
    max_stagnation: Annotated[Count, Field(ge=0)] = 20
    species_elitism: Size = 2
    elitism: Size = 2
    survival_threshold: Rate = 0.2
    min_species_size: Size = 2

    @property
    def file(self) -> ConfigFile | None:
        return self._file

    @model_validator(mode="after")
    def _ranges_are_in_order(self) -> Self:
        for gene in ("bias", "response", "weight"):
            if getattr(self, f"{gene}_min_value") > getattr(self, f"{gene}_max_value"):
                raise ValueError(f"{gene}_min_value must not be above {gene}_max_value")
        return self

    @model_validator(mode="after")
    def _generation_fits(self) -> Self:
        if self.pop_size * (self.opponents + self.peers) * self.pairs * 2 > MAX_MATCHES:
            raise ValueError(
                f"a generation may have up to {MAX_MATCHES:,} matches, so lower pop_size, opponents or pairs"
            )
        return self

    @model_validator(mode="wrap")
    @classmethod
    def _with_file(cls, values: object, validate: ModelWrapValidatorHandler[Self]) -> Self:
        if not isinstance(values, dict) or values.get("config_file") is None:
            return validate(values)
        file = read_neat_config(Path(str(values["config_file"])), [k for k in cls.model_fields if k != "config_file"])
        try:
            settings = validate(file.settings() | values)
        except ValidationError as error:
            first = error.errors()[0]
            key = str(first["loc"][0]) if first["loc"] else ""
            if key in values:
                raise
            reason = first["msg"].removeprefix("Value error, ").replace("Input should", "it must")
            raise UserError(file.error_message(key, reason)) from None
        settings._file = file
        return settings
