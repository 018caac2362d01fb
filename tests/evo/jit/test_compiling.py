"""The cache never runs stale or damaged code, and what does not compile is explained at the user's line."""

import gc
import importlib
import os
import re
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numba
import pytest
from numba.core.codegen import JitEngine

from evo.jit import ahead, cachefiles, compiling
from sims.float32.rewrite import NotCompilable
from sims.float32.scope import definition
from sims.userfiles import load_module

HELPER = """
from __future__ import annotations
from typing import NamedTuple

OFFSET = 1

class Count(NamedTuple):
    n: int

class Box(NamedTuple):
    count: Count
    share: float = 0.5

def twice(x):
    return 2 * x

def same(x):
    return x
"""
USER = """
import helper
from helper import Box, Count

class Settings:
    table = {"bonus": (100, 200)}

def same(x):
    return -x

def rule(x):
    box = Box(Count(x + 0.5))
    both = same(x) + helper.same(x)
    return int(helper.twice(box.count.n) + 10 * box.share + helper.OFFSET + Settings.table["bonus"][0] + both + same(1))
"""


@pytest.fixture
def build(here, monkeypatch):
    """Compiles `rule` from user.py as a new process would: with nothing in memory, and the disk cache."""
    (here / "kernel.py").write_text("def template(a, b, c):\n    return rule(a)\n")
    (here / "helper.py").write_text(HELPER)
    (here / "user.py").write_text(USER)
    monkeypatch.syspath_prepend(here)
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(here / "cache"))
    import kernel

    def build():
        monkeypatch.setattr(compiling, "_compiled", {})
        copies = compiling.rewriter()
        rule = copies.function(load_module(here / "user.py", "game file").module.rule)
        return compiling.Templates("kernel", copies.fingerprint, rule=rule).routine(kernel.template)

    yield build
    del sys.modules["kernel"]


def test_no_edit_runs_stale_code(build, here):
    assert build()(3, 0, 0) == 111
    for file, old, new, expected in [
        ("user.py", "10 * box", "20 * box", 116),
        ("user.py", "(100,", "(300,", 311),
        ("user.py", "+ same(1)", "+ helper.same(1)", 113),
        ("helper.py", "2 * x", "3 * x", 114),
        ("helper.py", "OFFSET = 1", "OFFSET = 2", 112),
        ("helper.py", "n: int", "n: float", 112),
        ("helper.py", "= 0.5", "= 0.7", 113),
    ]:
        original = (here / file).read_text()
        (here / file).write_text(original.replace(old, new))
        assert build()(3, 0, 0) == expected, new
        (here / file).write_text(original)
    again = build()
    assert again(3, 0, 0) == 111 and again.compiled.cache_hits == 1
    assert "define" in again.listing()


@pytest.mark.parametrize("suffix", ["nbc", "nbi"])
def test_a_damaged_cache_file_is_replaced(build, here, suffix):
    build()
    (file,) = (here / "cache").rglob(f"*.{suffix}")
    whole = file.read_bytes()
    for damaged in (whole[:40], whole[:200] + bytes([whole[200] ^ 1]) + whole[201:]):
        file.write_bytes(damaged)
        routine = build()
        assert routine(3, 0, 0) == 111 and routine.compiled.cache_hits == 0
    assert build().compiled.cache_hits == 1


def test_old_files_are_pruned_and_those_in_use_stay(build, here):
    build()
    files = list((here / "cache").rglob("*.nb?"))
    stale, foreign = (files[0].with_name(f"{name}-1.py311.1.nbc") for name in (f"kernel.f_{'0' * 20}", "other.f"))
    for file in (stale, foreign, *files):
        file.touch()
        os.utime(file, (time.time() - cachefiles.UNUSED_SECONDS - 9,) * 2)
    build()
    (here / "helper.py").write_text(HELPER.replace("2 * x", "5 * x"))
    build()
    assert [file.exists() for file in (stale, foreign, *files)] == [False, True, True, True]


