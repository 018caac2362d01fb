"""What a class has, with a model standing in for each class and function that CPython has in C."""

import ast
import dataclasses
import enum
import functools
import importlib
import pkgutil
import sys
from collections.abc import Callable, Hashable
from types import FunctionType, MemberDescriptorType

from evo.compiler import library, runtime
from evo.compiler.errors import Unsupported
from evo.compiler.read import Function, generated, is_foreign, read
from evo.compiler.watch import Watch

MISSING = object()
CREATE = "_create"  # a model's method that readies a new object, as `__new__` does
_ORDERS = {"__eq__": "==", "__lt__": "<", "__le__": "<=", "__gt__": ">", "__ge__": ">="}
_EMPTY_BASES = ("object", "ABC", "Generic", "Protocol")
# All objects of these share one shape. Those of other models are containers, with a shape for each place.
_NOT_CONTAINERS = ("str", "Random", "Rect", "FRect", "Vector2", "Surface", "Color", "Font", "Sound", "Sprite")


def _real(name: str) -> object:
    """Return the object with this full name, if its package has been imported."""
    package, *path = name.split(".")
    return functools.reduce(lambda owner, part: getattr(owner, part, None), path, sys.modules.get(package))


class Classes:
    def __init__(self) -> None:
        self._models: dict[object, object] = {}  # by the real class or function
        self.constructors: dict[object, FunctionType] = {}  # for classes whose call is no `__init__`
        self.converters: dict[object, Callable[[object], object]] = {}  # from a real object to its model
        self.watch = Watch()
        self._reals: dict[type, type] = {}
        self._functions: dict[FunctionType, Function] = {}
        self._generated: dict[tuple[type, str], FunctionType] = {}
        self._sure: dict[type, set[str]] = {}
        for package in (runtime, library):
            for each in pkgutil.iter_modules(package.__path__):
                self._add(vars(importlib.import_module(f"{package.__name__}.{each.name}")))

    def _add(self, module: dict[str, dict[str, FunctionType]]) -> None:
        for name, model in module.get("MODELS", {}).items():
            if (real := _real(name)) is not None:
                self._models[real] = model
                if isinstance(model, type) and isinstance(real, type):
                    self._reals.setdefault(model, real)
        for table, key in ((self.constructors, "CONSTRUCTORS"), (self.converters, "CONVERTERS")):
            table.update({real: each for name, each in module.get(key, {}).items() if (real := _real(name))})

    def model(self, real: object) -> object:
        return self._models.get(real, real) if callable(real) and isinstance(real, Hashable) else real

    def is_subclass(self, cls: type, classes: tuple[type, ...]) -> bool:
        """A class also counts as its model, and as that model's bases."""
        base = self.modelled_base(cls)
        return issubclass(cls, classes) or bool(base and {*self.model(base).__mro__} & {*classes})  # type: ignore[attr-defined]

    def real(self, cls: type) -> type:
        """In a model's code, the name of a model means the class that it stands for."""
        return self._reals.get(cls, cls)

    def function(self, function: FunctionType) -> Function:
        if function not in self._functions:
            self._functions[function] = read(function)
        return self._functions[function]

    def modelled_base(self, cls: type) -> type | None:
        return next((base for base in cls.__mro__ if isinstance(self._models.get(base), type)), None)

    def private_names(self, cls: type) -> frozenset[str]:
        """Return the fields and methods that its model has for itself, and the real class knows nothing of."""
        base = self.modelled_base(cls)
        return _private_names(self._models[base]) if base else frozenset()

    def own_field(self, cls: type, name: str) -> str:
        """Return the field for an author's attribute. Their `_x` in a subclass of Rect is apart from the model's."""
        return f"{name}.own" if name.startswith("_") and name in self.private_names(cls) else name

    def can_build(self, cls: type) -> bool:
        """Whether its objects are nothing but their fields."""
        base = self.modelled_base(cls)
        own = [each for each in cls.__mro__ if not (base and each in base.__mro__)]
        return not any(
            each.__name__ not in _EMPTY_BASES
            if is_foreign(each)
            else {"__new__", "__del__", "__getattribute__"} & {*vars(each)}
            for each in own
        )

    def is_container(self, cls: type) -> bool:
        if base := self.modelled_base(cls):
            return base.__name__ not in _NOT_CONTAINERS
        return cls.__module__.startswith("evo.compiler.")

    def lookup(self, cls: type, name: str, after: type | None = None) -> object:
        """Return what a class has under this name, or MISSING. With `after`, as `super()` does in that class."""
        bases: list[type] = []
        for base in cls.__mro__:
            model = self._models.get(base)
            bases += model.__mro__[:-1] if isinstance(model, type) else [base]
        if after:
            after = self.model(after)  # type: ignore[assignment]
            bases = bases[bases.index(after) + 1 :] if after in bases else []
        for base in bases:
            found = vars(base).get(name, MISSING)
            if not (is_foreign(base) or base.__module__.startswith("evo.")):
                self.watch.add((base, name), functools.partial(_member, base, name))
            if found is MISSING or is_foreign(base) or isinstance(found, MemberDescriptorType):
                continue
            if isinstance(found, FunctionType) and issubclass(base, enum.Enum) and is_foreign(found):
                continue
            if isinstance(found, FunctionType) and _is_dataclass_method(base, found):
                return self._dataclass_method(base, found, name)
            return found
        return MISSING

    def _dataclass_method(self, cls: type, method: FunctionType, name: str) -> object:
        """`dataclasses` keeps no source for the methods that it writes, so they are written again."""
        if (cls, name) not in self._generated:
            fields = dataclasses.fields(cls)
            own = "".join(f"{{0}}.{each.name}, " for each in fields if each.compare)
            if name == "__init__":
                return self._generated.setdefault((cls, name), _dataclass_init(cls, method))
            if name == "__hash__":
                hashed = "".join(f"a.{f.name}, " for f in fields if (f.compare if f.hash is None else f.hash))
                source = f"def {name}(a): return hash(({hashed}))"
            elif name in _ORDERS:
                test = f"({own.format('a')}) {_ORDERS[name]} ({own.format('b')})"
                source = f"def {name}(a, b): return {test} if type(a) is type(b) else NotImplemented"
            elif name == "__repr__":
                return MISSING
            else:
                source = f"def {name}(*_): raise NotImplementedError('changes a frozen dataclass')"
            self._generated[cls, name] = generated(source, {})
        return self._generated[cls, name]

    def sure_fields(self, cls: type) -> set[str]:
        """Return the fields that every object has before any code can read them. Reading another needs a test."""
        if cls not in self._sure:
            sure = self._sure[cls] = set(getattr(self.model(self.modelled_base(cls)), "_FIELDS", ()))
            is_frozen = getattr(getattr(cls, "__dataclass_params__", None), "frozen", False)
            if is_frozen or self.lookup(cls, "__setattr__") is MISSING:
                self._follow(cls, self.lookup(cls, "__init__"), sure)
        return self._sure[cls]

    def _follow(self, cls: type, init: object, sure: set[str]) -> bool:
        """Add the fields that `init` sets before it lets go of `self`. Return whether it never does."""
        try:
            function = self.function(init) if isinstance(init, FunctionType) else None
        except Unsupported:
            return False
        if not function or not function.positional:
            return init is MISSING
        me = function.positional[0]

        def keeps_hold(*nodes: ast.AST) -> bool:
            inside = [each for node in nodes for each in ast.walk(node)]
            updated = {each.target for each in inside if isinstance(each, ast.AugAssign)}
            harmless = {
                each.value
                for each in inside
                if isinstance(each, ast.Attribute)
                and (each.attr in sure or (isinstance(each.ctx, ast.Store) and each not in updated))
                and not hasattr(self.lookup(cls, each.attr), "__set__")
            }
            names = [each.id for each in inside if isinstance(each, ast.Name) and each not in harmless]
            return not ({me, "super"} & {*names} or any(isinstance(each, ast.Return) for each in inside))

        for statement in function.node.body:
            match statement:
                case ast.Expr(ast.Call(ast.Attribute(ast.Call(ast.Name("super"), []), "__init__"), given, named)):
                    parent = self.lookup(cls, "__init__", function.outside("__class__"))  # type: ignore[arg-type]
                    if not (keeps_hold(*given, *named) and self._follow(cls, parent, sure)):
                        return False
                case ast.Expr(ast.Call(ast.Name("_set_field"), [_, ast.Constant(str(name)), value])) if keeps_hold(
                    value
                ):
                    sure.add(name)
                case _ if not keeps_hold(statement):
                    return False
                case ast.Assign(targets):
                    for target in (each for t in targets for each in (t.elts if isinstance(t, ast.Tuple) else [t])):
                        if isinstance(target, ast.Attribute) and getattr(target.value, "id", None) == me:
                            sure.add(target.attr)
        return True


