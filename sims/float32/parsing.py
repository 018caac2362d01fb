"""`ast.parse` for any thread. Python 3.11's raises a SystemError now and then if two threads are in it at once."""

import ast
import threading

_lock = threading.Lock()


def parse(source: str) -> ast.Module:
    with _lock:
        return ast.parse(source)
