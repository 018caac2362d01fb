import threading

import pytest

from evo.threads import Threads, even_cuts


def test_a_free_thread_takes_the_items_that_a_slow_one_has_not_reached():
    last_is_done = threading.Event()

    def square(thread, number):
        if number == 0:
            assert last_is_done.wait(30)
        if number == 7:
            last_is_done.set()
        return thread, number * number

    threads, squares = zip(*Threads(2).map(square, range(8), 2), strict=True)
    assert squares == (0, 1, 4, 9, 16, 25, 36, 49) and set(threads[1:]) == {1 - threads[0]}


def test_the_first_items_error_is_raised_whichever_thread_fails_first():
    second_has_failed = threading.Event()

    def fail(thread, number):
        if number == 0:
            assert second_has_failed.wait(30)
        second_has_failed.set()
        raise ValueError(number)

    with pytest.raises(ValueError, match="0"):
        Threads(2).map(fail, range(4), 2)


def test_cuts_cover_a_sequence_and_none_is_empty():
    assert ["abcde"[cut] for cut in even_cuts(5, 3)] == ["a", "bc", "de"]
    assert ["ab"[cut] for cut in even_cuts(2, 8)] == ["a", "b"]
