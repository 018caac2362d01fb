"""Board players, `analyze` and training, as users spell them."""

import pytest

import evo

TICTACTOE = ("--game", "tictactoe")


def test_analyze_reads_a_list_as_people_write_it(cli, here):
    (here / "list.txt").write_text("# openings\r\nStart\r\n\r\n  52\t7\r\n5,2,1 lost\r\n1425 # at once\r\n", "utf-16")
    found = cli.json("analyze", "AlphaBeta", "--positions", "list.txt", *TICTACTOE)["positions"]
    assert [(p["moves"], p["result"], p["plies"]) for p in found] == [
        ("Start", "draw", None), ("52", "win", 5), ("5,2,1", "loss", 4), ("1425", "win", 1),
    ]  # fmt: skip
    assert [position["best"] for position in found[2:]] == ["9", "3"]


def test_analyze_values_every_move(cli):
    (analysis,) = evo.analyze("alphabeta", "1", game="tictactoe")
    assert [option.move for option in analysis.options if option.result != "loss"] == ["5"]
    (analysis,) = evo.analyze("minimax:depth=1", game="tictactoe")
    assert [option.value for option in analysis.options] == [3, 2, 3, 2, 4, 2, 3, 2, 3]
    assert (analysis.result, analysis.nodes) == (None, 10)
    assert "It plays 1 (win in 5)" in cli.ok("analyze", "alphabeta", "52", *TICTACTOE).out


def test_analyze_draws_the_top_of_the_tree(cli):
    lines = cli.ok("analyze", "mcts:sims=300", *TICTACTOE, "--tree").out.splitlines()
    top = [line for line in lines if line.startswith(("|--", "`--"))]
    assert sum(int(line.split()[3].strip(",")) for line in top) == 300
    assert top[0].startswith("|-- 5 ") and lines[lines.index(top[0]) + 1].startswith("|   |-- ")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("analyze", "alphabeta", "55", *TICTACTOE), "Move 2, '5', is not legal"),
        (("analyze", "alphabeta", "14253", *TICTACTOE), "already over"),
        (("analyze", "alphabeta", "--positions", "list.txt", *TICTACTOE), "line 2: Move 1, 'x'"),
        (("analyze", "alphabeta", *TICTACTOE, "--tree"), "Only mcts"),
        (("analyze", "alphabeta", *TICTACTOE, "--boxes"), "Only a matchbox"),
        (("analyze", "center"), "for board games"),
        (("eval", "alphabeta:depth=4"), "--game connect4"),
        (("eval", "bot.py"), "only a bot for a board game can take 'legal'"),
        (("eval", "alphabet", *TICTACTOE), "Did you mean 'alphabeta'"),
        (("eval", "alphabeta:depth=0", *TICTACTOE), "depth must be from 1"),
        (("eval", "alphabeta:dept=3", *TICTACTOE), "Did you mean 'depth'"),
        (("eval", "alphabeta:depth=2,eval=random", *TICTACTOE), "needs a trained network"),
        (("eval", "alphabeta:depth=2,eval=runs/none", *TICTACTOE), "no run or saved player"),
        (("eval", "mcts:final=secur", *TICTACTOE), "Did you mean 'secure'"),
        (("eval", "mcts:c=nan", *TICTACTOE), "c must be"),
        (("eval", "mcts:sims=0", *TICTACTOE), "sims must be"),
        (("eval", "mcts:sims=9", "--against", "mcts:delay=3", *TICTACTOE), "delay"),
    ],
)
def test_mistakes_get_one_clear_message(cli, here, arguments, cause):
    (here / "list.txt").write_text("5\nx\n")
    (here / "bot.py").write_text("def act(obs, legal):\n    return legal[0]\n")
    assert cause in cli.refuses(*arguments)


def test_spellings_of_one_search_share_an_identity():
    spellings = ("mcts", "MCTS:final=Robust,sims=1e3", "mcts:sims=999")
    first, same, other = (evo.load(spelling, game="tictactoe").identity for spelling in spellings)
    assert first == same != other
    assert evo.load(first.removeprefix("bot:"), game="tictactoe").identity == first


@pytest.mark.parametrize("method", ["hillclimb", "classic", "league"])
def test_each_method_learns_on_a_board(here, method):
    run = evo.train(game="tictactoe", method=method, out="run", generations=45, workers=1, seed=1)
    assert evo.evaluate(run, "run@0", matches=2000, workers=1)[0].interval[0] > 0.5


def test_the_value_that_ppo_learns_serves_both_searches(here):
    evo.train(game="hexapawn", out="run", generations=2, workers=1)
    evo.save("mcts:sims=3,prior=run", "saved.safetensors")
    (guided,), (saved,) = evo.analyze("mcts:sims=3,prior=run", "74"), evo.analyze("saved.safetensors", "74")
    assert guided == saved and sum(option.prior for option in guided.options) == pytest.approx(1)
    values = {option.move: option.value for option in evo.analyze("minimax:depth=1,eval=run")[0].options}
    assert values["74"] == pytest.approx(-guided.value, abs=1e-6)


def test_a_trained_network_serves_a_search(cli):
    for out, lookahead in (("moves", 0), ("values", 2)):
        settings = {"rules.lookahead": lookahead}
        evo.train(game="tictactoe", method="hillclimb", out=out, generations=1, workers=1, settings=settings)
    assert "rules.lookahead" in cli.refuses("eval", "alphabeta:depth=2,eval=moves")
    evo.save("alphabeta:depth=2,eval=values", "saved.safetensors")
    results = [
        evo.evaluate(player, "mcts:sims=9,prior=values", matches=50) for player in ("values", "saved.safetensors")
    ]
    assert results[0] == results[1]
    rivals = ["alphabeta:depth=2", "mcts:sims=9,prior=moves"]
    for out, generations in (("halves", 1), ("whole", 2)):
        evo.train(game="tictactoe", out=out, generations=generations, opponents=rivals, workers=1)
    assert evo.resume("halves", generations=2).summary()["digest"] == evo.info("whole").summary()["digest"]
