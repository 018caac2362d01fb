"""Which game, rules and players a list of spellings stands for."""

import pickle
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest
from small_runs import SHORT_MATCHES, small

import evo
from evo.loading.players import load_players
from evo.nets.network import Network, layered
from sims import load_game


class WithoutDefaults(NamedTuple):
    opening: int
    lookahead: int


def saved(game):
    topology = layered(game.inputs, [], game.outputs)
    evo.save(Network(topology, np.zeros(topology.size)), "saved.safetensors", game=game)
    return "saved.safetensors"


@pytest.mark.parametrize("rules", [load_game("tictactoe").rules, WithoutDefaults(4, 0)])
def test_a_stored_players_rules_apply_when_its_game_is_given_as_an_object(here, rules):
    game = replace(load_game("tictactoe"), rules=rules)
    player = saved(game.with_rules({"lookahead": 2}))
    assert load_players([player], game).game.rules == (4, 2)
    assert load_players([player], game, {"opening": 1}).game.rules == (1, 2)


@pytest.mark.parametrize("name", ["classic", "mcts", "Mine", "v2@home"])
def test_a_game_may_give_its_bot_any_name(here, name):
    def highest(obs, legal):
        return legal[-1]

    (here / name).write_text("a file of the same name")
    game = replace(load_game("tictactoe"), bots={name: highest})
    results = evo.evaluate("idle", game=game, rules={"opening": 0}, matches=2, workers=1)
    # One takes 1, 2, 3 and the other 9, 8, 7, so whoever begins wins, with the fifth move.
    assert [(r.opponent, r.wins, r.losses, r.steps) for r in results[2:]] == [(name, 1, 1, 10)]
    if "@" not in name:
        assert evo.load(name, game=game).player.function is highest


@pytest.mark.parametrize("thing", [None, 3, ["center", "idle"]])
def test_what_is_no_player_is_called_so(thing):
    with pytest.raises(evo.UserError, match="is not a player"):
        evo.load(thing)


@pytest.mark.parametrize("name", ["master", "champion", "center"])
def test_a_name_that_is_both_a_run_and_built_in_is_refused(here, name):
    built_in = evo.load(name).identity
    run = evo.train(out=name, generations=1, **small())
    with pytest.raises(evo.UserError, match=f"Write ./{name} for the run, or builtin:{name}"):
        evo.load(f"{name}:delay=1")
    assert evo.load(f"./{name}").identity == evo.load(run).identity != built_in
    assert evo.load(f"builtin:{name}:delay=1").identity == built_in


def test_the_champion_that_a_callback_hears_keeps_its_game_and_rules(here):
    heard = []
    run = evo.train(generations=2, callback=heard.append, **small())
    evo.save(heard[-1].champion, "heard.safetensors")
    forms = run, heard[-1].champion, pickle.loads(pickle.dumps(heard[-1])).champion, "heard.safetensors"
    results = [evo.evaluate(player, "idle", matches=20, workers=1) for player in forms]
    assert results == results[:1] * 4 and results[0][0].steps <= 20 * SHORT_MATCHES["rules.max_steps"]
    evo.train(generations=1, callback=heard.append, **small("matchbox"))
    assert evo.policy(heard[-1].champion).game.name == "hexapawn"
