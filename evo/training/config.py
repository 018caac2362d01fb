"""From a config file, flags and `key=value` overrides to one checked config."""

import json
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import Field, ValidationError, field_validator

from evo.stream import MAX_SEED
from evo.training.budget import Budget
from evo.training.method import method_names, method_type
from evo.training.settings import Count, GauntletSettings, NetworkSettings, Section
from sims.errors import UserError, choose, suggestion
from sims.userfiles import read_text

Model = TypeVar("Model", bound=Section)
DEFAULT_METHOD = "hillclimb"
_SECTIONS = ("network", "gauntlet", "rules")
_SYNONYMS = {"from": "start", "opponent": "opponents"}


class Basics(Section):
    game: str | None = None
    method: str = DEFAULT_METHOD
    seed: Annotated[Count, Field(ge=0, le=MAX_SEED)] = 0
    start: str | None = None
    opponents: list[str] = Field([], max_length=4096)
    out: str | None = None
    workers: Count | None = None

    @field_validator("opponents", mode="before")
    @classmethod
    def _as_list(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value


_TOP_KEYS = (*Basics.model_fields, *Budget.model_fields, *_SYNONYMS)


@dataclass(frozen=True)
class Config:
    basics: Basics
    budget: Budget
    network: NetworkSettings
    gauntlet: GauntletSettings
    rules: dict[str, Any]
    settings: Any  # the method's own section

    @property
    def method(self) -> str:
        return self.basics.method

    @property
    def seed(self) -> int:
        return self.basics.seed

    def learning(self) -> dict[str, Any]:
        """The part that decides what is learnt, besides the game and the outside players."""
        sections = {"network": self.network, "gauntlet": self.gauntlet, self.method: self.settings}
        return {"method": self.method, "seed": self.seed} | {k: v.model_dump(mode="json") for k, v in sections.items()}

    def to_tree(self) -> dict[str, Any]:
        """With every default written out, so that a later change of a default leaves this run as it is."""
        basics = self.basics.model_dump(exclude={"out", "workers"}, exclude_none=True)
        return basics | self.budget.model_dump(exclude_none=True) | self.learning() | {"rules": self.rules}


def read_config_file(path: Path) -> dict[str, Any]:
    """TOML, or the JSON that a run folder holds. Paths in it are taken from its folder, if they exist there."""
    text = read_text(path, "config file")
    try:
        tree = json.loads(text) if path.suffix.lower() == ".json" else tomllib.loads(text)
        flat = _flatten(tree)
    except (ValueError, RecursionError, AttributeError) as error:
        line = re.search(r"line (\d+)", str(error))
        shown = f" The line is: {text.split(chr(10))[int(line[1]) - 1].strip()[:120]}" if line else ""
        hint = " Put a Windows path in single quotes." if "\\" in shown else ""
        raise UserError(f"'{path}' is not a valid config: {error}.{shown}{hint}") from None
    except UserError as error:
        raise UserError(f"'{path}': {error}") from None
    for key, value in flat.items():
        if key in ("game", "start", "opponents") or key.endswith("file"):
            flat[key] = [_beside(path, item) for item in value] if isinstance(value, list) else _beside(path, value)
    return flat


def _beside(config: Path, spelling: Any) -> Any:
    from evo.lineup.spelling import exists, parse

    is_path = isinstance(spelling, str) and any(mark in parse(spelling).source for mark in "./\\")
    return (
        str(config.parent / spelling) if is_path and exists(str(config.parent / parse(spelling).source)) else spelling
    )


def make_config(*layers: Mapping[str, Any]) -> Config:
    """Each layer overrides those before it. Keys may be nested or dotted, in any letter case."""
    flat: dict[str, Any] = {}
    for layer in layers:
        flat |= _flatten(layer)
    top = {key: value for key, value in flat.items() if "." not in key}
    sections: dict[str, dict[str, Any]] = {}
    for key in [key for key in flat if "." in key]:
        section, _, name = key.partition(".")
        sections.setdefault(choose("section", section, (*_SECTIONS, *method_names())), {})[name] = flat[key]
    top["method"] = choose("method", str(top.get("method", DEFAULT_METHOD)), method_names())
    method = method_type(top["method"])
    for key in top.keys() - set(_TOP_KEYS):
        models: dict[str, Any] = {
            "network": NetworkSettings,
            "gauntlet": GauntletSettings,
            top["method"]: method.Settings,
        }
        dotted = {field: f"{name}.{field}" for name, model in models.items() for field in model.model_fields}
        if key in (*_SECTIONS, *method_names()):
            raise UserError(f"'{key}' is a section. Set one of its keys, as {key}.KEY=VALUE.")
        raise UserError(f"Unknown key '{key}'. {suggestion(dotted.get(key, key), (*_TOP_KEYS, *dotted.values()))}")
    for other in sections.keys() & set(method_names()):
        checked(method_type(other).Settings, sections[other], other)
    return Config(
        checked(Basics, {key: value for key, value in top.items() if key in Basics.model_fields}),
        checked(Budget, {key: value for key, value in top.items() if key in Budget.model_fields}),
        checked(NetworkSettings, {**method.network_defaults, **sections.get("network", {})}, "network"),
        checked(GauntletSettings, sections.get("gauntlet", {}), "gauntlet"),
        sections.get("rules", {}),
        checked(method.Settings, sections.get(top["method"], {}), top["method"]),
    )


def checked(model: type[Model], values: Mapping[str, Any], section: str = "") -> Model:
    """A section, or one message about the first thing that is wrong with it."""
    prefix = f"{section}." if section else ""
    for key in values:
        if key not in model.model_fields:
            raise UserError(
                f"Unknown key '{prefix}{key}'. {suggestion(prefix + key, (prefix + n for n in model.model_fields))}"
            )
    try:
        return model(**values)
    except ValidationError as error:
        first = error.errors()[0]
        reason = first["msg"].removeprefix("Value error, ").replace("Input should", "it must").rstrip(".")
        if not first["loc"]:
            raise UserError(f"In [{section}], {reason}.") from None
        raise UserError(f"{prefix}{first['loc'][0]} cannot be {first['input']!r:.60}: {reason}.") from None


def _flatten(tree: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for typed, value in tree.items():
        key = prefix + typed.strip().lower().replace("-", "_")
        key = _SYNONYMS.get(key, key)
        entries = _flatten(value, f"{key}.") if isinstance(value, Mapping) else {key: value}
        for twice in entries.keys() & flat.keys():
            raise UserError(f"'{twice}' is given twice, in different spellings.")
        flat |= {name: item for name, item in entries.items() if item is not None}
    return flat
