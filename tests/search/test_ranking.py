import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, strategies as st

from tests.support import catalog_of, definition
from tooltax import TooltaxError
from tooltax.catalog import Catalog
from tooltax.search import CONFIDENT, Index, PlainBm25
from tooltax.search.query import in_plain_words, steps_of


def names(index, query, limit=5):
    return [hit.tool.name for hit in index.search(query, limit)]


@pytest.fixture(params=[True, False], ids=["hybrid", "keywords"])
def learner(request, catalog):
    if request.param:
        request.getfixturevalue("model")
    return Index(catalog, semantic=request.param)


@pytest.mark.parametrize(
    ("query", "key"),
    [
        ("open a PR", "github__create_pull_request"),
        ("remove a folder", "disk__delete_directory"),
        ("file a bug on gitlab", "gitlab__create_issue"),
        ("new issue in GitHub", "github__create_issue"),
        ("recolour", "github__label_write"),
        ("rotating pictures", "disk__rotateImage"),
        ("明天北京的天气怎么样", "daily__tianqi"),
        ("买一张火车票", "daily__huoche"),
        ("где моя посылка", "daily__posylka"),
        ("какой курс валюты", "daily__kurs"),
    ],
)
def test_a_request_finds_its_tool(index, query, key):
    assert index.search(query)[0].tool.key == key


def test_meaning_finds_what_shares_no_word(hybrid):
    assert names(hybrid, "will it rain tomorrow")[0] == "forecast"


@pytest.mark.parametrize(
    ("query", "plain"),
    [
        ("go to example.com.", "go to url example.com."),
        ("open https://a.example/b.pdf", "open url https://a.example/b.pdf"),
        ('show "src/main.py"', 'show "file src/main.py"'),
        (r"print C:\notes\a.txt", r"print file C:\notes\a.txt"),
        ("readFileContents", "read file contents"),
        ("mail ann@example.com on GitHub about my iPhone 1.5", None),
        ("read example.community", None),
    ],
)
def test_a_query_is_put_in_the_words_of_tools(query, plain):
    assert in_plain_words(query) == (plain or query)


def test_each_step_gets_a_tool(index):
    query = "create a new issue in the repository, then send an email and write text to a file"
    assert set(names(index, query, 3)) == {"create_issue", "send_mail", "write_file"}


@pytest.mark.parametrize(
    "query", ["head and neck cancer", "find and replace text", "Paris, France"]
)
def test_a_conjunction_alone_makes_no_step(query):
    assert steps_of(query) == []


def test_confidence_tells_when_nothing_fits(hybrid):
    assert hybrid.search("get the weather for Oslo")[0].confidence >= CONFIDENT
    for query in ("why did the Roman empire fall?", "почему небо голубое"):
        assert all(hit.confidence < CONFIDENT for hit in hybrid.search(query))


def test_a_lone_tool_is_not_confident_for_want_of_rivals(model):
    index = Index(catalog_of(daily=[definition("forecast", "Get the weather for a city.")]))
    assert index.search("what is the weather in Oslo")[0].confidence >= CONFIDENT
    assert index.search("tell me a joke")[0].confidence < CONFIDENT


def test_the_order_of_listing_and_the_cache_change_nothing(catalog, hybrid):
    tools = list(catalog)
    random.Random(1).shuffle(tools)
    Index(Catalog.of(tools[:9]))
    shuffled = Index(Catalog.of(tools))
    for query in ("read an issue", "weather, then send mail"):
        assert shuffled.search(query, 30) == hybrid.search(query, 30)


@given(query=st.text(st.characters(), max_size=40) | st.text("a_.: ,`\ud800", max_size=12))
def test_any_query_gives_distinct_hits_in_falling_order(index, query):
    hits = index.search(query, 4)
    scores = [hit.score for hit in hits]
    assert len({hit.tool.key for hit in hits}) == len(hits) <= 4
    assert scores == sorted(scores, reverse=True)
    assert all(0 <= hit.confidence <= 1 for hit in hits)


def test_nothing_in_gives_nothing_out(index):
    assert index.search("  \n") == []
    assert index.search("issue", keys=[]) == []
    assert index.search("issue", 0) == []
    empty = Index(Catalog())
    assert (empty.search("issue"), empty.notice) == ([], None)


@pytest.mark.parametrize("filler", ["lorem ipsum, ", "x", "a_b.", "天", "and "])
def test_a_name_is_found_after_100_kb_of_text(index, filler):
    assert names(index, filler * 100_000 + " now use send_mail")[0] == "send_mail"


def test_an_unknown_server_is_named(index):
    with pytest.raises(TooltaxError, match="Did you mean 'github'"):
        index.search("issue", server="githb")


def test_one_pair_teaches_a_phrase(learner):
    assert names(learner, "ship my branch")[0] != "create_pull_request"
    pairs = [("ship my branch", "create_pull_request"), ("a", "gone"), ("b", "get_issue")]
    assert learner.learn(pairs) == ["gone", "get_issue"]
    assert names(learner, "ship my branch")[0] == "create_pull_request"
    assert names(learner, "make a branch")[0] == "create_branch"


def test_learning_leaves_an_unused_tool_in_reach(learner, catalog):
    query = "weather in Oslo"
    learner.learn([(query, tool.key) for tool in catalog if tool.name != "forecast"] * 5)
    assert "forecast" in names(learner, query, 3)
    assert names(learner, "forecast")[0] == "forecast"


def test_learning_beside_searches_loses_no_pair(learner, catalog):
    pairs = [(f"codeword{number}", tool.key) for number, tool in enumerate(catalog)]

    def learn_and_search(pair):
        learner.learn([pair])
        return learner.search("read an issue")

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(learn_and_search, pairs))
    assert [learner.search(query)[0].tool.key for query, _ in pairs] == [key for _, key in pairs]


def test_plain_bm25_knows_no_stems_or_synonyms(catalog):
    plain = PlainBm25(catalog)
    assert plain.rank("weather", 5) == ["daily__forecast"]
    assert plain.rank("removing folders", 5) == plain.rank("", 5) == []
