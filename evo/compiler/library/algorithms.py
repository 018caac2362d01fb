"""`heapq`, `bisect`, `reduce`, and the commonest of `itertools`. Equal items end in the order that CPython gives."""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, Self, TypeVar

from evo.compiler.library.primitives import NOTHING


class Ordered(Protocol):
    def __lt__(self, other: Self, /) -> bool: ...


T = TypeVar("T")
K = TypeVar("K", bound=Ordered)


def _rise(heap: list[K], top: int, at: int) -> None:
    item = heap[at]
    while at > top and item < heap[(at - 1) >> 1]:
        heap[at], at = heap[(at - 1) >> 1], (at - 1) >> 1
    heap[at] = item


def _sink(heap: list[K], top: int) -> None:
    """Move the item down to a leaf, and then up to its place."""
    at = top
    while 2 * at + 1 < len(heap):
        child = 2 * at + 1
        if child + 1 < len(heap) and not heap[child] < heap[child + 1]:
            child += 1
        heap[at], heap[child] = heap[child], heap[at]
        at = child
    _rise(heap, top, at)


def heappush(heap: list[K], item: K) -> None:
    heap.append(item)
    _rise(heap, 0, len(heap) - 1)


def heapreplace(heap: list[K], item: K) -> K:
    least, heap[0] = heap[0], item
    _sink(heap, 0)
    return least


def heappop(heap: list[K]) -> K:
    last = heap.pop()
    return heapreplace(heap, last) if heap else last


def heappushpop(heap: list[K], item: K) -> K:
    return heapreplace(heap, item) if heap and heap[0] < item else item


def heapify(heap: list[K]) -> None:
    for top in range(len(heap) // 2 - 1, -1, -1):
        _sink(heap, top)


def nsmallest(n: int, iterable: Iterable[K], key: Callable[[K], Ordered] | None = None) -> list[K]:
    return sorted(iterable, key=key)[: max(n, 0)]


def nlargest(n: int, iterable: Iterable[K], key: Callable[[K], Ordered] | None = None) -> list[K]:
    return sorted(iterable, key=key, reverse=True)[: max(n, 0)]


def _bisect(a: list[K], x: K, lo: int, hi: int | None, key: Callable[[K], K] | None, left: bool) -> int:
    high = len(a) if hi is None else hi
    if lo < 0 or high < 0:
        raise NotImplementedError("a negative bound")
    while lo < high:
        middle = (lo + high) // 2
        item = a[middle] if key is None else key(a[middle])
        if item < x if left else not x < item:
            lo = middle + 1
        else:
            high = middle
    return lo


def bisect_left(a: list[K], x: K, lo: int = 0, hi: int | None = None, *, key: Callable[[K], K] | None = None) -> int:
    return _bisect(a, x, lo, hi, key, True)


def bisect_right(a: list[K], x: K, lo: int = 0, hi: int | None = None, *, key: Callable[[K], K] | None = None) -> int:
    return _bisect(a, x, lo, hi, key, False)


def insort_right(a: list[K], x: K, lo: int = 0, hi: int | None = None, *, key: Callable[[K], K] | None = None) -> None:
    a.insert(bisect_right(a, x if key is None else key(x), lo, hi, key=key), x)


def chain(*iterables: Iterable[T]) -> Iterator[T]:
    for iterable in iterables:
        yield from iterable


def count(start: float = 0, step: float = 1) -> Iterator[float]:
    while True:
        yield start
        start = start + step


def islice(iterable: Iterable[T], first: int, second: int | None = NOTHING) -> Iterator[T]:
    start, stop = (0, first) if second is NOTHING else (first, second)
    if start < 0 or (stop is not None and stop < start):
        raise NotImplementedError("an unusual slice")
    if stop != 0:
        for at, item in enumerate(iterable):
            if at >= start:
                yield item
            if at + 1 == stop:
                break


def accumulate(iterable: Iterable[float]) -> Iterator[float]:
    totals: list[float] = []
    for item in iterable:
        totals.append(totals[-1] + item if totals else item)
        yield totals[-1]


def pairwise(iterable: Iterable[T]) -> Iterator[tuple[T, T]]:
    last = NOTHING
    for item in iterable:
        if last is not NOTHING:
            yield last, item
        last = item


def from_iterable(iterables: Iterable[Iterable[T]]) -> Iterator[T]:
    for iterable in iterables:
        yield from iterable


def cycle(iterable: Iterable[T]) -> Iterator[T]:
    items = []
    for item in iterable:
        items.append(item)
        yield item
    while items:
        yield from items


def repeat(item: T, times: int | None = None) -> Iterator[T]:
    done = 0
    while times is None or done < times:
        yield item
        done += 1


def zip_longest(first: Iterable[T], second: Iterable[T], *, fillvalue: T | None = None) -> Iterator[tuple[object, ...]]:
    others = iter(second)
    for a in first:
        yield a, next(others, fillvalue)
    for b in others:
        yield fillvalue, b


def groupby(iterable: Iterable[T], key: Callable[[T], object] | None = None) -> Iterator[tuple[object, Iterator[T]]]:
    runs: list[tuple[object, list[T]]] = []
    for item in iterable:
        name = item if key is None else key(item)
        if not runs or runs[-1][0] != name:
            runs.append((name, []))
        runs[-1][1].append(item)
    for name, run in runs:
        yield name, iter(run)
        run.clear()  # a real group is spent once the next has been asked for


def reduce(function: Callable[[T, T], T], iterable: Iterable[T], result: T = NOTHING, /) -> T:
    for item in iterable:
        result = item if result is NOTHING else function(result, item)
    if result is NOTHING:
        raise TypeError
    return result


def product(first: Iterable[T], *others: Iterable[T], repeat: int = 1) -> Iterator[tuple[T, ...]]:
    if repeat != (2 if len(others) == 0 else 1):
        raise NotImplementedError("an unusual product")
    items = list(first)
    return iter(_product(items, items) if len(others) == 0 else _product(items, *others))


def _product(first: Iterable[T], *others: Iterable[T]) -> list[tuple[T, ...]]:
    if len(others) == 0:
        return [(item,) for item in first]
    items, tails = list(first), _product(*others)
    return [(item, *tail) for item in items for tail in tails]


def combinations(iterable: Iterable[T], r: int) -> Iterator[tuple[T, T]]:
    """Pairs only, as for `permutations`: the length of a tuple is part of its type."""
    if r != 2:
        raise NotImplementedError("picks of other than two")
    items = list(iterable)
    return iter([(items[a], items[b]) for a in range(len(items)) for b in range(a + 1, len(items))])


def permutations(iterable: Iterable[T], r: int | None = None) -> Iterator[tuple[T, T]]:
    items = list(iterable)
    if (len(items) if r is None else r) != 2:
        raise NotImplementedError("picks of other than two")
    return iter([(items[a], items[b]) for a in range(len(items)) for b in range(len(items)) if a != b])


MODELS = {
    f"{module}.{model.__name__}": model
    for module, models in {
        "heapq": (heappush, heappop, heapreplace, heappushpop, heapify, nsmallest, nlargest),
        "bisect": (bisect_left, bisect_right, insort_right),
        "itertools": (
            *(chain, count, cycle, repeat, islice, accumulate, pairwise, zip_longest, groupby),
            *(product, combinations, permutations),
        ),
        "itertools.chain": (from_iterable,),
        "functools": (reduce,),
    }.items()
    for model in models
}
