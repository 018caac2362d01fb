"""The GML game in this folder, under node. For a real project, the command is its executable: ["Coins.exe"]."""

from sims.outside import from_program

GAME = from_program(["node", "run.js"], name="coins")
