"""Stage 1: from a function to its syntax tree, in a smaller Python, with each name's scope worked out."""

import ast
import builtins
import functools
import linecache
import re
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType
from typing import TypeVar

from evo.compiler.errors import Unsupported
from evo.compiler.simplify import Nested, simplified
from sims.float32.parsing import parse

Node = TypeVar("Node", bound=ast.AST)

_HOME = str(Path(__file__).parent)
_FOREIGN = sys.stdlib_module_names | {"numpy", "pygame", "pymunk", "scipy", "torch", "numba", "Box2D", "pydantic"}
_GENERATED = "<generated>"
_OURS = re.compile(r"functools$|colorsys$|evo\.|sims\.(?!games\.|zoo\.)")


def is_foreign(thing: object) -> bool:
    """Whether a class or function belongs to a library. The compiler takes only those that it has a model of."""
    module = getattr(thing, "__module__", None) or ""
    if isinstance(thing, FunctionType):
        module = thing.__globals__.get("__name__") or ""
        if re.fullmatch(r"functools\._.._from_..|colorsys\.\w+", f"{module}.{thing.__code__.co_name}"):
            return False  # These are plain Python: the methods that `total_ordering` adds, and colours' conversions.
    return module.partition(".")[0] in _FOREIGN


class Function:
    """A function, a lambda or a comprehension. `origin` is the outermost function around it, or itself."""

    def __init__(self, node: Nested, origin: FunctionType, parent: "Function | None" = None):
        self.node, self.origin, self.parent = node, origin, parent
        self.file = origin.__code__.co_filename
        self.is_model = self.file.startswith(_HOME)
        self.is_users = not (self.file.startswith("<") or _OURS.match(origin.__globals__.get("__name__") or ""))
        given = node.args
        self.positional = [each.arg for each in given.posonlyargs + given.args]
        self.keyword_only = [each.arg for each in given.kwonlyargs]
        self.rest = given.vararg.arg if given.vararg else None
        self.keywords = given.kwarg.arg if given.kwarg else None
        self.parameters = self.positional + self.keyword_only + [name for name in (self.rest, self.keywords) if name]
        own = list(_own_nodes(node))
        self.is_generator = any(isinstance(each, ast.Yield) for each in own)
        outer = {name for each in own if isinstance(each, ast.Global | ast.Nonlocal) for name in each.names}
        self.locals = (set(self.parameters) | _assigned(node)) - outer
        self._children: dict[Nested, Function] = {}

    def child(self, node: Nested) -> "Function":
        if node not in self._children:
            self._children[node] = Function(node, self.origin, self)
        return self._children[node]

    def owner(self, name: str) -> "Function | None":
        """Return the function whose local variable this name is here."""
        return self if name in self.locals else self.parent.owner(name) if self.parent else None

    @functools.cached_property
    def captured(self) -> list[str]:
        """The variables of the functions around it that it uses."""
        own = list(_own_nodes(self.node))
        names = {each.id for each in own if isinstance(each, ast.Name)}
        names.update(name for each in own if isinstance(each, Nested) for name in self.child(each).captured)
        return sorted(name for name in names if self.owner(name) not in (self, None))

    def outside(self, name: str) -> object:
        """Return the value of a name that is no variable: a global, a builtin, or a cell of `origin`."""
        cells = dict(zip(self.origin.__code__.co_freevars, self.origin.__closure__ or (), strict=True))
        try:
            if name in cells:
                return cells[name].cell_contents
            return self.origin.__globals__[name] if name in self.origin.__globals__ else vars(builtins)[name]
        except (KeyError, ValueError):
            raise Unsupported(f"uses `{name}`, which is not defined") from None


def _own_nodes(function: Nested) -> Iterator[ast.AST]:
    """Walk a function's body, but not the bodies of the functions in it."""
    pending: list[ast.AST] = list(function.body)
    while pending:
        yield (node := pending.pop())
        pending += [node.args] if isinstance(node, Nested) else ast.iter_child_nodes(node)


