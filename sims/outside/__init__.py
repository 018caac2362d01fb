"""Games that live elsewhere: a pygame script, a PettingZoo environment, or a program of its own."""

from sims.outside.game import Ending, by_last_reward, by_total_reward
from sims.outside.petting import from_pettingzoo
from sims.outside.program_game import from_program
from sims.outside.scripts.game import from_pygame

__all__ = ["Ending", "by_last_reward", "by_total_reward", "from_pettingzoo", "from_program", "from_pygame"]
