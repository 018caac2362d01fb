"""Strings, as buffers of code points. Games use them as names and keys, so there is little here besides."""

import operator
from collections.abc import Iterable, Iterator

from evo.compiler.runtime.primitives import Item, bits_of, establish, holds, is_text, item, like, size, text
from evo.compiler.runtime.sequences import Ordered, checked, picked, sharing

# Facts about a program. Until the first holds, no formatted string is really made. Until the second does, every string
# is a constant, so that equal ones are the same one. Until the third does, every character is in `_ASCII`.
TEXT_IS_READ, STRINGS_ARE_MADE, BEYOND_ASCII = "text is read", "strings are made", "beyond ASCII"
_SPACES = " \t\n\r\f\v"
_ASCII = [chr(code) for code in range(128)]


def from_codes(codes: list[int]) -> str:
    establish(STRINGS_ARE_MADE)
    made = sharing(str, codes)
    made._interned = False
    return made


def codes_of(string: Item) -> list[int]:
    if not isinstance(string, str):
        raise NotImplementedError("uses something else as a string")
    return [item(string, at) for at in range(size(string))]


def character(code: int) -> str:
    return from_codes([code]) if holds(BEYOND_ASCII) and code >= 128 else item(_ASCII, code)


def any_character(code: int) -> str:
    establish(BEYOND_ASCII)
    if not 0 <= operator.index(code) < 0x110000:
        raise ValueError
    return character(operator.index(code))


def code_point(string: str) -> int:
    if not isinstance(string, str) or size(string) != 1:
        raise NotImplementedError("takes `ord` of something that is not one character")
    return item(string, 0)


def digits(number: int, width: int, with_zeros: bool) -> str:
    codes, rest = [48 + abs(number) % 10], abs(number) // 10
    while rest:
        codes.append(48 + rest % 10)
        rest //= 10
    codes += [48] * (width - len(codes) - (number < 0)) * with_zeros + [45] * (number < 0)
    codes += [32] * (width - len(codes))
    codes.reverse()
    return from_codes(codes)


def binary(number: int) -> str:
    codes = [48 + (abs(number) >> at & 1) for at in reversed(range(max(1, number.bit_length())))]
    return from_codes([45] * (number < 0) + [48, 98] + codes)


def hash_of_codes(codes: Iterable[int]) -> int:
    code = 0
    for each in codes:
        code = (code * 31 + each) & 0x3FFFFFFF
    return code


def _ascii(string: Item) -> list[int]:
    codes = codes_of(string)
    if any(code > 126 or 13 < code < 32 for code in codes):
        raise NotImplementedError("asks about letters that are not ASCII")
    return codes


def _joined(between: Item, parts: list[str]) -> str:
    codes: list[int] = []
    for at, part in enumerate(parts):
        codes += codes_of(between if at else "") + codes_of(part)
    return from_codes(codes)


class Text:
    """What can be done with a string that was never made: only making more of them."""

    def __add__(self, other: Item) -> Item:
        return self if isinstance(other, str) else NotImplemented

    __radd__ = __add__

    def __bool__(self: Item) -> bool:
        return bits_of(self) == 1 or len(self) > 0

    def upper(self: Item, *_: Item, **__: Item) -> str:
        return text()

    lower = title = capitalize = strip = ljust = rjust = center = zfill = upper


