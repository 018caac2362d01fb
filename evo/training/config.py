"""From a config file, flags and `key=value` overrides to one checked config."""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, TypeVar

from pydantic import Field, ValidationError, field_validator

from evo.jit.compiling import compile_ahead
from evo.loading.specs import parse
from evo.rng import MAX_SEED
from evo.store.documents import Tree
from evo.threads import MAX_WORKERS, worker_count
from evo.training.budget import Budget
from evo.training.config_file import SYNONYMS, BadSetting, ConfigFile, flatten
from evo.training.methods import method_names, method_type
from evo.training.settings import Count, GauntletSettings, NetworkSettings, Section
from sims.errors import UserError, choose, notice, quoted, suggestion
from sims.game import Game

Model = TypeVar("Model", bound=Section)
Name = Annotated[str, Field(min_length=1)]
DEFAULT_METHOD = "ppo"
_SECTIONS = ("network", "gauntlet", "rules")


class Basics(Section):
    game: Name | None = None
    method: str = DEFAULT_METHOD
    seed: Annotated[Count, Field(ge=0, le=MAX_SEED)] = 0
    start: Name | None = None
    imitate: Name | None = None
    opponents: list[str] = Field([], max_length=4096)
    out: Name | None = None
    workers: Annotated[Count, Field(ge=1, le=MAX_WORKERS)] | None = None

    @field_validator("opponents", mode="before")
    @classmethod
    def _as_list(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value


_TOP_KEYS = (*Basics.model_fields, *Budget.model_fields, *SYNONYMS)


@dataclass(frozen=True)
class Config:
    basics: Basics
    budget: Budget
    network: NetworkSettings
    gauntlet: GauntletSettings
    rules: Tree
    settings: Section  # the method's own
    given: Mapping[str, object]  # the dotted keys that all this was made from

    @property
    def method(self) -> str:
        return self.basics.method

    @property
    def seed(self) -> int:
        return self.basics.seed

    def learning(self) -> Tree:
        """Return the settings that decide what is learnt, besides the game and the outside players."""
        sections = {"network": self.network, "gauntlet": self.gauntlet, self.method: self.settings}
        return {"method": self.method, "seed": self.seed} | {k: v.model_dump(mode="json") for k, v in sections.items()}

    def to_tree(self) -> Tree:
        """Return every key with its value, so that a later change of a default does not change this run."""
        basics = self.basics.model_dump(exclude={"out", "workers"}, exclude_none=True)
        return basics | self.budget.model_dump(exclude_none=True) | self.learning() | {"rules": self.rules}


def resolve_config(
    config: str | os.PathLike[str] | Mapping[str, object] | None, *overrides: Mapping[str, object],
    replaced: Collection[str] = (),
) -> Config:  # fmt: skip
    """Return a file or a dict with each of `overrides` on top in turn. Keys may be nested or dotted, in any case.

    `replaced` are the keys whose values the caller will not use, as it has others.
    """
    file = ConfigFile.read(config) if isinstance(config, str | os.PathLike) else None
    written = file.settings() if file else flatten(config if isinstance(config, Mapping) else {})
    given = {key: value for layer in overrides for key, value in flatten(layer).items()}
    try:
        resolved = _from_flat(written | given)
    except BadSetting as error:
        raise file.located(error) if file and error.key in written.keys() - given.keys() else error from None
    if file and file.is_of_a_run:
        _refuse_code(file, resolved.basics, written.keys() - given.keys() - set(replaced))
    return resolved


def _refuse_code(file: ConfigFile, basics: Basics, keys: Collection[str]) -> None:
    """Refuse a Python file in one of these keys, which only a run's own config has set."""
    named = ("game", "--game", [basics.game]), ("start", "--from", [basics.start])
    for key, flag, values in (*named, ("opponents", "--opponent", basics.opponents)):
        specs = [spec for spec in values if spec and key in keys]
        if any(parse(spec).suffix == ".py" or spec.lower().endswith(".py") for spec in specs):
            raise UserError(
                f"'{file.path}' names a Python file, and a run never runs code by itself. If you trust the file, "
                f"name it yourself, with its path: {flag} {' '.join(map(quoted, specs))}"
            )


def for_game(config: Config, game: Game, defaults: Mapping[str, object] | None = None) -> Config:
    """Return the config with the defaults that depend on the game, the method among them, and `defaults` over those."""
    own = {**flatten(game.training_defaults), **(defaults or {})}
    rates_positions = game.outputs < len(game.encoding.output_names)  # Only evolution trains such networks.
    default = str(own.get("method", "hillclimb" if rates_positions else DEFAULT_METHOD))
    method = config.method if "method" in config.given else _choose("method", "method", default, method_names())
    if rates_positions and method == "ppo":
        raise UserError("ppo learns a value of its own. Leave out rules.lookahead, and search with mcts:prior=RUN.")
    for other in sorted({key.partition(".")[0] for key in config.given} & set(method_names()) - {method}):
        notice(f"The [{other}] settings have no effect, as the method is {method}.")
    if worker_count(config.basics.workers) > 1:
        compile_ahead(method_type(method).kernels)
    return _from_flat({**method_type(method).defaults_for(game), **own, **config.given, "method": method})


def stored_config(tree: Tree) -> Config:
    """The reverse of `Config.to_tree`."""
    return replace(_from_flat(flatten(tree)), rules=tree["rules"])


def _from_flat(flat: Mapping[str, object]) -> Config:
    top = {key: value for key, value in flat.items() if "." not in key}
    top["method"] = name = _choose("method", "method", str(top.get("method", DEFAULT_METHOD)), method_names())
    method = method_type(name)
    sections: dict[str, Tree] = {}
    for key, value in flat.items():
        section, dot, inner = key.partition(".")
        if dot:
            sections.setdefault(_choose(key, "section", section, [*_SECTIONS, *method_names()]), {})[inner] = value
        elif key not in _TOP_KEYS:
            raise _unknown_key(key, {"network": NetworkSettings, "gauntlet": GauntletSettings, name: method.Settings})
    for other in sorted(sections.keys() & set(method_names())):
        checked(method_type(other).Settings, sections[other], other)
    return Config(
        checked(Basics, {key: value for key, value in top.items() if key in Basics.model_fields}),
        checked(Budget, {key: value for key, value in top.items() if key in Budget.model_fields}),
        checked(NetworkSettings, {**method.network_defaults, **sections.get("network", {})}, "network"),
        checked(GauntletSettings, sections.get("gauntlet", {}), "gauntlet"),
        sections.get("rules", {}),
        checked(method.Settings, sections.get(name, {}), name),
        flat,
    )


def checked(model: type[Model], values: Mapping[str, object], section: str = "") -> Model:
    """Return a section, or raise one message about the first thing that is wrong with it."""
    prefix = f"{section}." if section else ""
    for name, value in values.items():
        key = prefix + name
        if name not in model.model_fields:
            hint = suggestion(name, model.model_fields).replace("mean '", f"mean '{prefix}")
            hint = f"'{name}' belongs at the top, above every section." if name in _TOP_KEYS else hint
            raise BadSetting(key, f"Unknown key '{key}'. {hint}")
        if isinstance(value, bool) and "bool" not in str(model.model_fields[name].annotation):
            raise BadSetting(key, f"{key} cannot be {str(value).lower()}: it is not a switch.")
    try:
        return model.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        reason = re.sub(r"^\w+ should", "it must", first["msg"].removeprefix("Value error, "))
        reason += "" if reason.endswith((".", "?")) else "."
        if not first["loc"]:
            raise UserError(f"In [{section}], {reason}") from None
        key = f"{prefix}{first['loc'][0]}"
        raise BadSetting(key, f"{key} cannot be {first['input']!r:.60}: {reason}") from None


def _choose(key: str, kind: str, typed: str, choices: list[str]) -> str:
    try:
        return choose(kind, typed, choices)
    except UserError as error:
        raise BadSetting(key, str(error)) from None


def _unknown_key(key: str, sections: Mapping[str, type[Section]]) -> BadSetting:
    if key in (*_SECTIONS, *method_names()):
        return BadSetting(key, f"'{key}' is a section. Set one of its keys, as {key}.KEY=VALUE.")
    dotted = {field: f"{name}.{field}" for name, model in sections.items() for field in model.model_fields}
    hint = suggestion(key, (*_TOP_KEYS, *dotted))
    for field in dotted.keys() - set(_TOP_KEYS):
        hint = hint.replace(f"'{field}'", f"'{dotted[field]}'")
    return BadSetting(key, f"Unknown key '{key}'. {hint}")
