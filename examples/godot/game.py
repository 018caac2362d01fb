"""The Godot 3 project in this folder, without a window. --fixed-fps lets it run as fast as it can."""

from sims.outside import from_program

GAME = from_program(["godot3-server", "--fixed-fps", "60"], name="coins")
