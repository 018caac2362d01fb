"""The LÖVE game in this folder. It opens no window while evoduel plays it, so it needs no display."""

from sims.outside import from_program

GAME = from_program(["love", "."], name="coins")
