import pytest
from chase import GAME

from evo.store.logs import read_log
from sims.errors import UserError


def read(here, cell):
    (path := here / "log.csv").write_text(f'me.x,me.y\n"{cell}",0.5\n', encoding="utf-8")
    ((row,),) = read_log(path, GAME)
    return row


@pytest.mark.parametrize("cell", ["26,862.0", "26'862", "26 862"])
def test_a_thousands_mark_is_dropped(here, cell):
    assert read(here, cell) == read(here, "26862.0" if "." in cell else "26862")


@pytest.mark.parametrize("cell", ["26\N{FULLWIDTH FULL STOP}862", "26\N{MIDDLE DOT}862", "26x862"])
def test_no_other_sign_is_taken_for_one(here, cell):
    with pytest.raises(UserError, match="line 2"):
        read(here, cell)