class Str(Ordered):
    _KIND = str
    _FIELDS = (*Ordered._FIELDS, "_interned")  # whether it is a constant; no two constants are equal

    def __eq__(self: Item, other: Item) -> bool:
        if not isinstance(other, str):
            return NotImplemented
        if not (holds(STRINGS_ARE_MADE) or is_text(other)) or (self._interned and other._interned):  # type: ignore[attr-defined]
            return self is other
        return Ordered.__eq__(self, other)

    def __hash__(self) -> int:
        return hash_of_codes(item(self, at) for at in range(size(self)))

    def __iter__(self) -> Iterator[str]:
        for at in range(size(self)):
            yield character(item(self, at))

    def __getitem__(self, index: Item) -> str:
        if isinstance(index, slice):
            return from_codes(picked(self, index))
        return character(item(self, checked(index, size(self))))

    def __add__(self, other: Item) -> Item:
        if not isinstance(other, str):
            return NotImplemented
        if is_text(other):
            return like(other, bits_of(other) | (size(self) > 0))
        return from_codes(codes_of(self) + codes_of(other))

    def __mul__(self, times: int) -> str:
        return from_codes(codes_of(self) * operator.index(times))

    __rmul__ = __mul__

    def __int__(self: Item) -> int:
        if not self.removeprefix("-").isdigit():
            raise NotImplementedError("reads an int from a string with more than digits")
        number = 0
        for code in codes_of(self.removeprefix("-")):
            number = 10 * number + code - 48
        return -number if self.startswith("-") else number

    def format(self, *arguments: Item, **named: Item) -> Item:
        """This and `%` are in `lower/text.py`, as they take their template apart while compiling."""

    def __mod__(self, arguments: Item) -> Item: ...

    ljust = rjust = center = zfill = Text.upper

    def capitalize(self: Item) -> str:
        return self[:1].upper() + self[1:].lower() if holds(TEXT_IS_READ) else text()

    def title(self: Item) -> str:
        if not holds(TEXT_IS_READ):
            return text()
        return _joined("", [c.lower() if at and self[at - 1].isalpha() else c.upper() for at, c in enumerate(self)])

    def partition(self, sep: str) -> tuple[str, str, str]:
        at = self.find(sep)
        return (self[:], "", "") if at < 0 else (self[:at], sep, self[at + len(sep) :])

    def _has_at(self, part: str, start: int) -> bool:
        if not isinstance(part, str):
            raise NotImplementedError("looks for something else in a string")
        fits = 0 <= start <= size(self) - size(part)
        return fits and all(item(self, start + at) == item(part, at) for at in range(size(part)))

    def startswith(self, prefix: Item) -> bool:
        return any(self._has_at(each, 0) for each in (prefix if isinstance(prefix, tuple) else (prefix,)))

    def endswith(self, suffix: Item) -> bool:
        suffixes = suffix if isinstance(suffix, tuple) else (suffix,)
        return any(self._has_at(each, size(self) - len(each)) for each in suffixes)

    def removeprefix(self, prefix: str) -> str:
        return self[len(prefix) if self.startswith(prefix) else 0 :]

    def removesuffix(self, suffix: str) -> str:
        return self[: size(self) - len(suffix) if self.endswith(suffix) else size(self)]

    def _find(self, part: str, start: int) -> int:
        return next((at for at in range(start, size(self) + 1) if self._has_at(part, at)), -1)

    def find(self, part: str) -> int:
        return self._find(part, 0)

    def __contains__(self, part: str) -> bool:
        return self.find(part) >= 0

    def index(self, part: str) -> int:
        if (at := self.find(part)) < 0:
            raise ValueError
        return at

    def count(self, part: str) -> int:
        return len(self.split(part)) - 1

    def replace(self, old: str, new: str) -> str:
        return _joined(new, self.split(old))

    def split(self, sep: str | None = None) -> list[str]:
        if sep is None:
            spaced = from_codes([32 if 9 <= code <= 13 else code for code in _ascii(self)])
            return [word for word in spaced.split(" ") if word]
        if not sep:
            raise NotImplementedError("splits at an empty string")
        parts, start = [], 0
        while (at := self._find(sep, start)) >= 0:
            parts.append(self[start:at])
            start = at + size(sep)
        return [*parts, self[start:]]

    def join(self, parts: Iterable[str]) -> str:
        strings = list(parts)
        if not all(isinstance(part, str) for part in strings):
            raise NotImplementedError("joins things that are not strings")
        return _joined(self, strings) if holds(TEXT_IS_READ) and not any(map(is_text, strings)) else text()

    def lstrip(self, chars: str = _SPACES) -> str:
        return self[next((at for at, code in enumerate(_ascii(self)) if character(code) not in chars), size(self)) :]

    def rstrip(self: Item, chars: str = _SPACES) -> str:
        return self[::-1].lstrip(chars)[::-1]

    def strip(self, chars: str = _SPACES) -> str:
        return self.lstrip(chars).rstrip(chars)

    def splitlines(self) -> list[str]:
        if any(10 < code < 14 for code in _ascii(self)):
            raise NotImplementedError("splits lines that have unusual ends")
        return self.removesuffix("\n").split("\n") if self else []

    def upper(self) -> str:
        return from_codes([code - 32 if 97 <= code <= 122 else code for code in _ascii(self)])

    def lower(self) -> str:
        return from_codes([code + 32 if 65 <= code <= 90 else code for code in _ascii(self)])

    def isdigit(self) -> bool:
        return size(self) > 0 and all(48 <= code <= 57 for code in _ascii(self))

    def isalpha(self) -> bool:
        return size(self) > 0 and all(97 <= code | 32 <= 122 for code in _ascii(self))

    def isupper(self: Item) -> bool:
        return self == self.upper() and self != self.lower()

    def islower(self: Item) -> bool:
        return self == self.lower() and self != self.upper()


MODELS = {
    "builtins.str": Str,
    "builtins.chr": any_character,
    "builtins.ord": code_point,
    "builtins.bin": binary,
    "evo.compiler.types.Text": Text,
}
CONVERTERS = {"builtins.str": lambda real: {"_items": [*map(ord, real)], "_size": len(real), "_interned": True}}
