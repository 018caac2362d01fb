"""Games that live elsewhere: a PettingZoo environment, or a program of its own. See docs/outside.md."""

from sims.outside.game import Ending
from sims.outside.petting import from_pettingzoo
from sims.outside.program_game import from_program

__all__ = ["Ending", "from_pettingzoo", "from_program"]
