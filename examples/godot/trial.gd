# Plays an exported opponent against random controls, from each seat in turn, and prints its score.
extends Node

const ACTION_REPEAT = 4  # as in training

var rink
var opponent
var matches = 1000
var _agent
var _frames = 0
var _played = 0
var _score = 0.0


func _ready():
	_agent = opponent.Agent.new()
	for skater in rink.skaters:
		skater.set_heuristic("model")  # A Sync node would do this.


func _physics_process(_delta):
	if _frames % ACTION_REPEAT == 0:
		if rink.skaters[0].done:
			_count_match()
		var skater = rink.skaters[_played % 2]
		var buttons = _agent.act(skater.get_obs()["obs"], randf())
		skater.set_action({"steer": [buttons[0], buttons[1]], "brake": buttons[2]})
		skater.foe.set_action({"steer": [2 * randf() - 1, 2 * randf() - 1], "brake": randi() % 2})
	_frames += 1


func _count_match():
	_score += (sign(rink.skaters[_played % 2].reward) + 1) / 2.0
	_played += 1
	_agent = opponent.Agent.new()
	for skater in rink.skaters:
		skater.reward = 0.0
		skater.done = false
	if _played == matches:
		print("score against random: %.3f" % (_score / matches))
		get_tree().quit()
