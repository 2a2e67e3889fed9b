"""The frame of every report, and the record of the run that ends it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .markup import Markup, bullets, caption, join, on_screen, section, table, tag


@dataclass(frozen=True)
class Provenance:
    """The record of a run. `facts` are the inputs, settings and versions, each with its label.

    `obstacles` say why the command cannot repeat the run as it stands.
    """

    facts: Sequence[tuple[str, str]] = ()
    command: str = ""
    caveat: str = ""
    obstacles: Sequence[str] = ()


def page(title: str, content: Sequence[Markup], provenance: Provenance) -> str:
    """A whole HTML document."""
    style = Markup(Path(__file__).with_name("page.css").read_text(encoding="utf-8"))
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", style),
    )
    header = tag("header", tag("p", "Neural Land Cover"), tag("h1", title))
    record = section(
        "Inputs and settings",
        table([], provenance.facts, "text"),
        tag("h3", "Repeat this run"),
        *(tag("p", obstacle) for obstacle in provenance.obstacles),
        tag("pre", provenance.command),
        caption(provenance.caveat),
    )
    body = tag("body", header, *content, on_screen(record) if provenance.command else "")
    return "<!DOCTYPE html>\n" + str(tag("html", head, body, lang="en"))


def next_steps(advice: Sequence[str], notes: Sequence[str]) -> Markup:
    """The section of advice and notes, which is not printed."""
    remarks = join([tag("h3", "Notes on the inputs"), bullets(notes)]) if notes else ""
    return on_screen(section("What to do next", bullets(advice), remarks))
