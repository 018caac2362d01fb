"""The builtins that take or give iterators. A `for` over one of these generators is lowered in place."""

from collections.abc import Callable, Iterable, Iterator
from types import GeneratorType

from evo.compiler.library.primitives import NOTHING
from evo.compiler.runtime.primitives import DONE, Item, item, resume, size
from evo.compiler.runtime.sequences import same

Key = Callable[[Item], Item] | None


def drained(iterator: Item) -> Iterator[Item]:
    """The items of a generator in memory, or of an object with `__next__`."""
    while True:
        if isinstance(iterator, GeneratorType):
            value = resume(iterator)
            if value is DONE:
                return
        else:
            try:
                value = iterator.__next__()
            except StopIteration:
                return
        yield value


def by_index(sequence: Item) -> Iterator[Item]:
    at = 0
    while True:
        try:
            value = sequence[at]
        except IndexError:
            return
        yield value
        at += 1


def following(iterator: Item, default: Item = NOTHING) -> Item:
    for value in iterator if isinstance(iterator, GeneratorType) else drained(iterator):
        return value
    if default is NOTHING:
        raise StopIteration
    return default


def contains(items: Iterable[Item], value: Item) -> bool:
    return any(same(each, value) for each in items)


def first_few(items: Iterable[Item], most: int) -> list[Item]:
    found = []
    for each in items:
        found.append(each)
        if len(found) == most:
            break
    return found


def around_star(items: Iterable[Item], before: int, after: int) -> tuple[list[Item], list[Item], list[Item]]:
    values = list(items)
    if len(values) < before + after:
        raise ValueError
    return values[:before], values[before : len(values) - after], values[len(values) - after :]


def split_at(items: list[Item], count: int) -> tuple[list[Item], tuple[Item, ...]]:
    if len(items) < count:
        raise NotImplementedError("spreads too few items with `*`")
    return items[:count], tuple(items[count:])


def numbered(iterable: Iterable[Item], start: int = 0) -> Iterator[tuple[int, Item]]:
    for each in iterable:
        yield start, each
        start += 1


def _at(source: Item, at: int) -> Item:
    if type(source) is list or type(source) is tuple:
        return item(source, at) if at < size(source) else DONE
    return next(source, DONE)


def zipped(*sources: Item, strict: bool = False) -> Iterator[tuple[Item, ...]]:
    """The first source is a loop. The next two are read by index if they can be, and the rest are zipped apart."""
    if len(sources) == 1:
        for a in sources[0]:
            yield (a,)
    elif len(sources) > 1:
        second = sources[1] if type(sources[1]) is list or type(sources[1]) is tuple else iter(sources[1])
        if len(sources) > 2:
            third = sources[2] if type(sources[2]) is list or type(sources[2]) is tuple else iter(sources[2])
        if len(sources) > 3:
            rest = zip(*sources[3:], strict=strict)
        at = 0
        for a in sources[0]:
            b = _at(second, at)
            c = None if len(sources) == 2 else DONE if b is DONE else _at(third, at)
            more: Item = () if len(sources) < 4 else DONE if c is DONE else next(rest, DONE)
            if b is DONE or c is DONE or more is DONE:
                if strict:
                    raise ValueError
                return
            yield (a, b) if len(sources) == 2 else (a, b, c, *more)
            at += 1
        if strict and (
            _at(second, at) is not DONE
            or (len(sources) > 2 and _at(third, at) is not DONE)
            or (len(sources) > 3 and next(rest, DONE) is not DONE)
        ):
            raise ValueError


def transposed(sources: list[Item]) -> Iterator[tuple[Item, ...]]:
    """`zip(*sources)`, however many there are."""
    iterators = [iter(source) for source in sources]
    while iterators:
        row = []
        for iterator in iterators:
            value = next(iterator, DONE)
            if value is DONE:
                return
            row.append(value)
        yield tuple(row)


def mapped(function: Callable[..., Item], *sources: Iterable[Item]) -> Iterator[Item]:
    for arguments in zip(*sources):  # noqa: B905
        yield function(*arguments)


def filtered(function: Key, items: Iterable[Item]) -> Iterator[Item]:
    for each in items:
        if each if function is None else function(each):
            yield each


def backwards(sequence: Item) -> Iterator[Item]:
    if hasattr(sequence, "__reversed__") and not isinstance(sequence, type):
        yield from sequence.__reversed__()
    else:
        items = list(sequence) if isinstance(sequence, type) else sequence  # type: ignore[call-overload]
        for at in range(len(items) - 1, -1, -1):
            yield items[at]


def any_true(items: Iterable[Item]) -> bool:
    for each in items:  # noqa: SIM110
        if each:
            return True
    return False


def all_true(items: Iterable[Item]) -> bool:
    for each in items:  # noqa: SIM110
        if not each:
            return False
    return True


def _extreme(is_most: bool) -> Callable[..., Item]:
    def extreme(*given: Item, key: Key = None, default: Item = NOTHING) -> Item:
        if len(given) == 2 and key is None:
            return given[1] if (given[1] > given[0] if is_most else given[1] < given[0]) else given[0]
        best = record = NOTHING
        for each in given[0] if len(given) == 1 else given:
            score = each if key is None else key(each)
            if record is NOTHING or (score > record if is_most else score < record):
                best, record = each, score
        if best is not NOTHING:
            return best
        if default is NOTHING:
            raise ValueError
        return default

    return extreme


def in_order(items: Iterable[Item], *, key: Key = None, reverse: bool = False) -> list[Item]:
    result: Item = list(items)
    result._sort(size(result), key, reverse)
    return result


MODELS = {
    "builtins.next": following,
    "builtins.enumerate": numbered,
    "builtins.zip": zipped,
    "builtins.map": mapped,
    "builtins.filter": filtered,
    "builtins.reversed": backwards,
    "builtins.any": any_true,
    "builtins.all": all_true,
    "builtins.min": _extreme(False),
    "builtins.max": _extreme(True),
    "builtins.sorted": in_order,
}
