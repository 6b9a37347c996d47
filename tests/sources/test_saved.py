"""Saved lists and folders."""

import json
import subprocess
import sys

import pytest
from hypothesis import given, strategies as st

import tooltax
from tests.clients.support import servers, write
from tests.support import definition, save_list
from tooltax.errors import TooltaxError
from tooltax.sources import SourceRequest, parse_saved, read, resolve

TOOL = definition("get", "Gets a row.", ["id"], id="string")
HEAD = {"name": "get", "description": "Gets a row."}
FUNCTION = HEAD | {"parameters": TOOL["inputSchema"]}
ANTHROPIC = HEAD | {"input_schema": TOOL["inputSchema"]}


def parsed(document):
    return parse_saved(json.dumps(document), "lists/db.json")


def reading(*sources):
    return read(resolve(SourceRequest(tuple(map(str, sources)))))


@pytest.mark.parametrize(
    "document",
    [
        {"tools": [TOOL]},
        [TOOL],
        {"jsonrpc": "2.0", "id": 1, "result": {"tools": [TOOL]}},
        {"format": 1, "servers": [{"name": "db", "tools": [TOOL]}]},
        [ANTHROPIC],
        {"model": "gpt-4o", "messages": [], "tools": [{"type": "function", "function": FUNCTION}]},
        {
            "model": "gpt-4o",
            "instructions": "Be brief.",
            "tools": [{"type": "function", **FUNCTION}],
        },
        {"model": "gpt-4o", "functions": [FUNCTION]},
        {"contents": [], "tools": [{"functionDeclarations": [FUNCTION]}]},
        {"function_declarations": [FUNCTION]},
    ],
)
def test_every_form_gives_the_same_tool(document):
    (server,) = parsed(document).servers
    assert (server.name, server.instructions, server.notices) == ("db", "", ())
    assert [tool.definition for tool in server.tools] == [TOOL]


def test_a_tool_may_name_its_server():
    catalog = parsed([TOOL | {"server": "a"}, TOOL, ANTHROPIC | {"server": "b"}])
    assert [tool.key for tool in catalog] == ["a__get", "db__get", "b__get"]
    assert all(tool.definition == TOOL for tool in catalog)


def test_instructions_are_kept():
    listing = {"instructions": "Read first.", "tools": [TOOL]}
    for document in (listing, {"format": 1, "servers": [listing | {"name": "db"}]}):
        assert parsed(document).servers[0].instructions == "Read first."


@pytest.mark.parametrize(
    ("document", "notice"),
    [
        ({"tools": [TOOL, {"name": "half"}]}, "'half' was left out"),
        ({"tools": [ANTHROPIC, {"type": "web_search_20250305", "name": "web"}]}, "provider hosts"),
        ({"result": {"tools": [TOOL], "nextCursor": "2"}}, "only one page"),
    ],
)
def test_what_is_missing_is_said(document, notice):
    (server,) = parsed(document).servers
    assert len(server.tools) == 1
    assert notice in server.notices[0]
    assert parsed(document).partial == (notice != "provider hosts")


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"format": 2, "servers": []}, "Upgrade tooltax"),
        ({"format": 2, "servers": {}}, "Upgrade tooltax"),
        ({"format": 1, "servers": [{"name": "db"}]}, "server 1 of the snapshot"),
        ({"jsonrpc": "2.0", "error": {"message": "Denied"}}, r"error reply \(Denied\)"),
        ([{"name": "Ada", "description": "An engineer."}], "not a saved list"),
        ({"name": "my-agent", "tools": ["read", "write"]}, "not a saved list"),
        (servers(db="run"), "not a saved list"),
        (None, "not a saved list"),
    ],
)
def test_what_is_no_list_is_refused(document, message):
    with pytest.raises(TooltaxError, match=message):
        parsed(document)


KEYS = st.sampled_from(
    ["tools", "result", "servers", "server", "name", "format", "inputSchema", "type", "function"]
)


