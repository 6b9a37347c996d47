"""One document in each of its forms."""

from html.parser import HTMLParser

import pytest
from hypothesis import given, strategies as st
from markdown_it import MarkdownIt

from tooltax.report.document import (
    Bar,
    Chart,
    Charts,
    Command,
    Document,
    Fold,
    Heading,
    Item,
    Items,
    Styled,
    Table,
    Text,
    Verbatim,
)
from tooltax.report.markdown import to_markdown
from tooltax.report.page import to_html
from tooltax.report.terminal import to_text


def document_of(word):
    """Build a document with every kind of part, where `word(n)` gives each text."""
    item = Item(Styled(word(1), "red"), word(2), [[Styled(word(3)), Styled(word(4), "added")]])
    parts = [
        Heading(word(5)),
        Text(word(6)),
        Verbatim(word(7)),
        Table([word(9)], [[Styled(word(10), "bold")]], "l"),
        Items([item]),
        Command(word(8)),
        Charts([Chart(word(11), [Bar(word(12), 1, word(13))])], in_text=True),
        Fold(word(14), [Text(word(15))], in_text=True),
    ]
    return Document(word(0), parts)


def tags(html):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append(tag)
    parser.feed(html)
    return set(found)


@pytest.mark.parametrize("render", [to_text, to_markdown, to_html])
def test_each_form_shows_every_part(render):
    shown = render(document_of(lambda n: f"w{n}x"))

    assert [n for n in range(16) if f"w{n}x" not in shown] == []


def test_a_fold_is_only_on_the_page_unless_it_says_otherwise():
    document = Document("Title", [Fold("More", [Text("detail")])])

    assert ["detail" in render(document) for render in (to_text, to_markdown, to_html)] == [
        False,
        False,
        True,
    ]


@given(st.lists(st.sampled_from(["<img src=x>", "[a](b)", "`", "\x1b[2J", "\n", " ", "a"])))
def test_any_text_stays_text(pieces):
    document = document_of(lambda n: "a " + "".join(pieces))
    commonmark = MarkdownIt().enable("table").render(to_markdown(document))

    assert "\x1b" not in to_text(document)
    assert not {"img", "a"} & (tags(commonmark) | tags(to_html(document)))
