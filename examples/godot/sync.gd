# Lets evoduel train the nodes of the group AGENT, in Godot 3. In Godot 4, use Godot RL Agents' own Sync node.
extends Node

var port = 11008
var action_repeat = 4
var _stream = StreamPeerTCP.new()
var _agents = []
var _frames = 0
var _answer_due = ""


func _ready():
	_agents = get_tree().get_nodes_in_group("AGENT")
	for agent in _agents:
		agent.set_heuristic("model")
	_stream.connect_to_host("127.0.0.1", port)
	while _stream.get_status() == StreamPeerTCP.STATUS_CONNECTING:
		OS.delay_msec(1)
	if _stream.is_connected_to_host():
		_stream.set_no_delay(true)


func _physics_process(_delta):
	if _frames % action_repeat == 0:
		if _answer_due:
			_send(_answer(_answer_due))
		_obey()
	_frames += 1


# Waits until there is something to play.
func _obey():
	_answer_due = ""
	while not _answer_due:
		var message = _receive()
		match message["type"]:
			"env_info":
				_send(_env_info())
			"reset":
				for agent in _agents:
					agent.needs_reset = true
				_answer_due = "reset"
			"action":
				for i in _agents.size():
					_agents[i].set_action(message["action"][i])
				_answer_due = "step"
			"close":
				get_tree().quit()
				set_physics_process(false)
				return


func _env_info():
	var info = {"type": "env_info", "n_agents": _agents.size(), "observation_space": [], "action_space": []}
	info["steps_per_second"] = float(Engine.iterations_per_second) / action_repeat
	for agent in _agents:
		info["observation_space"].append(agent.get_obs_space())
		info["action_space"].append(agent.get_action_space())
	return info


func _answer(type):
	var answer = {"type": type, "obs": [], "reward": [], "done": [], "info": []}
	for agent in _agents:
		answer["obs"].append(agent.get_obs())
		answer["reward"].append(agent.get_reward())
		answer["done"].append(agent.done)
		answer["info"].append(agent.get_info())
		agent.reward = 0.0
		agent.done = false
	return answer


func _send(message):
	_stream.put_utf8_string(JSON.print(message))


func _receive():
	var text = _stream.get_utf8_string() if _stream.is_connected_to_host() else ""
	return JSON.parse(text).result if text else {"type": "close"}
