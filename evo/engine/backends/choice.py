"""Which backend a real-time game gets."""

from evo.engine.backends.base import Backend
from evo.engine.backends.lanes import LanesBackend
from evo.engine.backends.python import PythonBackend
from sims.errors import command, notice
from sims.float32.refusals import NotCompilable
from sims.game import RealTimeGame
from sims.outside.game import OutsideGame


def backend_of(game: RealTimeGame) -> Backend:
    """Return machine code if the game compiles, and otherwise its Python as it is."""
    if isinstance(game, OutsideGame):
        return PythonBackend(game)
    try:
        return LanesBackend(game)
    except NotCompilable:
        return PythonBackend(game)


def notice_python_engine(game: RealTimeGame) -> None:
    """Say that a game's own rules run as plain Python, and how to find out why."""
    if not isinstance(game, OutsideGame):
        how = command("check", game.files[0]) if game.files else "evo.check"
        notice(f"{game.name} runs as plain Python. Compiled, it would be faster; `{how}` says what that takes.")
