"""Rewrites one function's syntax tree: globals become what they stand for, and the rest what Numba takes."""

import ast
import contextlib
import copy
import enum
import inspect
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any

from sims.float32 import checked, generators, records, scalars
from sims.float32.generators import Generator
from sims.float32.refusals import CONSTRUCTS, KEEP_IT_IN_STATE, NotCompilable, Obstacle
from sims.float32.scalars import Value
from sims.float32.scope import UNKNOWN, Scope
from sims.float32.standins import stand_in_for
from sims.float32.variants import Variant, known_parameters, mark_results, truth

MAX_UNROLLED = 64
MAX_TURNS = 1_000_000  # of one `while` loop
_LONGEST_DISPLAY = 30  # Python builds a longer tuple or call through a list, which Numba handles slowly or not at all
_REDUCTIONS = (all, any, max, min, sum)
_TAKE_A_SEQUENCE = (*_REDUCTIONS, enumerate, zip)


class Transformer(ast.NodeTransformer):
    """`stand_in` gives what a global stands for, or NotImplemented. The globals are gathered in `namespace`.

    `checks` are the operators that raise on an overflow, or None where ints wrap around.
    """

    def __init__(
        self,
        variant: Variant,
        stand_in: Callable[[object, Scope], object],
        lists: bool,
        checks: checked.Operators | None,
    ):
        self.variant, self.stand_in, self.lists, self.checks = variant, stand_in, lists, checks
        self.scope = Scope(variant.function)
        self.namespace: dict[str, object] = {}
        self.helpers: dict[str, ast.FunctionDef] = {}  # further globals, which are still to be defined
        self.obstacles: list[Obstacle] = []
        self.short_loops = True  # whether every loop may be unrolled

    def rewrite(self) -> ast.FunctionDef:
        function, tree, parameters = self.variant.function, self.scope.tree, self.scope.tree.args
        for node in ast.walk(tree):
            if isinstance(node, ast.arg):
                node.annotation = None
        tree.decorator_list, tree.returns = [], None
        with self._noting_obstacles():
            defaults = zip(function.__defaults__ or (), parameters.defaults, strict=True)
            parameters.defaults = [self._bind(value, node) for value, node in defaults]
            # Numba takes no keyword-only parameters, so they become ordinary ones.
            for parameter, default in zip(parameters.kwonlyargs, parameters.kw_defaults, strict=True):
                parameters.args.append(parameter)
                if default or parameters.defaults:
                    value = (function.__kwdefaults__ or {}).get(parameter.arg)
                    parameters.defaults.append(self._bind(value, default or parameter))
        parameters.kwonlyargs, parameters.kw_defaults = [], []
        self.scope.known = known_parameters(tree, dict(self.variant.known))
        if self.variant.is_outcome:
            mark_results(self.scope, self._as_outcome)
        tree.body = [self.visit(statement) for statement in tree.body]
        return tree

    @contextlib.contextmanager
    def _noting_obstacles(self) -> Iterator[None]:
        try:
            yield
        except NotCompilable as error:
            self.obstacles += error.obstacles

    def _note(self, node: ast.AST, what: str, fix: str = "") -> None:
        self.obstacles += self.scope.refuse(node, what, fix).obstacles

    def _bind(self, value: object, node: ast.AST) -> ast.expr:
        stand_in = self.stand_in(value, self.scope)
        if stand_in is NotImplemented:
            raise self.scope.refuse_global(node, value)
        name = f"_{len(self.namespace)}_{getattr(value, '__name__', 'constant').strip('<>')}"
        self.namespace[name] = stand_in
        return ast.copy_location(ast.Name(name, ast.Load()), node)

    def _call(self, function: object, node: ast.AST, *arguments: ast.expr) -> ast.expr:
        return ast.copy_location(ast.Call(self._bind(function, node), list(arguments), []), node)

    def _named(self, value: object, node: ast.expr) -> ast.expr:
        """Return a name for a value, for use in code that has yet to be visited."""
        name = f"_global_{len(self.scope.outer)}"
        self.scope.outer[name] = value
        return ast.copy_location(ast.Name(name, ast.Load()), node)

    def _tuple(self, items: list[ast.expr], node: ast.expr) -> ast.expr:
        """Return a tuple of items that have been visited, of any length."""

        def display(part: list[ast.expr]) -> ast.expr:
            return ast.copy_location(ast.Tuple(part, ast.Load()), node)

        pieces: list[ast.expr] = []
        for item in items:
            if isinstance(item, ast.Starred):
                pieces.append(item.value)
            elif pieces and isinstance(pieces[-1], ast.Tuple) and len(pieces[-1].elts) < _LONGEST_DISPLAY:
                pieces[-1].elts.append(item)
            else:
                pieces.append(display([item]))
        if len(pieces) <= 1 and not any(isinstance(item, ast.Starred) for item in items):
            return display(items)
        return self._call(scalars.joined, node, self._tuple(pieces, node))

    def _sequence(self, node: ast.expr) -> ast.expr:
        """Visit something that is looped over, searched or indexed at run time, and so needs items of one type."""
        if isinstance(node, ast.List | ast.Set):
            node = ast.copy_location(ast.Tuple(node.elts, ast.Load()), node)
        return self._call(scalars.alike, node, self.visit(node))

    def visit(self, node: ast.AST) -> Any:
        """Visit a node. An obstacle in it is noted, and the search for others goes on."""
        with self._noting_obstacles():
            return self._visit(node)
        return node

    def _visit(self, node: ast.AST) -> ast.AST:
        if type(node) in CONSTRUCTS:
            self._note(node, *CONSTRUCTS[type(node)])
        if isinstance(node, ast.List | ast.ListComp) and not self.lists:
            self._note(node, "a list", "use a tuple")
        if isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
            value = self.scope.constant(node)
            if value is not UNKNOWN:
                return self._bind(tuple(value) if records.is_enum(value) else value, node)
        return super().visit(node)

    def _as_outcome(self, value: ast.expr) -> ast.expr:
        callee = self.scope.constant(value.func) if isinstance(value, ast.Call) else None
        if isinstance(value, ast.Call) and _is_plain(callee):
            value.func = self._named(Variant(callee, is_outcome=True), value)
        return ast.copy_location(ast.Call(self._named(scalars.as_outcome, value), [value], []), value)

    def visit_If(self, node: ast.If | ast.IfExp) -> ast.AST:
        if not self.variant.known or (holds := truth(self.scope, node.test)) is None:
            return self.generic_visit(node)
        if isinstance(node, ast.IfExp):
            return self.visit(node.body if holds else node.orelse)
        node.test, node.body, node.orelse = (
            ast.Constant(True),
            (node.body if holds else node.orelse) or [ast.Pass()],
            [],
        )
        return self.generic_visit(ast.fix_missing_locations(node))

    visit_IfExp = visit_If

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        plain = ast.Assign([node.target], node.value) if node.value else ast.Pass()
        return self.visit(ast.copy_location(plain, node))

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if isinstance(node.ctx, ast.Store):
            fix = "make a new record with _replace" if self.scope.constant(node.value) is UNKNOWN else KEEP_IT_IN_STATE
            raise self.scope.refuse(node, f"changing '{ast.unparse(node)}'", fix)
        if self._is_method(node.attr):
            self._note(node, f"the method or property '{node.attr}'", "use a function")
        elif node.attr == "value":
            return self._call(scalars.value_of, node, self.visit(node.value))
        return self.generic_visit(node)

    def _is_method(self, name: str) -> bool:
        """Return whether a class in this function's file has a method or a property of this name, and no such field."""
        classes = [kind for kind in self.variant.function.__globals__.values() if isinstance(kind, type)]
        own = [vars(kind).get(name) for kind in classes if kind.__module__ == self.variant.function.__module__]
        is_field = any(name in getattr(kind, "_fields", ()) for kind in classes if records.is_record(kind))
        is_built_in = hasattr(list, name) or hasattr(int, name) or name.startswith("_")
        return any(isinstance(each, FunctionType | property) for each in own) and not (is_field or is_built_in)

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        if isinstance(node.ctx, ast.Store) and self.scope.constant(node.value) is not UNKNOWN:
            raise self.scope.refuse(node, f"changing '{ast.unparse(node)}'", KEEP_IT_IN_STATE)
        if isinstance(node.ctx, ast.Store) and isinstance(node.value, ast.Attribute):
            raise self.scope.refuse(node, f"changing '{ast.unparse(node)}'", "make a new tuple with a generator")
        if isinstance(node.slice, ast.Slice) or self.scope.constant(node.slice) is not UNKNOWN:
            return self.generic_visit(node)
        node.value, node.slice = self._sequence(node.value), self.visit(node.slice)
        return node

    def visit_Tuple(self, node: ast.Tuple) -> ast.AST:
        if isinstance(node.ctx, ast.Load):
            return self._tuple([self.visit(item) for item in node.elts], node)
        if any(isinstance(item, ast.Starred) for item in node.elts):
            self._note(node, f"'{ast.unparse(node)}'", "give each value a name of its own, with no *")
        return self.generic_visit(node)

    def visit_Starred(self, node: ast.Starred) -> ast.AST:
        value = self.visit(node.value)
        node.value = self._call(scalars.unnamed, node, value) if isinstance(node.ctx, ast.Load) else value
        return node

    def visit_NamedExpr(self, node: ast.NamedExpr) -> ast.AST:
        # Numba loses the value of `x := f()` unless it arrives from a branch. LLVM removes the branch again.
        value = self.visit(node.value)
        node.value = ast.copy_location(ast.IfExp(self._bind(True, node), value, value), node)
        return node

    def visit_While(self, node: ast.While) -> ast.AST:
        """Machine code cannot be interrupted, so a loop that does not end raises."""
        self.short_loops = False
        if any(isinstance(part, ast.NamedExpr) for part in ast.walk(node.test)):  # Numba may miscompile it there.
            if node.orelse:
                raise self.scope.refuse(node, ":= in a `while` that has an `else`")
            leave = ast.copy_location(ast.If(node.test, [ast.Pass()], [ast.Break()]), node)
            node.test, node.body = ast.Constant(True), [leave, *node.body]
        self.generic_visit(ast.fix_missing_locations(node))
        turns, error = f"_turns_{len(self.namespace)}", ast.unparse(self._bind(RuntimeError, node))
        message = f"this loop is still running after {MAX_TURNS:,} turns"
        source = f"{turns} = 0\n{turns} += 1\nif {turns} > {MAX_TURNS}: raise {error}({message!r})"
        first, *node.body[:0] = generators.parsed(source)
        return ast.fix_missing_locations(ast.copy_location(ast.If(ast.Constant(True), [first, node], []), node))

    def visit_For(self, node: ast.For) -> ast.AST:
        with self._noting_obstacles():
            self.short_loops &= len((self.scope.items(node.iter) or ())[: MAX_UNROLLED + 1]) <= MAX_UNROLLED
        items, node.iter = self._sequence(node.iter), ast.Constant(None)
        self.generic_visit(node)
        node.iter = items
        return node

    def visit_GeneratorExp(self, node: Generator) -> ast.expr:
        """A generator becomes a tuple."""
        if (items := self._written_out(node)) is not None:
            return self._tuple(items, node)
        loop = node.generators[0]
        if len(node.generators) > 1 or loop.ifs:
            raise self.scope.refuse(node, "this generator", "a tuple has one length, so use one `for` and no `if`")
        if self.scope.items(loop.iter) is not None:
            raise self.scope.refuse(node, f"a generator of over {MAX_UNROLLED} items", "join shorter ones with +")
        columns, item = self._columns(loop.iter)
        extras = self._captured([loop.target, node.elt])
        parameters = ["_index", *(f"_item_{at}" for at in range(len(columns))), *(name.id for name in extras)]
        function = self._helper(generators.element(node, item, parameters), node)
        columns = [self.visit(column) for column in columns]
        return self._call(scalars.mapped, node, function, self._tuple(columns, node), self._tuple([*extras], node))

    def _written_out(self, node: Generator) -> list[ast.expr] | None:
        """Return each element of a short generator over constants."""
        loop = node.generators[0]
        items = self.scope.items(loop.iter)
        if len(node.generators) > 1 or loop.ifs or items is None or items[MAX_UNROLLED:]:
            return None
        outer, written = self.scope.known, []
        for item in items:
            self.scope.known = outer | _assigned(loop.target, item)
            written.append(self.visit(copy.deepcopy(node.elt)))
        self.scope.known = outer
        return written

    def _columns(self, source: ast.expr) -> tuple[list[ast.expr], str]:
        """Return the tuples that a loop runs along, and what its target gets from their items."""
        if not isinstance(source, ast.Call) or source.keywords:
            return [source], "_item_0"
        callee, arguments = self.scope.constant(source.func), source.args
        if callee is enumerate and len(arguments) == 1:
            columns, item = self._columns(arguments[0])
            return columns, f"_index, ({item})"
        if callee is zip:
            return arguments, "".join(f"_item_{at}, " for at in range(len(arguments)))
        if callee is not range:
            return [source], "_item_0"
        match arguments:
            case [ast.Call(function, [sized])] if self.scope.constant(function) is len:
                return [sized], "_index"
        raise self.scope.refuse(source, "this generator", "run it over a tuple, or over a constant range")

    def _captured(self, nodes: list[ast.AST]) -> list[ast.Name]:
        """Return the variables of this function that a generator's own function needs."""
        if any(isinstance(part, ast.NamedExpr) for node in nodes for part in ast.walk(node)):
            raise self.scope.refuse(nodes[0], ":= in a generator", "use a for loop")
        names = (name for name in generators.free_names(nodes) if name in self.scope.locals - self.scope.known.keys())
        return [ast.Name(name, ast.Load()) for name in names]

    def _helper(self, function: ast.FunctionDef, node: ast.expr) -> ast.expr:
        """Visit a function that stands for a generator, and return its name."""
        own = {part.id for part in ast.walk(function) if isinstance(part, ast.Name) and type(part.ctx) is ast.Store}
        known, locals_ = self.scope.known, self.scope.locals
        self.scope.known = {name: value for name, value in known.items() if name not in own}
        self.scope.locals = locals_ | own | {parameter.arg for parameter in function.args.args}
        function.body = [self.visit(statement) for statement in function.body]
        self.scope.known, self.scope.locals = known, locals_
        self.helpers[name := f"_generator_{len(self.helpers)}"] = function
        return ast.copy_location(ast.Name(name, ast.Load()), node)

    def _reduced(self, callee: Value, generator: Generator, default: list[ast.expr]) -> ast.expr:
        """Return `callee(generator)`. As in Python, `any` and `all` stop at the item that decides them."""
        may_raise = any(isinstance(part, ast.Call | ast.Subscript) for part in ast.walk(generator.elt))
        if not default and (items := self._written_out(generator)):
            if callee not in (any, all) or not may_raise or len(items) == 1:
                return self._call(
                    callee, generator, self._call(scalars.alike, generator, self._tuple(items, generator))
                )
            tests = [self._call(bool, generator, item) for item in items]
            return ast.copy_location(ast.BoolOp(ast.Or() if callee is any else ast.And(), tests), generator)
        extras = self._captured([generator])
        parameters = [name.id for name in extras] + ["_default"] * len(default)
        function = generators.reduction(callee.__name__, generator, parameters, has_default=bool(default))
        self.scope.outer["_extreme"] = callee
        arguments = [*extras, *map(self.visit, default)]
        return ast.copy_location(ast.Call(self._helper(function, generator), arguments, []), generator)

    def visit_Match(self, node: ast.Match) -> ast.AST:
        """A match becomes a chain of `if`."""
        subject = f"_subject_{len(self.scope.locals)}"
        self.scope.locals.add(subject)
        is_known = isinstance(node.subject, ast.Name) and node.subject.id in self.scope.known
        chain: list[ast.stmt] = []
        for case in reversed(node.cases):
            test = self._matches(ast.unparse(node.subject) if is_known else subject, case.pattern)
            test = ast.BoolOp(ast.And(), [test, case.guard]) if case.guard else test
            chain = [ast.copy_location(ast.If(test, case.body, chain), case.pattern)]
        keep = ast.Assign([ast.Name(subject, ast.Store())], node.subject)
        block = ast.copy_location(ast.If(ast.Constant(True), [keep, *chain], []), node)
        return self.visit(ast.fix_missing_locations(block))

    def _matches(self, subject: str, pattern: ast.pattern) -> ast.expr:
        match pattern:
            case ast.MatchValue(value):
                return ast.Compare(ast.Name(subject, ast.Load()), [ast.Eq()], [value])
            case ast.MatchOr(patterns):
                return ast.BoolOp(ast.Or(), [self._matches(subject, option) for option in patterns])
            case ast.MatchAs(None, None):
                return ast.Constant(True)
        self._note(pattern, f"'case {ast.unparse(pattern)}'", "match on numbers or Enum members, or use if")
        return ast.Constant(False)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        left, operation, right = node.left, node.ops[0], node.comparators[0]
        if len(node.ops) == 1 and isinstance(operation, ast.In | ast.NotIn):
            node.left, node.comparators = self.visit(left), [self._sequence(right)]
            return node
        singletons = any(isinstance(side, ast.Constant) for side in (left, right))
        if len(node.ops) == 1 and isinstance(operation, ast.Is | ast.IsNot) and not singletons:
            same = self._call(scalars.same, node, self.visit(left), self.visit(right))
            return same if isinstance(operation, ast.Is) else ast.copy_location(ast.UnaryOp(ast.Not(), same), node)
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        keywords = {keyword.arg: keyword.value for keyword in node.keywords}
        if None in keywords:
            raise self.scope.refuse(node, "** in a call", "name each argument")
        if isinstance(node.func, ast.Attribute) and node.func.attr == "_replace":
            record = self.visit(node.func.value)
            replace = checked.replace_field if self.checks else scalars.replace_field
            for name, value in keywords.items():
                record = self._call(replace, node, record, ast.Constant(name), self.visit(value))
            return record
        callee = self.scope.constant(node.func)
        if isinstance(callee, enum.EnumType):
            raise self.scope.refuse(node, f"'{ast.unparse(node)}'")
        if "key" in keywords and any(callee is function for function in (min, max)):
            raise self.scope.refuse(node, f"`{callee.__name__}` with a key", "use a for loop")
        if len(node.args) == 1 and isinstance(generator := node.args[0], Generator):
            if callee is tuple:
                return self.visit_GeneratorExp(generator)
            if any(callee is function for function in _REDUCTIONS) and keywords.keys() <= {"default"}:
                return self._reduced(callee, generator, list(keywords.values()))
        starred = any(isinstance(argument, ast.Starred) for argument in node.args)
        if any(callee is function for function in _TAKE_A_SEQUENCE) and not (keywords or starred):
            return self._call(callee, node.func, *map(self._sequence, node.args))
        if self.variant.known and _is_plain(callee) and not starred:
            given = {at: self.scope.constant(value) for at, value in (*enumerate(node.args), *keywords.items())}
            known = tuple((at, value) for at, value in given.items() if at is not None and type(value) is int)
            node.func = self._named(Variant(callee, known), node.func)
        self.generic_visit(node)
        if len(node.args) > _LONGEST_DISPLAY and not keywords:
            node.args = [ast.copy_location(ast.Starred(self._tuple(node.args, node), ast.Load()), node)]
        return node


def _is_plain(function: object) -> bool:
    """Whether this is a function of the game's own."""
    library = (getattr(function, "__module__", None) or "").partition(".")[0] in ("numpy", "random")
    own = inspect.isfunction(function) and not hasattr(function, "portable")
    return own and not library and stand_in_for(function, None) is function


def _assigned(target: ast.expr, value: object) -> dict[str, object]:
    if isinstance(target, ast.Tuple) and isinstance(value, tuple | list) and len(value) == len(target.elts):
        return {k: v for pair in zip(target.elts, value, strict=True) for k, v in _assigned(*pair).items()}
    return {target.id: value} if isinstance(target, ast.Name) else {}
