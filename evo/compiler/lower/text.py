"""Formatting. Until some code looks into a formatted string, it is only a TEXT, which costs nothing.

The bits of a TEXT are 1 if it is surely not empty.
"""

import functools
import re
import string

from evo.compiler.lower.numbers import is_number
from evo.compiler.lower.objects import described
from evo.compiler.lower.primitives import primitive
from evo.compiler.lower.statements import Statements as Lowering
from evo.compiler.lower.values import Value
from evo.compiler.runtime import primitives as stubs
from evo.compiler.runtime import strings
from evo.compiler.types import (
    BOOL,
    INT,
    NONE,
    TEXT,
    Atom,
    Record,
    Shape,
    Static,
    is_member,
    members_of,
)

primitive(stubs.text)(lambda code: Value((TEXT,)))
primitive(stubs.is_text)(lambda code, value: code.boolean(code.is_among(value, [a for a in value.type if a is TEXT])))
primitive(stubs.holds)(lambda code, fact: code.constant(code.program.holds(fact.known, code.own)))
primitive(stubs.establish)(lambda code, fact: code.program.establish(fact.known))
primitive(repr)(lambda code, value: code.run(str, value) if value.type == (INT,) else Value((TEXT,)))


def _is_sure_to_show(part: Value) -> bool:
    return bool(part.known) if isinstance(part.known, str) else part.type == (TEXT,) and part.bits == "1"


@primitive(stubs.concatenated)
def _concatenated(code: Lowering, *parts: Value) -> Value:
    if all(isinstance(part.known, str) for part in parts):
        return code.constant("".join(str(part.known) for part in parts))
    if len(parts) > 1 and not code.program.holds(strings.TEXT_IS_READ, code.own):
        return Value((TEXT,), str(int(any(_is_sure_to_show(part) for part in parts))))
    return functools.reduce(lambda left, right: code.binary("add", left, right), parts)


@primitive(str, split=True)
def _str(code: Lowering, value: Value | None = None) -> Value:
    return _formatted(code, value, None) if value else code.constant("")


@primitive(format, split=True)
def _format(code: Lowering, value: Value, style: Value | None = None) -> Value:
    if style and not isinstance(style.known, str):
        return Value((TEXT,))
    return _formatted(code, value, str(style.known) if style else "")


def _formatted(code: Lowering, value: Value, style: str | None) -> Value:
    """`format(value, style)`, or `str(value)` if the style is None."""
    if isinstance(atom := value.atom, Static) and atom is not NONE and not style:
        return Value((TEXT,))
    show = str if style is None else lambda each: format(each, style)
    few: dict[Atom, list[object]] = {BOOL: [False, True], NONE: [None]}
    examples: list[object] = [*members_of(atom.cls)] if is_member(atom) else few.get(atom, [])
    try:
        show(
            examples[0] if examples else atom.cls() if is_number(value) else "" if code.is_a(atom, (str,)) else object()
        )
    except (TypeError, ValueError):
        code.give_up(f"formats {described(atom)} with `{style}`")
    if type(value.known) in (int, float, str):
        return code.constant(show(value.known))
    if atom.cls is str and not style:
        return value
    unmade = Value((TEXT,), str(int(is_number(value))))
    if not code.program.holds(strings.TEXT_IS_READ, code.own):
        return unmade
    if examples:
        return code.item(
            code.table(atom.cls, ("shown", style), lambda: [*map(show, examples)]), code.integer(value.bits)
        )
    if atom is INT and (padding := re.fullmatch(r"(0?)(\d*)d?", style or "")):
        return code.run(strings.digits, value, code.constant(int(padding[2] or 0)), code.constant(bool(padding[1])))
    is_as_str = style is None or not (style or code.special(value, "__format__"))
    if is_as_str and isinstance(atom, Shape | Record) and (method := code.special(value, "__str__")):
        return code.call(method, [])
    return unmade


@primitive(strings.Str.format)
def _format_method(code: Lowering, template: Value, /, *arguments: Value, **named: Value) -> Value:
    if not isinstance(template.known, str):
        return Value((TEXT,))
    parts, count = [], 0
    for literal, name, style, conversion in string.Formatter().parse(template.known):
        parts.append(code.constant(literal))
        if name is not None:
            value = (named | {str(at): each for at, each in enumerate(arguments)}).get(name or str(count))
            is_plain = value and not conversion and "{" not in (style or "")
            parts.append(code.run(format, value, code.constant(style)) if value and is_plain else Value((TEXT,)))
            count += 1
    return _concatenated(code, *parts)


@primitive(strings.Str.__mod__)
def _percent(code: Lowering, template: Value, given: Value) -> Value:
    arguments = code.parts(given) if code.is_tuple(given) else [given]
    pieces = re.split(r"%(s|0?\d*d)", template.known) if isinstance(template.known, str) else ["%"]
    may_be_tuple = not code.is_tuple(given) and any(issubclass(atom.cls, tuple) for atom in given.type)
    if may_be_tuple or len(pieces) != 2 * len(arguments) + 1 or "%" in "".join(pieces):
        return Value((TEXT,))
    parts = [code.constant(pieces[0])]
    for value, style, literal in zip(arguments, pieces[1::2], pieces[2::2], strict=True):
        shown = code.run(str, value) if style == "s" else code.run(format, code.run(int, value), code.constant(style))
        parts += [shown, code.constant(literal)]
    return _concatenated(code, *parts)
