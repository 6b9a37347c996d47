from itertools import islice

import pytest

from tooltax._util.text import (
    first_few,
    first_sentence,
    name_words,
    numbered,
    one_line,
    printable,
    unix_newlines,
)


def test_controls_cannot_reach_a_terminal():
    assert printable("a\x1b[2J\x9b\u202eb\r\nc\rd") == "a\ufffd[2J\ufffd\ufffdb\nc\ufffdd"


def test_one_line_is_cut_at_the_limit():
    assert one_line("one\n  two three", 8) == "one two…"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("getPRList", "get pr list"),
        ("API-post-page", "api post page"),
        ("listURLs", "list urls"),
        ("mcp__git__log", "mcp git log"),
    ],
)
def test_names_split_into_words(name, words):
    assert name_words(name) == words.split()


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("Read a file, e.g. a.txt. Then more.", "Read a file, e.g. a.txt."),
        ("\n  Wrapped\n  line\n\nNext", "Wrapped line"),
        ("搜索网页。返回结果", "搜索网页。"),
    ],
)
def test_first_sentence(text, sentence):
    assert first_sentence(text) == sentence


def test_a_long_list_ends_in_a_count():
    assert first_few(["a", "b"], 2) == "a, b"
    assert first_few(["a"] * 1002, 2) == "a, a and 1,000 more"


def test_numbered_names_start_with_the_bare_one():
    assert list(islice(numbered("a", "-"), 3)) == ["a", "a-2", "a-3"]


def test_every_line_ending_becomes_a_line_feed():
    assert unix_newlines("a\r\nb\rc\n\r\r\n") == "a\nb\nc\n\n\n"
