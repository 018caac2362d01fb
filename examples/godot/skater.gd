# One player. It has the methods of Godot RL Agents' AIController2D, which a Sync node calls.
extends Node2D

const PUSH = 0.002
const DRAG = 0.97
const BRAKE = 0.85

var foe
var velocity = Vector2()
var coins = 0
var reward = 0.0
var done = false
var needs_reset = false
var _steer = Vector2()
var _brakes = false


func get_obs():
	var to_coin = get_parent().coin - position
	var to_foe = foe.position - position
	return {
		"obs":
		[to_coin.x, to_coin.y, velocity.x, velocity.y, to_foe.x, to_foe.y, foe.velocity.x, foe.velocity.y]
	}


func get_obs_space():
	return {"obs": {"size": [8], "space": "box"}}


func get_action_space():
	return {
		"steer": {"size": 2, "action_type": "continuous"},
		"brake": {"size": 2, "action_type": "discrete"},
	}


func set_action(action):
	_steer = Vector2(action["steer"][0], action["steer"][1])
	_brakes = action["brake"] == 1


func skate():
	velocity = (velocity + PUSH * _steer) * (BRAKE if _brakes else DRAG)
	position += velocity
	if abs(position.x) > 1 and position.x * velocity.x > 0:
		velocity.x = -velocity.x
	if abs(position.y) > 1 and position.y * velocity.y > 0:
		velocity.y = -velocity.y
