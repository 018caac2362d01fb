"""The methods of training. Each module or package here defines one, as `METHOD`."""

import importlib
import pkgutil

from evo.training.method import AnyMethod


def method_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__)]


def method_type(name: str) -> type[AnyMethod]:
    method: type[AnyMethod] = importlib.import_module(f"{__name__}.{name}").METHOD
    return method
