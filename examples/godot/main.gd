# When evoduel starts this, it serves the game. Otherwise it plays an exported opponent against random controls:
#
#     godot3-server --fixed-fps 60 --opponent=res://opponent.gd
extends Node

const Rink = preload("res://rink.gd")
const Sync = preload("res://sync.gd")
const Trial = preload("res://trial.gd")


func _ready():
	var options = {"env_seed": "1", "rinks": "64", "opponent": "res://opponent.gd", "matches": "1000"}
	for argument in OS.get_cmdline_args():
		var parts = argument.trim_prefix("--").split("=", true, 1)
		options[parts[0]] = parts[-1]
	seed(int(options["env_seed"]))
	var driver
	if "port" in options:
		for _rink in int(options["rinks"]):
			add_child(Rink.new())
		driver = Sync.new()
		driver.port = int(options["port"])
	else:
		driver = Trial.new()
		driver.rink = Rink.new()
		driver.opponent = load(options["opponent"])
		driver.matches = int(options["matches"])
		add_child(driver.rink)
	add_child(driver)