@functools.cache
def _private_names(model: type) -> frozenset[str]:
    methods = [each for base in model.__mro__ for each in vars(base).values() if isinstance(each, FunctionType)]
    names = [name for method in methods for name in (method.__name__, *method.__code__.co_names)]
    return frozenset(name for name in names if name.startswith("_") and not name.endswith("__"))


def _member(cls: type, name: str) -> list[object]:
    return [vars(cls).get(name)]


def _is_dataclass_method(cls: type, method: FunctionType) -> bool:
    code = getattr(method, "__wrapped__", method).__code__
    return "__dataclass_fields__" in vars(cls) and code.co_filename == "<string>"


def _dataclass_init(cls: type, real: FunctionType) -> FunctionType:
    code, lines = real.__code__, []
    me, *positional = code.co_varnames[: code.co_argcount]
    named = code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]
    namespace: dict[str, object] = {"_set_field": object.__setattr__, "_unset": dataclasses._HAS_DEFAULT_FACTORY}  # type: ignore[attr-defined]
    for field in dataclasses.fields(cls):
        value = name = field.name
        if field.default_factory is not dataclasses.MISSING:
            namespace[f"_make_{name}"] = field.default_factory
            value = f"_make_{name}()" + f" if {name} is _unset else {name}" * field.init
        elif not field.init:
            if field.default is dataclasses.MISSING:
                continue
            namespace[value := f"_default_{name}"] = field.default
        is_frozen = cls.__dataclass_params__.frozen  # type: ignore[attr-defined]
        lines.append(f"_set_field({me}, {name!r}, {value})" if is_frozen else f"{me}.{name} = {value}")
    if hasattr(cls, "__post_init__"):
        stored = {field.name for field in dataclasses.fields(cls)}
        lines.append(f"{me}.__post_init__({', '.join(name for name in (*positional, *named) if name not in stored)})")
    parameters = ", ".join([me, *positional, *(["*", *named] if named else [])])
    init = generated(f"def __init__({parameters}):\n " + "\n ".join(lines or ["pass"]), namespace)
    init.__defaults__, init.__kwdefaults__ = real.__defaults__, real.__kwdefaults__
    return init
