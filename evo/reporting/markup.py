"""HTML in which text is always escaped, and figures as inline SVG."""

import html
import io
import warnings
from collections.abc import Iterable, Sequence
from importlib import resources
from xml.etree import ElementTree

import matplotlib
from matplotlib.figure import Figure


class Markup(str):
    """Text that is HTML already. Any other string is escaped where it is put in."""


_NOTHING_FROM_OUTSIDE = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_HEAD = Markup(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    f'<meta http-equiv="Content-Security-Policy" content="{_NOTHING_FROM_OUTSIDE}"><link rel="icon" href="data:,">'
)


def tag(name: str, *children: object, **attributes: str) -> Markup:
    """Return an element. A trailing underscore is dropped from an attribute's name, as in `class_`."""
    listed = "".join(f' {key.rstrip("_")}="{html.escape(value)}"' for key, value in attributes.items())
    inside = "".join(child if isinstance(child, Markup) else html.escape(str(child)) for child in children)
    return Markup(f"<{name}{listed}>{inside}</{name}>")


def document(title: str, *parts: Markup) -> str:
    """Return a whole page, which loads nothing from outside."""
    style = Markup(resources.files(__package__).joinpath("style.css").read_text(encoding="utf-8"))
    head = tag("head", _HEAD, tag("title", title), tag("style", style))
    return "<!doctype html>\n" + tag("html", head, tag("body", tag("main", *parts)), lang="en") + "\n"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Markup:
    head = tag("thead", tag("tr", *(tag("th", cell, scope="col") for cell in header)))
    body = tag("tbody", *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows))
    return tag("div", tag("table", head, body), class_="card scrolls")


def svg(figure: Figure, key: str) -> Markup:
    """Return a figure as inline SVG. Its ids are made from `key`, which must be unique on the page."""
    written = io.BytesIO()
    settings = {"svg.fonttype": "none", "svg.hashsalt": key, "svg.image_inline": True}
    with matplotlib.rc_context(settings), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")  # The browser draws text.
        figure.savefig(written, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    root = ElementTree.fromstring(written.getvalue())
    for element in root.iter():
        # Inside HTML, SVG needs no namespaces. Groups are numbered alike in every figure, and nothing refers to them.
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {name.rpartition("}")[2]: value for name, value in element.attrib.items()}
        if element.tag in ("g", "image"):
            element.attrib.pop("id", None)
        if element.tag == "style":  # It would apply to the whole page; the page's own style has the same rule.
            element.text = ""
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": figure.get_suptitle()}
    return Markup(ElementTree.tostring(root, encoding="unicode"))
