"""Progress on standard error: a live bar in a terminal, and a line every few seconds elsewhere.

Setting the `evoduel` logger's level above WARNING silences it.
"""

import logging
import sys
import time
from typing import Any, Self

from sims.errors import logger

_FIRST_SHOWN_AFTER = 0.3
_SECONDS_BETWEEN_LINES = 5.0


class Progress:
    def __init__(self, title: str):
        self.title = title
        self._silent = not logger.isEnabledFor(logging.WARNING)
        self._live = sys.stderr is not None and sys.stderr.isatty()
        self._due = time.monotonic() + (_FIRST_SHOWN_AFTER if self._live else 2.0)
        self._bar: Any = None

    def update(self, share: float | None, text: str = "") -> None:
        """`share` of the work is done, from 0 to 1, or None if unknown. Cheap enough to call in a tight loop."""
        now = time.monotonic()
        if self._silent or now < self._due:
            return
        self._due = now + (0.1 if self._live else _SECONDS_BETWEEN_LINES)
        if not self._live:
            done = "" if share is None else f" {min(share, 1):.0%}"
            print(f"{self.title}{done}  {text}".rstrip(), file=sys.stderr, flush=True)
            return
        if self._bar is None:
            self._bar = _start_bar(self.title, None if share is None else 1)
        self._bar.update(self._bar.task_ids[0], completed=min(share or 0, 1), text=text, refresh=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.stop()
            self._bar = None


def _start_bar(title: str, total: int | None) -> Any:
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=16),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.fields[text]}", markup=False),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task(title, total=total, text="")
    bar.start()
    return bar


def short_count(count: float) -> str:
    """1234567 -> '1.23M'."""
    for size, letter in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if count >= size * 0.9995:
            return f"{count / size:.3g}{letter}"
    return f"{count:.0f}"
