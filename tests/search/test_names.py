import pytest
from hypothesis import given, strategies as st

from tests.support import catalog_of, definition
from tooltax.search import Index


def found(index, query, **options):
    return [(hit.tool.key, hit.exact) for hit in index.search(query, **options)]


@pytest.mark.parametrize(
    "query",
    [
        "list_issues",
        "listIssues",
        "LIST-ISSUES",
        " list_issues\n",
        "`list_issues`",
        "github__list_issues",
        "github.list_issues",
        "github/listIssues",
        "mcp__github__list_issues",
        "mcp_github_list_issues",
        "mcp__plugin_acme__github__list_issues",
        "mcp__claude_ai_GitHub__list_issues",
        "github list_issues",
        "select:list_issues",
        "Check the weather in Oslo with list_issues.",
        "is listIssues good for sending mail?",
        "请用list_issues查询天气",
    ],
)
def test_a_name_comes_first_in_any_spelling(index, query):
    first = index.search(query)[0]
    assert (first.tool.key, first.exact, first.confidence) == ("github__list_issues", True, 1)


def test_a_shared_name_finds_both_and_a_key_finds_its_own(index):
    assert set(found(index, "get_issue")[:2]) == {
        ("github__get_issue", True),
        ("gitlab__get_issue", True),
    }
    assert [key for key, exact in found(index, "gitlab__get_issue") if exact] == [
        "gitlab__get_issue"
    ]


def test_a_name_under_the_wrong_server_leads_but_is_not_exact(index):
    assert found(index, "gitlab__list_issues")[0] == ("github__list_issues", False)


@pytest.mark.parametrize(
    "query", ["search", "call `search` for the weather", "use the search tool"]
)
def test_a_plain_word_is_a_name_where_it_is_marked_as_one(index, query):
    assert found(index, query)[0] == ("disk__search", True)


@pytest.mark.parametrize(
    "query", ["search for the weather in a city", "search files", "email my YouTube password"]
)
def test_a_plain_word_does_not_capture_a_sentence(index, query):
    assert not any(hit.exact for hit in index.search(query))


@pytest.mark.parametrize(
    "query",
    [
        "get_issue, forecast, send_mail",
        "get_issue forecast send_mail",
        "select:get_issue,forecast,send_mail",
        '["get_issue", "forecast", "send_mail"]',
        "get_issue, forecast and send_mail",
        "get_issue, forecast, no_such_thing, send_mail",
    ],
)
def test_each_name_of_a_list_gets_a_place_before_any_gets_two(index, query):
    names = [hit.tool.name for hit in index.search(query, 3)]
    assert names == ["get_issue", "forecast", "send_mail"]


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("sned_mail", "send_mail"),
        ("creat_isue", "create_issue"),
        ("forcast", "forecast"),
        ("creatPulRequest", "create_pull_request"),
        ("please run delte_directory now", "delete_directory"),
    ],
)
def test_a_misspelt_name_finds_its_tool(index, query, name):
    first = index.search(query)[0]
    assert (first.tool.name, first.exact) == (name, False)
    assert first.confidence == max(hit.confidence for hit in index.search(query))


def test_a_name_gets_past_no_filter(index):
    assert found(index, "get_issue", server="gitlab")[0] == ("gitlab__get_issue", True)
    assert "disk__write_file" not in dict(found(index, "write_file", keys={"disk__search"}))


NAMES = st.text("aB_-. /,天!", min_size=1, max_size=6)


@given(st.dictionaries(NAMES, st.lists(NAMES, min_size=1, max_size=6), min_size=1, max_size=3))
def test_every_tool_is_first_by_its_own_key(servers):
    catalog = catalog_of(**{name: [*map(definition, tools)] for name, tools in servers.items()})
    index = Index(catalog, semantic=False)
    for tool in catalog:
        assert found(index, tool.key, limit=1) == [(tool.key, True)]
