"""The metrics log as TensorBoard event files. Nothing reads them back."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from sims.errors import import_extra

FOLDER = "tensorboard"  # inside the run's

Log = Callable[[Mapping[str, object]], None]


def check_installed() -> None:
    import_extra("tensorboardX", "tensorboard")


@contextlib.contextmanager
def event_log(run: Path, steps: int) -> Iterator[Log]:
    """Yield a function that writes a row's numbers. Events after `steps`, from before a crash, are hidden."""
    library = import_extra("tensorboardX", "tensorboard")
    with library.SummaryWriter(str(run / FOLDER), purge_step=steps + 1, flush_secs=5) as writer:

        def log(row: Mapping[str, object]) -> None:
            for name, value in row.items():
                if isinstance(value, int | float) and name != "steps":
                    writer.add_scalar(name, value, row["steps"])

        yield log
