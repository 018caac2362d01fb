"""A real Dask scheduler and real workers, each a process that listens on 127.0.0.1 only."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import evo

_LOOPBACK = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard")
_IDLE = {"DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False", "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "1s"}


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


class Loopback:
    def __init__(self, folder):
        from distributed import Client

        self.folder, self.processes = folder, []
        # The scheduler sees only this other evoduel, as it should need none.
        self.other_evoduel = folder / "other"
        (self.other_evoduel / "evo").mkdir(parents=True)
        (self.other_evoduel / "evo" / "__init__.py").write_text('__version__ = "0.0.1"')
        file = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", self.other_evoduel, "--port", "0", "--scheduler-file", file)
        try:
            wait_until(lambda: file.exists() and file.read_text().strip().endswith("}"))
            self.address = json.loads(file.read_text())["address"]
            self.client = Client(self.address, set_as_default=False, timeout=10)
        except BaseException:
            self.scheduler.kill()
            raise

    def add_worker(self, name, threads=1, path=None):
        flags = "--no-nanny", "--nthreads", str(threads), "--name", name, "--local-directory", self.folder
        process = self._start("worker", path or Path(evo.__file__).parents[1], self.address, *flags)
        wait_until(lambda: name in self.names())
        return process

    def stop_worker(self, name, process):
        process.kill()
        wait_until(lambda: name not in self.names())

    def names(self):
        return [worker["name"] for worker in self.client.scheduler_info()["workers"].values()]

    def tasks_done(self):
        """By each worker that is alive."""
        return dict(self.client.run(lambda dask_worker: (dask_worker.name, dask_worker.state.executed_count)).values())

    def close(self):
        try:
            self.client.close(timeout=1)
        except OSError:
            pass
        finally:
            for process in self.processes:
                process.kill()
                process.wait()

    def _start(self, role, path, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *_LOOPBACK, *arguments]
        scratch = dict.fromkeys(("TMPDIR", "TEMP"), str(self.folder))
        with (self.folder / f"{role}-{len(self.processes)}.log").open("w") as log:
            environment = os.environ | _IDLE | scratch | {"PYTHONPATH": str(path)}
            self.processes.append(subprocess.Popen(command, cwd=self.folder, env=environment, stdout=log, stderr=log))
        return self.processes[-1]
