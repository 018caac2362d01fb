"""A script's files: compiled once, and imported afresh by every match."""

import ast
import builtins
import importlib.util
import linecache
import marshal
import sys
from collections.abc import Callable, Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from sims.outside.scripts import undrawn

_NEVER_OWN = {"pygame", "numpy", "evo", "sims", *sys.builtin_module_names}


class Project:
    """The main file, and those that it imports."""

    def __init__(self, main: Path):
        self.main, self.folder = main, main.parent
        self.needs_pixels = False  # whether the script has read pixels that stand-ins do not keep
        self._code: dict[str, tuple[bytes, bytes]] = {}
        self._specs: dict[tuple[str, tuple[str, ...]], ModuleSpec | None] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return Project, (self.main,)

    @property
    def files(self) -> list[Path]:
        """Those that have been run so far."""
        return list(map(Path, self._code))

    def code(self, file: str, draws: bool) -> CodeType:
        """Return a new copy. Python tunes code to the classes that it meets, and each match has its own."""
        if file not in self._code:
            source = importlib.util.decode_source(Path(file).read_bytes())
            linecache.cache[file] = (len(source), None, [f"{line}\n" for line in source.split("\n")], file)
            whole = compile(source, file, "exec", dont_inherit=True)
            quick = compile(undrawn.without_drawing(ast.parse(source)), file, "exec", dont_inherit=True)
            self._code[file] = marshal.dumps(quick), marshal.dumps(whole)
        code: CodeType = marshal.loads(self._code[file][draws])
        return code

    def spec(self, name: str, folders: tuple[str, ...]) -> ModuleSpec | None:
        """Return how to load a module, if it is the script's own."""
        if (name, folders) not in self._specs:
            last, is_top = name.rpartition(".")[2], "." not in name
            spec = None if name in _NEVER_OWN else PathFinder.find_spec(last, list(folders))
            if spec and not (spec.origin or "").endswith(".py"):  # A plain folder gives way to an installed package.
                is_installed = is_top and (name in sys.stdlib_module_names or _is_installed(name))
                spec = None if spec.origin or is_installed else spec
            self._specs[name, folders] = spec
        return self._specs[name, folders]


def _is_installed(name: str) -> bool:
    return bool((spec := PathFinder.find_spec(name)) and spec.origin)


class Importer:
    """One match's own modules. `library` gives any other module, or what stands in for it."""

    def __init__(
        self, project: Project, draws: bool, library: Callable[[str], ModuleType], replaced: Mapping[str, object]
    ):
        self._project, self._draws, self._library = project, draws, library
        self._modules: dict[str, ModuleType] = {}
        self.builtins = vars(builtins) | {"__import__": self._import, **replaced}
        self.builtins |= {undrawn.UNREAD: undrawn.unread, undrawn.SCREEN: object()}
        self._usual_path = set(sys.path)
        self._folders: tuple[str, ...] = (str(project.folder),)  # and those that it adds to `sys.path`
        self.displaced: dict[str, ModuleType | None] = {}  # what `sys.modules` held under its modules' names

    def run_main(self) -> None:
        file = str(self._project.main)
        self.displaced["__main__"] = sys.modules.get("__main__")
        sys.modules["__main__"] = main = self._new_module("__main__", file, None)
        exec(self._project.code(file, self._draws), vars(main))

    def import_module(self, name: str, package: str | None = None) -> ModuleType:
        if (name := importlib.util.resolve_name(name, package)) not in self._modules:
            self._load(name)
        return self._modules[name]

    def withdraw(self) -> None:
        """Take its modules out of `sys.modules`, where only code that runs on import looks for them."""
        while self.displaced:
            name, module = self.displaced.popitem()
            sys.modules.pop(name, None)
            sys.modules.update({name: module} if module else {})

    def _import(
        self, name: str, names: Mapping[str, Any] | None = None, _: object = None, fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:  # fmt: skip
        module = self.import_module("." * level + name, (names or {}).get("__package__"))
        for item in getattr(module, "__all__", ()) if fromlist == ("*",) and self._is_own(module) else fromlist or ():
            if item != "*" and hasattr(module, "__path__") and not hasattr(module, item):
                try:
                    self.import_module(inner := f"{module.__name__}.{item}")
                except ModuleNotFoundError as error:
                    if error.name != inner:
                        raise
        return module if fromlist else self.import_module(name.partition(".")[0])

    def _is_own(self, module: ModuleType) -> bool:
        return vars(module).get("__builtins__") is self.builtins

    def _load(self, name: str) -> None:
        outer, _, last = name.rpartition(".")
        parent = self.import_module(outer) if outer else None
        if name in self._modules:  # The parent has imported it.
            return
        if parent is None:
            added = (str(Path(entry).resolve()) for entry in sys.path if entry not in self._usual_path)
            self._folders = tuple(dict.fromkeys([*self._folders, *added]))
            spec = self._project.spec(name, self._folders)
        elif self._is_own(parent):
            if not (spec := self._project.spec(name, tuple(vars(parent).get("__path__", ())))):
                raise ModuleNotFoundError(f"No module named '{name}'", name=name)
        else:
            spec = None
        if spec is None:
            self._modules[name] = self._library(name)
        else:
            self._run(name, spec)
        if parent is not None and (spec or not hasattr(parent, last)):
            setattr(parent, last, self._modules[name])

    def _run(self, name: str, spec: ModuleSpec) -> None:
        module = self._new_module(name, spec.origin, spec.submodule_search_locations)
        self.displaced.setdefault(name, sys.modules.get(name))
        sys.modules[name] = module
        try:
            if spec.origin:
                exec(self._project.code(spec.origin, self._draws), vars(module))
        except Exception:
            del self._modules[name]
            raise

    def _new_module(self, name: str, file: str | None, folders: Sequence[str] | None) -> ModuleType:
        module = self._modules[name] = ModuleType(name)
        vars(module).update(__builtins__=self.builtins, __file__=file, __package__=name.rpartition(".")[0])
        if folders is not None:
            vars(module).update(__path__=list(folders), __package__=name)
        return module
