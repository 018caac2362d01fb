"""A running script's variables, as the attributes of one object. An exported launcher holds a copy of this file."""

import ast
import difflib
import functools
import linecache
import os
import traceback
from collections.abc import Iterator, Mapping
from types import CodeType, FrameType
from typing import Any


class NoSuchVariable(AttributeError):
    """Its message is slow to make, and `hasattr` needs none."""

    def __str__(self) -> str:
        name, scopes = self.args
        nearest = difflib.get_close_matches(name, [key for scope in scopes() for key in scope], n=1)
        return f"the script has no variable '{name}'" + "".join(f". Did you mean '{each}'?" for each in nearest)


class Variables:
    """The locals of the functions that hold the script's loops, the innermost first, and then its globals.

    Failing those, a name may be a local of a loop that has ended, or an attribute of a loop's `self`.
    """

    __slots__ = ("__dict__", "__folder", "__frames", "__in_loop", "__loops", "__past")

    def __init__(self, folder: str):
        self.__folder = folder.rstrip(os.sep) + os.sep
        self.__frames: list[FrameType] = []  # from the innermost loop outwards
        self.__loops: list[FrameType] = []  # those of them that are functions which hold a loop
        # By a code object's id, which is quicker than its hash, and an instruction. The code is kept, to keep its id.
        self.__in_loop: dict[tuple[int, int], tuple[bool, CodeType]] = {}
        self.__past: dict[int, FrameType] = {}

    def __call__(self, frame: FrameType | None = None) -> None:
        """Look at the script as it stands in this frame. Without one, look again at the frames that it has left."""
        inner = frame
        while inner and not (self.__in_loop.get((id(inner.f_code), inner.f_lasti)) or self.__find(inner))[0]:
            inner = inner.f_back
        if (inner := inner or frame) and not (self.__frames and self.__frames[0] is inner):
            self.__enter(inner)
        if self.__loops:
            self.__dict__ = names = {}
            for loop in reversed(self.__loops):
                names.update(loop.f_locals)

    def __enter(self, frame: FrameType) -> None:
        self.__past |= {id(loop.f_code): loop for loop in self.__loops}
        stack = (each for each, _ in traceback.walk_stack(frame))
        self.__frames = [each for each in stack if self.__is_own(each)]
        functions = (each for each in self.__frames if each.f_code.co_name != "<module>")
        self.__loops = [each for each in functions if each is frame or self.__find(each)[0]]
        self.__dict__ = frame.f_globals

    def __getattr__(self, name: str) -> Any:
        for scope in self.__scopes():
            if name in scope:
                return scope[name]
        raise NoSuchVariable(name, self.__scopes)

    def __dir__(self) -> list[str]:
        return list({name: 0 for scope in self.__scopes() for name in scope})

    def __scopes(self) -> Iterator[Mapping[str, Any]]:
        for frame in self.__frames:
            yield frame.f_globals
        frames = [*self.__frames, *reversed(self.__past.values())]
        for frame in frames:
            yield frame.f_locals
            yield frame.f_globals
        for frame in frames:
            yield getattr(frame.f_locals.get("self"), "__dict__", {})

    def __is_own(self, frame: FrameType) -> bool:
        """The script's folder may hold a virtual environment, with evoduel and pygame in it."""
        file = frame.f_code.co_filename
        return file.startswith(self.__folder) and "site-packages" not in file[len(self.__folder) :]

    def __find(self, frame: FrameType) -> tuple[bool, CodeType]:
        code, is_own = frame.f_code, self.__is_own(frame)
        loops = _loops("".join(linecache.getlines(code.co_filename))) if is_own else []
        inside = any(code.co_firstlineno <= first <= frame.f_lineno <= last for first, last in loops)
        self.__in_loop[id(code), frame.f_lasti] = inside, code
        return inside, code


@functools.lru_cache(maxsize=64)
def _loops(source: str) -> list[tuple[int, int]]:
    """Return the first and last line of each loop."""
    nodes = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.While | ast.For))
    return [(node.lineno, node.end_lineno or node.lineno) for node in nodes]