def _assigned(function: Nested) -> set[str]:
    names = {n.id for n in _own_nodes(function) if isinstance(n, ast.Name) and not isinstance(n.ctx, ast.Load)}
    return names - _walruses(function) if function.is_comprehension else names | _walruses(function)


def _walruses(function: Nested) -> set[str]:
    """`:=` in a comprehension sets a variable of the function around it."""
    own = list(_own_nodes(function))
    inner = (_walruses(each) for each in own if isinstance(each, Nested) and each.is_comprehension)
    return {each.target.id for each in own if isinstance(each, ast.NamedExpr)}.union(*inner)


def read(function: FunctionType) -> Function:
    code = function.__code__
    source = function.__dict__.get(_GENERATED) if code.co_filename == _GENERATED else None
    source = source or "".join(linecache.getlines(code.co_filename, function.__globals__))
    return Function(_tree(code, source), function)


def generated(source: str, namespace: dict[str, object]) -> FunctionType:
    """Return the function that this source defines, in a form that `read` takes."""
    defined: dict[str, FunctionType] = {}
    exec(compile(source, _GENERATED, "exec"), namespace, defined)
    (function,) = defined.values()
    function.__dict__[_GENERATED] = source
    return function


@functools.lru_cache(maxsize=4096)
def _tree(code: CodeType, source: str) -> Nested:
    by_line = _definitions(source)
    if not code.co_filename.startswith((_HOME, "<")) and not _is_compiled_from(code, source):
        raise Unsupported(f"calls `{code.co_name}`, whose source is missing or has changed since it was imported")
    nodes = by_line.get((code.co_name, code.co_firstlineno), [])
    if len(nodes) > 1:  # Several lambdas share the line. Take the smallest that holds all the instructions.
        spans = [((a, c), (b, d)) for a, b, c, d in code.co_positions() if a and (c or d)]
        nodes = [n for n in nodes if spans and all(_span(n)[0] <= a and b <= _span(n)[1] for a, b in spans)][-1:]
    if not nodes:
        raise Unsupported(f"calls `{code.co_name}`, whose source cannot be found")
    classes = re.findall(r"(\w+)\.(?!<locals>)", code.co_qualname)
    return simplified(_copied(nodes[0]), classes[-1] if classes else "")


def _copied(node: Node) -> Node:
    """`copy.deepcopy` takes five times as long."""
    twin = type(node).__new__(type(node))
    for name, value in vars(node).items():
        items = [
            _copied(each) if isinstance(each, ast.AST) else each
            for each in (value if isinstance(value, list) else [value])
        ]
        setattr(twin, name, items if isinstance(value, list) else items[0])
    return twin


def _span(node: ast.FunctionDef | ast.Lambda) -> tuple[tuple[int | None, int | None], tuple[int | None, int | None]]:
    body = node.body if isinstance(node, ast.Lambda) else node
    return (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)


@functools.lru_cache(maxsize=128)
def _definitions(source: str) -> dict[tuple[str, int], list[ast.FunctionDef | ast.Lambda]]:
    """Return a file's functions by their name and first line, outermost first."""
    found: dict[tuple[str, int], list[ast.FunctionDef | ast.Lambda]] = {}
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = parse(source)
    except SyntaxError:
        return found
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            first = min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])
            found.setdefault((node.name, first), []).append(node)
        elif isinstance(node, ast.Lambda):
            found.setdefault(("<lambda>", node.lineno), []).append(node)
    return found


def _is_compiled_from(code: CodeType, source: str) -> bool:
    return bool(_definitions(source)) and code in _code_objects(source)


@functools.lru_cache(maxsize=128)
def _code_objects(source: str) -> set[CodeType]:
    with warnings.catch_warnings(action="ignore"):
        found = [compile(source, "", "exec", dont_inherit=True)]
    for code in found:
        found += [each for each in code.co_consts if isinstance(each, CodeType)]
    return set(found)
