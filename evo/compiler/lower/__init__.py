"""Stage 3: from one specialisation of a function to LLVM's text, finding its types on the way.

Each module adds one layer to the class of the one before: flow, numbers, objects, calls, operators, expressions and
statements. `primitives`, `builtins` and `text` register the calls that become instructions.
"""

from evo.compiler.lower import builtins, primitives, text  # noqa: F401
from evo.compiler.lower.statements import Statements
from evo.compiler.program import Program, Specialisation


def lower(program: Program, specialisation: Specialisation) -> None:
    specialisation.code = Statements(program, specialisation).lower()
