# What a player needs of Godot RL Agents' AIController2D, for Godot 3. In Godot 4, the plugin brings its own.
class_name AIController2D
extends Node2D

var heuristic = "human"  # or "model", when `set_action` moves the player
var reward = 0.0
var done = false
var needs_reset = false


func _ready():
	add_to_group("AGENT")


func set_heuristic(chosen):
	heuristic = chosen


func reset():
	needs_reset = false
