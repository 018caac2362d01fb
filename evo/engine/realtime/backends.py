"""Which physics a real-time game gets."""

from evo.engine.realtime.compiled_physics import CompiledPhysics
from evo.engine.realtime.physics import Physics
from evo.engine.realtime.python_physics import PythonPhysics
from sims.compiler.scope import NotCompilable
from sims.game import RealTimeGame


def physics_of(game: RealTimeGame) -> Physics:
    """Return machine code if the game compiles, and otherwise its Python as it is."""
    try:
        return CompiledPhysics(game)
    except NotCompilable:
        return PythonPhysics(game)
