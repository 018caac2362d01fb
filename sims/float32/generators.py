"""Generator expressions as functions of their own, for those whose items are only known at run time."""

import ast
from collections.abc import Sequence
from typing import cast

from sims.float32.parsing import parse

Generator = ast.GeneratorExp | ast.ListComp

# How each built-in reads a generator: what comes before the loop, in it, and after it.
_EXTREME = (
    "_best, _found = {start}, False",
    "_best, _found = _extreme(_best, _item) if _found else _item, True",
    "assert _found or {has_default}\nreturn _best",
)
_REDUCTIONS = {
    "any": ("", "if _item: return True", "return False"),
    "all": ("", "if not _item: return False", "return True"),
    "sum": ("_total = 0", "_total = _total + _item", "return _total"),
    "min": _EXTREME,
    "max": _EXTREME,
}


def free_names(nodes: Sequence[ast.AST]) -> list[str]:
    """Return the names that these nodes read and never assign."""
    names = [part for node in nodes for part in ast.walk(node) if isinstance(part, ast.Name)]
    return sorted({name.id for name in names} - {name.id for name in names if isinstance(name.ctx, ast.Store)})


def reduction(name: str, generator: Generator, parameters: Sequence[str], *, has_default: bool) -> ast.FunctionDef:
    """Return `name(generator)` as a function with a loop. `min` and `max` take their default as `_default`."""
    start = "_default" if has_default else "0"
    before, inside, after = (parsed(text.format(start=start, has_default=has_default)) for text in _REDUCTIONS[name])
    body: list[ast.stmt] = [ast.Assign([ast.Name("_item", ast.Store())], generator.elt), *inside]
    for loop in reversed(generator.generators):
        for test in reversed(loop.ifs):
            body = [ast.If(test, body, [])]
        body = [ast.For(loop.target, loop.iter, body, [])]
    return _function(parameters, [*before, *body, *after], generator)


def element(generator: Generator, item: str, parameters: Sequence[str]) -> ast.FunctionDef:
    """Return the function that computes one element. `item` is the source of what the loop's target is given."""
    target = ast.Assign([generator.generators[0].target], cast(ast.Expr, parse(item).body[0]).value)
    return _function(parameters, [_without_lines(target, target.value), ast.Return(generator.elt)], generator)


def parsed(source: str) -> list[ast.stmt]:
    """Return statements that take their line from the place where they are put."""
    return [_without_lines(statement, statement) for statement in parse(source).body]


def _without_lines(statement: ast.stmt, part: ast.AST) -> ast.stmt:
    for node in ast.walk(part):
        for attribute in node._attributes:
            delattr(node, attribute)
    return statement


def _function(parameters: Sequence[str], body: list[ast.stmt], place: ast.expr) -> ast.FunctionDef:
    function = parsed(f"def generator({', '.join(parameters)}): pass")[0]
    assert isinstance(function, ast.FunctionDef)
    function.body = body
    return ast.fix_missing_locations(ast.copy_location(function, place))
