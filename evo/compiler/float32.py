"""`sims.math`, which computes in float32 wherever it is called. Its source is read again with NumPy's float32 in it."""

import ast
import functools
import inspect
from types import FunctionType

import numpy as np

from evo.compiler.read import generated
from evo.compiler.runtime import draws
from sims.float32 import elementary


class _Narrowing(ast.NodeTransformer):
    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return ast.Call(ast.Name("float"), [node], []) if isinstance(node.value, float) else node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        node.left = ast.Call(ast.Name("float"), [node.left], []) if isinstance(node.op, ast.Div) else node.left
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        return ast.Call(ast.Name("bool"), [self.generic_visit(node)], [])  # type: ignore[list-item]


def model(function: object) -> object:
    """Return what the compiler calls in the place of a function of `sims.math`, or else the function itself."""
    inner = getattr(function, "portable", None) if isinstance(function, FunctionType) else None
    return _models()[inner.__name__] if inner and inner.__module__ == elementary.__name__ else function


@functools.cache
def _models() -> dict[str, object]:
    own = vars(elementary)
    names: dict[str, object] = {name: np.float32(value) for name, value in own.items() if isinstance(value, float)}
    names |= {"float": np.float32, "narrowed": draws.narrowed, **draws.SINGLE_PRECISION}
    for name, function in own.items():
        if isinstance(function, FunctionType) and function.__module__ == elementary.__name__:
            (tree,) = ast.parse(inspect.getsource(function)).body
            assert isinstance(tree, ast.FunctionDef)
            tree.returns, tree.body = None, [_Narrowing().visit(statement) for statement in tree.body]
            for parameter in tree.args.args:
                parameter.annotation = None
                tree.body[:0] = ast.parse(f"{parameter.arg} = narrowed({parameter.arg})").body
            names[name] = generated(ast.unparse(tree), names)
    return names