def test_ctrl_c_waits_until_llvm_has_returned(build, monkeypatch):
    """An exception in a call out of LLVM would be lost, and LLVM would go on with no answer."""
    finalize, returned = JitEngine.finalize_object, []

    def interrupted(engine):
        signal.raise_signal(signal.SIGINT)
        returned.append(finalize(engine))

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(JitEngine, "finalize_object", interrupted)
            build()
    finally:
        signal.signal(signal.SIGINT, before)
    assert returned and build()(3, 0, 0) == 111


@pytest.mark.parametrize("failing", ["_CacheLocator.ensure_cache_path", "IndexDataCacheFile._open_for_write"])
def test_it_compiles_where_nothing_can_be_written(build, here, monkeypatch, failing):
    def refuse(*_):
        raise OSError("read-only")

    monkeypatch.setattr(f"numba.core.caching.{failing}", refuse)
    assert build()(3, 0, 0) == 111
    assert not list(here.rglob("*.nb?"))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("x = Count(1).m", "Count has no field 'm'"),
        ("x = x * 0.5 & 1", "`&` does not work on float, 1"),
        ("x = Count(1)._replace(m=1).n", "`_replace` does not work on Count, 'm'"),
        ("x = helper.twice()", "missing a required argument: 'x'"),
        ("x, y, z = Box(Count(1))", "2 values are unpacked into 3 names"),
        ("x, *y = Box(Count(1))", "with no *"),
        ("x = helper.OFSET", "did you mean 'OFFSET'?"),
        ("x = {1: 2}[x]", "a dict"),
        ("x = random.random()", "deterministic"),
        ("Settings.table['bonus'] = x", "deterministic"),
        ("Count(1).n = x", "_replace"),
        ("x = x * 1103515245 % 2**31", "32 bits"),
        ("x = tuple(i for i in range(x))[0]", "over a constant range"),
    ],
)
def test_what_does_not_compile_is_one_sentence_with_the_line(build, here, line, cause):
    (here / "user.py").write_text(f"import random{USER}\ndef rule(x):\n    {line}\n    return x\n")
    with pytest.raises(NotCompilable) as refusal:
        build()
    message = str(refusal.value)
    assert message.startswith(f"{(here / 'user.py').resolve()}, line {USER.count(chr(10)) + 3}: ")
    assert cause in message and not re.search("\n|numba|float32|0x", message.partition(": ")[2])


def test_threads_read_source_at_the_same_time():
    """A cluster's worker has several. A collection in the middle of a parse lets another thread in."""

    def name_at(depth):
        return name_at(depth - 1) if depth else definition(cachefiles._prune).name

    def let_others_run(phase, info):
        time.sleep(0.001)

    thresholds = gc.get_threshold()
    gc.set_threshold(20, 10**6, 10**6)
    gc.callbacks.append(let_others_run)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert set(pool.map(name_at, range(8))) == {"_prune"}
    finally:
        gc.callbacks.remove(let_others_run)
        gc.set_threshold(*thresholds)


def test_a_second_process_compiles_ahead_and_this_one_only_loads(here, monkeypatch):
    source = "from evo.jit.compiling import Templates\ndef add(a, b, c):\n    return a + b + c\n"
    (here / "early.py").write_text(source + "def kernel():\n    return Templates(__name__).routine(add)\n")
    monkeypatch.syspath_prepend(here)
    monkeypatch.setattr(ahead, "_processes", {})
    early = importlib.import_module("early")
    compiling.compile_ahead([early.kernel])
    assert ahead.is_compiling("early")
    routine = early.kernel()
    assert routine(1, 2, 3) == 6 and routine.compiled.cache_hits == 1
    monkeypatch.setattr(ahead, "_processes", {})
    monkeypatch.setattr(compiling, "_compiled", {})
    compiling.compile_ahead([early.kernel])
    assert not ahead.is_compiling("early")
