import io
import os
from html.parser import HTMLParser
from pathlib import Path

import pytest
from matplotlib.figure import Figure
from scripted_runs import GAME, player, scripted_run

import evo

QUICK = {"matches": 8, "workers": 1}


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts = [], [], []
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, text):
        self.texts.append(text)

    def values(self, *names):
        return [value for name, value in self.attributes if name in names]


def test_the_page_stands_alone_opens_with_the_diagnosis_and_leaves_the_run_as_it_was(cli):
    evo.train(method="classic", seed=2, generations=10, out="a", workers=1)
    before = {path: path.read_bytes() for path in Path("a").rglob("*.*")}
    printed = cli.json("report", "a", "--out", "pages/a.html", "--matches", 4, "--workers", 1)
    page = Page("pages/a.html")
    names = ("strength", "cross_table", "ratings", "draws", "length", "places", "defeats", "inputs", "buttons")
    ids = page.values("id")
    assert [name for name in ids if name.startswith("run0-")] == [f"run0-{name}" for name in names]
    assert page.tags.count("svg") == len(names) and len(set(ids)) == len(ids)
    assert all(link.startswith("data:") or link[1:] in ids for link in page.values("href", "src"))
    assert "script" not in page.tags and "://" not in Path("pages/a.html").read_text(encoding="utf-8")
    for finding in printed["findings"]["a"]:
        assert page.texts.index(finding["evidence"]) < page.texts.index("Over training")
    assert {path: path.read_bytes() for path in Path("a").rglob("*.*")} == before


def test_runs_are_compared_and_their_names_stay_text(here):
    names = ["_$x^$ & 走'", "b" if os.name == "nt" else '<script>"<img src=x>']
    runs = [scripted_run(name, [player(weight)], 9) for name, weight in zip(names, (3, 12), strict=True)]
    assert list(evo.report(runs, game=GAME, **QUICK).findings) == names
    page = Page("report.html")
    assert not {"script", "img"} & set(page.tags)
    assert {"comparison-comparison", "comparison-champions", "run0-strength", "run1-strength"} <= set(page.values("id"))
    for number, name in enumerate(names, 1):
        assert page.texts.count(name) == 3  # the table, the legend and its heading
        assert f"{name} ({number})" in page.texts


def test_figures_hold_the_measured_numbers(here):
    rows = [
        {"generation": n + 2, "species": len(sizes), "species_sizes": sizes, "nodes": 6, "connections": 6 + n}
        | {"mean_nodes": 6, "mean_connections": 6}
        for n, sizes in enumerate([{"1": 10}, {"1": 6, "2": 4}, {"2": 10}])
    ]
    run = scripted_run("a", [player(weight) for weight in (7, 8, 9)], rows=rows)
    figures = evo.figures(run, against="a@1", game=GAME, **QUICK)
    assert all(isinstance(figure, Figure) for figure in figures.values())
    assert "places" not in figures
    assert figures["cross_table"].axes[0].images[0].get_array().tolist() == [[0.5, 0, 0], [1, 0.5, 0], [1, 1, 0.5]]
    assert [text.get_text() for text in figures["strength"].legends[0].texts] == ["idle", "random", "eight", "a@1"]
    assert figures["strength"].axes[0].lines[2].get_xydata()[::2].tolist() == [[0, 0], [1000, 0.5], [2000, 1]]
    bands = [band.get_data() for band in figures["species"].axes[0].patches]
    assert [(band.values - band.baseline).tolist() for band in bands] == [[10, 6], [4, 10]]
    assert figures["network_size"].axes[0].lines[0].get_ydata().tolist() == [6, 7, 8]
    figures["species"].savefig(io.BytesIO(), format="png")


def test_a_run_can_be_reported_on_while_it_trains(here):
    reports = []
    evo.train(
        game=GAME, method="classic", generations=1, out="a", workers=1,
        callback=lambda _: reports.append(evo.report("a", game=GAME, **QUICK)),
    )  # fmt: skip
    assert "early" in [finding.kind for finding in reports[0].findings["a"]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["firts"], "Did you mean 'first'?"),
        (["first", "./first"], "named twice"),
        (["first", "--out", "first"], "is a folder"),
        (["first", "--out", "first/config.json"], "belongs to the run"),
        (["first", "--out", "notes.txt"], "must end in .html"),
        (["first", "--matches", "1e7"], "from 2 to 100,000"),
        (["first", "--against", "centre"], "Did you mean 'center'?"),
        (["first", "--game", "volley"], "not volley"),
    ],
)
def test_bad_input_is_refused(cli, arguments, message):
    evo.train(method="classic", generations=1, out="first", workers=1)
    assert message in cli.refuses("report", *arguments)