@given(
    st.recursive(
        st.none() | st.integers(0, 2) | KEYS | st.just(TOOL),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    )
)
def test_any_json_is_a_catalog_or_a_clear_error(document):
    try:
        assert all(tool.name for tool in parsed(document))
    except TooltaxError as error:
        assert str(error).startswith("lists/db.json")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_in_any_usual_encoding(tmp_path, encoding):
    path = tmp_path / "db.json"
    path.write_bytes(json.dumps([TOOL], indent=2).replace("\n", "\r\n").encode(encoding))
    (server,) = tooltax.load(path).servers
    assert (server.tools[0].definition, server.path) == (TOOL, str(path))


def test_a_folder_launches_nothing_and_hides_nothing(tmp_path):
    save_list(tmp_path / "db.json", [TOOL])
    write(tmp_path / "cut.json", '{"tools": [\n{"name"')
    write(tmp_path / "mcp.json", servers(web="run"))
    write(tmp_path / "tsconfig.json", '// strict\n{"compilerOptions": {}}')
    write(tmp_path / "notes.txt", "not JSON")
    assert resolve(SourceRequest((str(tmp_path),))).live == ()

    result = reading(tmp_path)
    cut, db = result.catalog.servers
    assert (db.status, cut.status, result.catalog.partial) == ("ok", "failed", True)
    assert "line 2" in cut.error
    assert [line.split(":")[0] for line in result.notices] == [
        str(tmp_path / "mcp.json"),
        str(tmp_path / "tsconfig.json"),
    ]


def test_a_folder_without_a_list_is_an_error(tmp_path):
    write(tmp_path / "mcp.json", servers(web="run"))
    with pytest.raises(TooltaxError, match="holds no saved list"):
        tooltax.load(tmp_path)


def test_a_file_named_twice_counts_once(tmp_path):
    path = save_list(tmp_path / "db.json", [TOOL])
    assert len(tooltax.load(path, tmp_path, f"{tmp_path}/./db.json")) == 1


def test_namesakes_get_names_of_their_own(tmp_path):
    paths = [write(tmp_path / folder / "db.json", [TOOL]) for folder in ("new", "old", "x/old")]
    assert [tool.key for tool in tooltax.load(*paths)] == [
        "db__get",
        "db-old__get",
        "db-old-2__get",
    ]


def test_if_nothing_can_be_read_each_reason_is_given(tmp_path):
    first = save_list(tmp_path / "a.json", [{"inputSchema": {}}])
    second = save_list(tmp_path / "b.json", [{"name": "x", "inputSchema": 1}])
    with pytest.raises(TooltaxError, match=r"(?s)a \(failed\).*no name.*b \(failed\).*inputSchema"):
        tooltax.load(first, second)


@pytest.mark.parametrize(
    ("source", "cure"),
    [
        ("githbu.json", "Did you mean 'github.json'"),
        ("cursor", "--client cursor"),
        ("orders", "example:orders"),
        ("example:order", "Did you mean 'orders'"),
        ("npx some-server --key hunter2", "after --"),
        ("mcp.example.com/hunter2", "https://"),
        ("https://:hunter2", "no valid host"),
        ("", "An empty source"),
    ],
)
def test_a_mistyped_source_gets_its_cure(tmp_path, monkeypatch, source, cure):
    monkeypatch.chdir(save_list(tmp_path / "github.json", [TOOL]).parent)
    with pytest.raises(TooltaxError, match=cure) as caught:
        resolve(SourceRequest((source,)))
    assert "hunter2" not in str(caught.value)


def test_saved_lists_load_nothing_heavy(tmp_path):
    code = "import sys, tooltax; tooltax.load(sys.argv[1]); print(*sys.modules)"
    path = save_list(tmp_path / "db.json", [TOOL])
    loaded = subprocess.check_output([sys.executable, "-c", code, path], text=True).split()
    assert not {"mcp", "asyncio", "anyio", "pydantic", "tooltax.clients"} & set(loaded)


def test_real_catalogs(data):
    catalog = tooltax.load(data / "catalogs")
    assert (len(catalog), len(catalog.servers), catalog.partial) == (820, 21, False)
