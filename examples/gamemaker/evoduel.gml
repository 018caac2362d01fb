// Lets evoduel train in a GameMaker game (2.3.1 or later, on a desktop). Paste this into a script asset.
//
// In a persistent object:
//     Create:              client = evoduel_connect(game);
//     Async - Networking:  evoduel_receive(client, async_load);
//
// `game` is a struct:
//     arenas: 64,  // matches that are played side by side
//     actions: [{ name: "steer", axes: 2 }, { name: "brake", choices: 2 }],
//     start: function() { return match; },
//     observe: function(_match, _seat) { return [x, y]; },  // the seat is 0 or 1
//     step: function(_match, _first, _second) { return [first_reward, second_reward, is_over, winner]; },
//
// `_first` and `_second` are arrays such as an exported player's `act` gives: a number from -1 to 1 for each axis, and
// one from 0 up for each choice. Where the seats differ, `second_actions` describes the second seat, and may be the same.
// `winner` is the seat that won, or -1 for a draw. It may be left out where the total rewards are the score.

// Returns the client, or undefined if the game was not started with --port=N and its struct has no `port`.
function evoduel_connect(_game) {
    var _port = evoduel_option("--port=", variable_struct_get(_game, "port"));
    if (is_undefined(_port)) return undefined;
    random_set_seed(evoduel_option("--env_seed=", 1));
    var _socket = network_create_socket(network_socket_tcp);
    if (network_connect_raw(_socket, "127.0.0.1", _port) < 0) {
        show_error("evoduel does not answer on port " + string(_port), true);
    }
    game_set_speed(10000, gamespeed_fps);  // Messages arrive between frames.
    var _differ = variable_struct_exists(_game, "second_actions");
    return {
        game: _game,
        actions: [_game.actions, _differ ? _game.second_actions : _game.actions],
        policies: ["first", _differ ? "second" : "first"],
        matches: [],
        socket: _socket,
        inbox: buffer_create(1024, buffer_grow, 1),
        first_unread: 0,
        received: 0
    };
}

// The bytes of one event may be a part of a message, or several messages.
function evoduel_receive(_client, _event) {
    if (is_undefined(_client) || ds_map_find_value(_event, "type") != network_type_data) return;
    if (ds_map_find_value(_event, "id") != _client.socket) return;
    var _size = ds_map_find_value(_event, "size");
    buffer_copy(ds_map_find_value(_event, "buffer"), 0, _size, _client.inbox, _client.received);
    _client.received += _size;
    while (_client.received - _client.first_unread >= 4) {
        var _length = buffer_peek(_client.inbox, _client.first_unread, buffer_u32);
        if (_client.received - _client.first_unread < 4 + _length) return;
        var _text = buffer_create(_length + 1, buffer_fixed, 1);
        buffer_copy(_client.inbox, _client.first_unread + 4, _length, _text, 0);
        buffer_poke(_text, _length, buffer_u8, 0);
        var _message = json_parse(buffer_peek(_text, 0, buffer_string));
        buffer_delete(_text);
        _client.first_unread += 4 + _length;
        evoduel_obey(_client, _message);
    }
    if (_client.first_unread == _client.received) {
        _client.first_unread = 0;
        _client.received = 0;
    }
}

function evoduel_option(_prefix, _otherwise) {
    for (var _i = 1; _i <= parameter_count(); _i++) {
        var _word = parameter_string(_i);
        if (string_pos(_prefix, _word) == 1) return real(string_delete(_word, 1, string_length(_prefix)));
    }
    return _otherwise;
}

function evoduel_obey(_client, _message) {
    if (_message.type == "action") {
        evoduel_send(_client, json_stringify(evoduel_step(_client, _message.action)));
    } else if (_message.type == "reset") {
        for (var _i = 0; _i < _client.game.arenas; _i++) _client.matches[_i] = _client.game.start();
        evoduel_send(_client, json_stringify({ type: "reset", obs: evoduel_observations(_client) }));
    } else if (_message.type == "env_info") {
        evoduel_send(_client, evoduel_env_info(_client));
    } else if (_message.type == "close") {
        network_destroy(_client.socket);
        game_end();
    }
}

