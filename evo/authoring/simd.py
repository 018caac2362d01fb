"""Whether a game's step runs in SIMD lanes, and if not, which lines keep it out."""

import ast
import re
from collections.abc import Iterator

from evo.authoring.findings import Finding, place_of
from evo.engine.backends.lanes import LanesBackend
from evo.jit.failures import is_users
from sims.float32.rewrite import Rewriter
from sims.float32.scope import UNKNOWN, Scope
from sims.float32.syntax import MAX_UNROLLED
from sims.game import RealTimeGame

_ONE_AT_A_TIME = "so the game plays one match at a time, and not 16 in SIMD lanes"


def runs_in_lanes(backend: LanesBackend) -> bool:
    """Each match's step count is stored once a step, and only a vectorised loop stores several at once."""
    return bool(re.search(r"store <\d+ x i32>|llvm\.masked\.store\.v\d+i32", backend.advance.listing()))


def lane_obstacles(game: RealTimeGame) -> list[Finding]:
    """Return the lines that keep a compiled game out of the lanes."""
    copies = Rewriter()
    for function in (game.step, game.observe, game.outcome):
        copies.function(function)
    scopes = [Scope(function) for function in copies.originals if is_users(function.__code__.co_filename)]
    suspects = {
        (rank, scope.filename, line, text)
        for scope in scopes
        for rank, line, text in _suspects(scope, scope.tree, set())
    }
    if not suspects:
        message = f"No single line is to blame, but the compiler would not vectorise `step`, {_ONE_AT_A_TIME}."
        return [Finding("simd", "warning", *place_of(game.step), message)]
    surest = min(suspects)[0]
    return [
        Finding("simd", "warning", file, line, text.format(_ONE_AT_A_TIME))
        for rank, file, line, text in sorted(suspects)
        if rank == surest
    ]


def _suspects(scope: Scope, node: ast.AST, counters: set[str]) -> Iterator[tuple[int, int, str]]:
    """Yield rank, line and message. Rank 0 nearly always stops SIMD; the others are named only in its absence.

    `counters` are the variables of the constant loops around `node`, which are constants once it is unrolled.
    """

    def varies(part: ast.AST) -> bool:
        if isinstance(part, ast.Name):
            return part.id not in counters and scope.constant(part) is UNKNOWN
        is_length = isinstance(part, ast.Call) and scope.constant(part.func) is len
        return not is_length and any(map(varies, ast.iter_child_nodes(part)))

    match node:
        case ast.While():
            yield 0, node.lineno, "This is a `while` loop, {}. Use a `for` over a constant range, or a formula."
        case ast.For(target, items) | ast.comprehension(target, items):
            if isinstance(items, ast.Call) and scope.constant(items.func) is range and varies(items):
                yield 0, items.lineno, "This `range` is set at run time, {}. Loop to a constant, with an `if` inside."
            elif (scope.items(items) or ())[MAX_UNROLLED:]:
                yield 0, items.lineno, f"This loop has over {MAX_UNROLLED} turns, {{}}. Split it into shorter ones."
            else:
                yield 1, items.lineno, "This loop may be too large to unroll, {}. Shorten it."
            counters = counters | {name.id for name in ast.walk(target) if isinstance(name, ast.Name)}
        case ast.Assign(_, ast.List() | ast.BinOp(ast.List())):
            yield 0, node.lineno, "This is a list, {}. Use a tuple."
        case ast.Assert() | ast.Raise():
            yield 1, node.lineno, "This line may raise, {}. Remove it."
    for field, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST) and field not in ("annotation", "returns"):
                yield from _suspects(scope, child, counters)
