"""Rewrites a script so that it skips what only draws on the screen, whose pixels are not kept in training.

    text = font.render(...)              if screen is not __screen__:
    screen.blit(text, (x, y))     ->         text = font.render(...)
                                             __unread__(screen, "_unread_blit", "blit")(text, (x, y))

`__unread__` picks a stand-in's quicker method, as working out the rectangle that a call returns means drawing it.
"""

import ast
from collections import Counter
from collections.abc import Iterator, Sequence

SCREEN, UNREAD = "__screen__", "__unread__"

_METHODS = {"blit", "fill"}
_SHAPES = {"rect", "circle", "ellipse", "arc", "line", "lines", "aaline", "aalines", "polygon", "aacircle"}
_PURE_FUNCTIONS = {"abs", "enumerate", "float", "int", "len", "max", "min", "range", "round", "str", "zip"}
_PURE_METHODS = {"format", "get_height", "get_rect", "get_size", "get_width", "Rect", "Color", "Vector2"}
_PURE_TRANSFORMS = {"flip": 3, "rotate": 2, "rotozoom": 3, "scale": 2, "scale_by": 2, "smoothscale": 2}
_EFFECTS = (ast.NamedExpr, ast.Await, ast.Yield, ast.YieldFrom, ast.Starred)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def unread(owner: object, quick: str, name: str) -> object:
    """A subclass may have its own method, so only the very class counts."""
    return getattr(owner, quick if quick in type(owner).__dict__ else name)


def without_drawing(tree: ast.Module) -> ast.Module:
    _guard(tree, None)
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(call := node.value, ast.Call) and _surface(call):
            assert isinstance(call.func, ast.Attribute)
            names = [ast.Constant(f"_unread_{call.func.attr}"), ast.Constant(call.func.attr)]
            marked = ast.Call(ast.Name(UNREAD, ast.Load()), [call.func.value, *names], [])
            call.func = ast.copy_location(marked, call.func)
    return ast.fix_missing_locations(tree)


def _guard(node: ast.AST, uses: Counter[str] | None) -> None:
    """`uses` counts the names in the function around, unless its locals could be observed."""
    if isinstance(node, ast.Try):  # A script may count on an error in its drawing, such as an IndexError.
        return
    if isinstance(node, ast.ClassDef):
        uses = None
    elif isinstance(node, _FUNCTIONS):
        loops = (each for each in ast.walk(node) if isinstance(each, ast.While | ast.For))
        uses = _names([node]) if all(isinstance(loop, ast.For) and _only_draws(loop) for loop in loops) else None
    for field, block in ast.iter_fields(node):
        if field in ("body", "orelse", "cases") and isinstance(block, list):
            block[:] = _guarded(block, uses)


def _guarded(block: list[ast.stmt], uses: Counter[str] | None) -> Iterator[ast.stmt]:
    at = 0
    while at < len(block):
        last = next((end for end in range(at, len(block)) if not _only_draws(block[end])), len(block))
        for end in range(last, at, -1):
            if surface := _sole_surface(run := block[at:end], uses):
                test = ast.Compare(surface, [ast.IsNot()], [ast.Name(SCREEN, ast.Load())])
                yield ast.copy_location(ast.If(test, run, []), run[0])
                at = end
                break
        else:
            _guard(block[at], uses)
            yield block[at]
            at += 1


def _sole_surface(run: list[ast.stmt], uses: Counter[str] | None) -> ast.expr | None:
    """Return the surface that these statements draw on, if nothing else can tell whether they ran."""
    nodes = [node for statement in run for node in ast.walk(statement)]
    drawn = [_surface(node.value) for node in nodes if isinstance(node, ast.Expr)]
    stored = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    if len({ast.dump(surface) for surface in drawn if surface}) != 1 or not (surface := drawn[0]):
        return None
    own = _names(run)
    if any(uses is None or uses[name] != own[name] or name in _names([surface]) for name in stored):
        return None
    # Under a condition, `self.foe.image` may not be there.
    is_simple = isinstance(surface, ast.Name) or ast.unparse(getattr(surface, "value", surface)) == "self"
    return surface if is_simple else None


def _names(nodes: Sequence[ast.AST]) -> Counter[str]:
    names = Counter[str]()
    for node in (each for outer in nodes for each in ast.walk(outer)):
        if isinstance(node, ast.Name):
            names[node.id] += 1
        elif isinstance(node, ast.Global | ast.Nonlocal):
            names.update(node.names)
    return names


def _surface(call: ast.expr) -> ast.expr | None:
    """Return what a call draws on."""
    if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute)):
        return None
    if call.func.attr in _METHODS:
        return call.func.value
    is_shape = call.func.attr in _SHAPES and ast.unparse(call.func.value).rpartition(".")[2] == "draw"
    return call.args[0] if is_shape and call.args else None


def _only_draws(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(_, args, keywords) as call) if surface := _surface(call):
            return all(map(_is_pure, (surface, *args, *keywords)))
        case ast.Assign(targets, value):
            return all(map(_is_variable, targets)) and _is_pure(value)
        case ast.If(test, body, orelse):
            return _is_pure(test) and all(map(_only_draws, body + orelse))
        case ast.For(target, items, body, orelse):
            return _is_variable(target) and _is_pure(items) and all(map(_only_draws, body + orelse))
    return False


def _is_variable(target: ast.expr) -> bool:
    return isinstance(target, ast.Name) or (isinstance(target, ast.Tuple) and all(map(_is_variable, target.elts)))


def _is_pure(value: ast.AST) -> bool:
    return not any(
        isinstance(node, _EFFECTS) or (isinstance(node, ast.Call) and not _is_pure_call(node))
        for node in ast.walk(value)
    )


def _is_pure_call(call: ast.Call) -> bool:
    *owners, name = ast.unparse(call.func).split(".")
    if not owners:
        return name in _PURE_FUNCTIONS
    if owners[-1] == "transform":
        return _PURE_TRANSFORMS.get(name) == len(call.args) and not call.keywords
    return owners == ["math"] or name in _PURE_METHODS or (name == "render" and len(call.args) >= 3)