function evoduel_send(_client, _text) {
    var _length = string_byte_length(_text);
    var _buffer = buffer_create(4 + _length, buffer_fixed, 1);
    buffer_write(_buffer, buffer_u32, _length);
    buffer_write(_buffer, buffer_text, _text);
    var _sent = network_send_raw(_client.socket, _buffer, 4 + _length);
    buffer_delete(_buffer);
    if (_sent != 4 + _length) show_error("The connection to evoduel is lost.", true);
}

// This is written by hand, as json_stringify would not keep the actions in their order.
function evoduel_env_info(_client) {
    var _match = _client.game.start();
    var _seen = "";
    var _actions = "";
    var _policies = "";
    for (var _agent = 0; _agent < 2 * _client.game.arenas; _agent++) {
        var _seat = _agent % 2;
        var _comma = (_agent > 0) ? "," : "";
        var _size = array_length(_client.game.observe(_match, _seat));
        _seen += _comma + json_stringify({ obs: { size: [_size], space: "box" } });
        _actions += _comma + evoduel_action_space(_client.actions[_seat]);
        _policies += _comma + "\"" + _client.policies[_seat] + "\"";
    }
    return "{\"type\":\"env_info\",\"n_agents\":" + string(2 * _client.game.arenas) + ",\"observation_space\":[" + _seen
        + "],\"action_space\":[" + _actions + "],\"agent_policy_names\":[" + _policies + "]}";
}

function evoduel_action_space(_actions) {
    var _text = "";
    for (var _i = 0; _i < array_length(_actions); _i++) {
        var _action = _actions[_i];
        var _has_axes = variable_struct_exists(_action, "axes");
        var _space = { size: _has_axes ? _action.axes : _action.choices, action_type: _has_axes ? "continuous" : "discrete" };
        _text += ((_i > 0) ? ",\"" : "\"") + _action.name + "\":" + json_stringify(_space);
    }
    return "{" + _text + "}";
}

function evoduel_controls(_actions, _given) {
    var _controls = [];
    for (var _i = 0; _i < array_length(_actions); _i++) {
        var _value = variable_struct_get(_given, _actions[_i].name);
        if (is_array(_value)) {
            for (var _axis = 0; _axis < array_length(_value); _axis++) array_push(_controls, _value[_axis]);
        } else {
            array_push(_controls, _value);
        }
    }
    return _controls;
}

function evoduel_observations(_client) {
    var _agents = [];
    for (var _i = 0; _i < array_length(_client.matches); _i++) {
        array_push(_agents, { obs: _client.game.observe(_client.matches[_i], 0) });
        array_push(_agents, { obs: _client.game.observe(_client.matches[_i], 1) });
    }
    return _agents;
}

function evoduel_step(_client, _given) {
    var _rewards = [];
    var _done = [];
    var _infos = [];
    for (var _i = 0; _i < array_length(_client.matches); _i++) {
        var _first = evoduel_controls(_client.actions[0], _given[2 * _i]);
        var _second = evoduel_controls(_client.actions[1], _given[2 * _i + 1]);
        var _result = _client.game.step(_client.matches[_i], _first, _second);
        array_push(_rewards, _result[0], _result[1]);
        array_push(_done, _result[2], _result[2]);
        for (var _seat = 0; _seat < 2; _seat++) {
            array_push(_infos, (array_length(_result) > 3) ? { won: _result[3] == _seat } : {});
        }
        if (_result[2]) _client.matches[_i] = _client.game.start();
    }
    return { type: "step", obs: evoduel_observations(_client), reward: _rewards, done: _done, info: _infos };
}
