"""The Lua game in this folder. Set LUA to run it with another interpreter, such as luajit."""

import os

from sims.outside import from_program

GAME = from_program([os.environ.get("LUA", "lua5.4"), "main.lua"], name="coins")
