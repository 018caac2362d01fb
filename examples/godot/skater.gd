# One player, for Godot 3 and 4. `reward`, `done` and `needs_reset` are those of Godot RL Agents' AIController2D.
extends AIController2D

const PUSH = 0.002
const DRAG = 0.97
const BRAKE = 0.85

var foe
var velocity = Vector2()
var coins = 0
var won = false  # the last match
var _steer = Vector2()
var _brakes = false


func get_obs() -> Dictionary:
	var to_coin = get_parent().coin - position
	var to_foe = foe.position - position
	return {
		"obs":
		[to_coin.x, to_coin.y, velocity.x, velocity.y, to_foe.x, to_foe.y, foe.velocity.x, foe.velocity.y]
	}


func get_obs_space():
	var names = ["coin_x", "coin_y", "vx", "vy", "foe_x", "foe_y", "foe_vx", "foe_vy"]
	return {"obs": {"size": [8], "space": "box", "names": names}}


func get_reward() -> float:
	return reward


func get_info() -> Dictionary:
	return {"won": won}


func get_action_space() -> Dictionary:
	return {
		"steer": {"size": 2, "action_type": "continuous"},
		"brake": {"size": 2, "action_type": "discrete"},
	}


func set_action(action) -> void:
	_steer = Vector2(action["steer"][0], action["steer"][1])
	_brakes = action["brake"] == 1


func skate():
	velocity = (velocity + PUSH * _steer) * (BRAKE if _brakes else DRAG)
	position += velocity
	if abs(position.x) > 1 and position.x * velocity.x > 0:
		velocity.x = -velocity.x
	if abs(position.y) > 1 and position.y * velocity.y > 0:
		velocity.y = -velocity.y
