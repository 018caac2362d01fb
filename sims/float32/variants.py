"""Copies of a function for one use: `observe` for one seat, and `outcome` with its bools kept apart."""

import ast
import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from sims.float32.scalars import Value
from sims.float32.scope import OPERATORS, Scope

Mark = Callable[[ast.expr], ast.expr]


@dataclass(frozen=True)
class Variant:
    function: Value
    # Whole-number arguments that never vary, by position or name. The branches that they rule out are left out, so
    # each seat may return a type of its own.
    known: tuple[tuple[int | str, int], ...] = ()
    is_outcome: bool = False


def known_parameters(tree: ast.FunctionDef, known: Mapping[int | str, int]) -> dict[str, int]:
    """Return the known value of each parameter that the function never assigns."""
    names = [parameter.arg for parameter in (*tree.args.posonlyargs, *tree.args.args)]
    inner = [node for statement in tree.body for node in ast.walk(statement)]
    assigned = {node.id for node in inner if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    assigned |= {node.arg for node in inner if isinstance(node, ast.arg)}
    values = {name: known.get(at, known.get(name)) for at, name in enumerate(names)}
    return {name: value for name, value in values.items() if value is not None and name not in assigned}


def truth(scope: Scope, test: ast.expr) -> bool | None:
    """Return whether a test of whole numbers holds, if that is known."""
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            return None if (inner := truth(scope, operand)) is None else not inner
        case ast.Compare(left, [operation], [right]) if type(operation) in OPERATORS:
            values = scope.constant(left), scope.constant(right)
            return OPERATORS[type(operation)](*values) if all(isinstance(value, int) for value in values) else None
    return bool(value) if isinstance(value := scope.constant(test), int) else None


def mark_results(scope: Scope, mark: Mark) -> None:
    """Apply `mark` to every value that the function can return, before any two of them meet in one type."""

    def marked(value: ast.expr) -> ast.expr:
        if isinstance(value, ast.IfExp):
            return ast.copy_location(ast.IfExp(value.test, marked(value.body), marked(value.orelse)), value)
        if isinstance(value, ast.Name) and value.id in twinned:
            return ast.copy_location(ast.Name(f"_{value.id}_marked", ast.Load()), value)
        return mark(value)

    nodes = list(ast.walk(scope.tree))
    returns = [node for node in nodes if isinstance(node, ast.Return)]
    if any(isinstance(node, ast.FunctionDef | ast.Lambda) for node in nodes[1:]):
        return
    # A returned variable gets a marked twin, if plain assignments alone set it.
    plain = {node.targets[0]: node for node in nodes if isinstance(node, ast.Assign) and len(node.targets) == 1}
    stores = [node for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
    others = {node.id for node in stores if node not in plain} | {n.arg for n in nodes if isinstance(n, ast.arg)}
    twinned = {node.value.id for node in returns if isinstance(node.value, ast.Name)} & scope.locals - others
    for name in (name for name in stores if name.id in twinned):
        assignment, twin = plain[name], ast.Name(f"_{name.id}_marked", ast.Store())
        assignment.targets = [ast.Tuple([name, twin], ast.Store())]
        assignment.value = ast.Tuple([assignment.value, marked(copy.deepcopy(assignment.value))], ast.Load())
        scope.locals.add(twin.id)
    for node in returns:
        node.value = node.value and marked(node.value)
    ast.fix_missing_locations(scope.tree)
