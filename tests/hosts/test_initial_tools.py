"""The tools of a first request: their form, their size, and that they hold still."""

import json
import os

import pytest
from hypothesis import given

from tests.hosts.support import DEFINITIONS, ONE_PER_API, QUESTIONS, READS, SETUPS, echoes, wanting
from tests.servers.provider import Call, Search, script
from tests.servers.provider_request import Request
from tests.servers.provider_rules import check
from tests.strategies import wild_schemas
from tests.support import catalog_of, definition, run_tooltax, save_list
from tooltax import Policy, Surface, TooltaxError, load
from tooltax.catalog import Catalog, Server
from tooltax.cost import characters
from tooltax.hosts import Host
from tooltax.hosts.exported_tools import export
from tooltax.providers.anthropic.conversation import MessagesDialect

APIS = ("anthropic", "openai-responses", "openai-chat")
EVERYTHING = Policy(access="read-write", mode="static")


def first_request(api, tools):
    history = [{"role": "user", "content": "Hello"}]
    model = "claude-sonnet-5-5" if api == "anthropic" else "local"
    body = {"model": model, "max_tokens": 9, "messages": history, "input": history, "tools": tools}
    return Request(api, body, {})


def test_the_servers_instructions_are_at_hand():
    server = Server.from_definitions("office", DEFINITIONS, instructions="Amounts are in cents.")
    with Host(Catalog((server,)), way="deferred") as host:
        assert host.instructions == "Amounts are in cents."


def test_the_breakpoint_is_on_the_last_tool_that_is_not_deferred():
    with Host(*echoes(), way="deferred", eager=["get_weather"], cache_ttl="1h") as host:
        search, eager, *deferred = host.tools

    assert (search["name"], eager["name"]) == ("find_tools", "get_weather")
    assert eager["cache_control"] == {"type": "ephemeral", "ttl": "1h"}
    assert "cache_control" not in json.dumps([search, *deferred])
    assert all(tool["defer_loading"] for tool in deferred)


def test_the_providers_limits(monkeypatch):
    many = catalog_of(big=[definition(f"tool_{n}", hints=READS) for n in range(129)])
    with pytest.raises(TooltaxError, match="takes 128 tools"):
        export(many, EVERYTHING, "openai-chat", None)
    assert "refuse more than 128" in export(many, EVERYTHING, "openai-chat", "local").notices[0]
    more = catalog_of(big=[definition(f"tool_{n}") for n in range(513)])
    with pytest.raises(TooltaxError, match="takes 512 tools"):
        export(more, EVERYTHING, "openai-chat", "gemini-3.5-flash")
    with Host(many, model="gpt-5.6", way="provider") as host:
        assert {len(space["tools"]) for space in host.tools[1:]} == {9, 3}
    with Host(many, model="gpt-5.6", way="provider", eager=["*"]) as host:
        assert host.way == "static"
    monkeypatch.setattr(MessagesDialect, "max_deferred", 128)
    with Host(many) as host:
        assert host.way == "meta"


@given(wild_schemas)
def test_any_schema_is_made_acceptable(schema):
    catalog = catalog_of(wild=[{"name": "a.b c", "inputSchema": schema}])
    for api in APIS:
        check(first_request(api, export(catalog, EVERYTHING, api, None).tools))


@pytest.mark.parametrize("api", APIS)
def test_real_catalogs_are_accepted_whole_and_deferred_by_99_percent(data, api):
    catalog = load(data / "catalogs")
    static = first_request(api, export(catalog, EVERYTHING, api, "local").tools)
    check(static)
    with Host(
        catalog, api=api, access="read-write", model=None if api == APIS[0] else "gpt-5.6"
    ) as host:
        shown = first_request(api, host.tools).segments[0][1]

    assert len(static.tools) == len(host.toolbox.surface.reachable) > 800
    assert shown < 0.01 * characters(tool.definition for tool in catalog) / 4


def test_a_server_that_shuffles_its_schemas_keeps_the_prefix(data):
    first, second = (load(data / folder / "atlassian.json") for folder in ("catalogs", "restart"))
    assert first.tools != second.tools
    one, other = (export(host, Policy(), "anthropic", None).tools for host in (first, second))
    assert json.dumps(one) == json.dumps(other)


def test_deferred_entries_have_the_fields_of_recorded_requests(data):
    def forms(tools):
        special = (t for t in tools if "defer_loading" in t or "tool_search" in t.get("type", ""))
        return {frozenset(tool.keys() - {"cache_control"}) for tool in special}

    rows = map(json.loads, (data / "token_truth.jsonl").read_bytes().splitlines())
    recorded = forms(
        tool for row in rows if row.get("deferred") for tool in row["request"]["tools"]
    )
    for setup in ("claude-addition", "responses"):
        with Host(*echoes(), **SETUPS[setup]) as host:
            assert set() < forms(host.tools) <= recorded


@pytest.mark.parametrize("setup", [*ONE_PER_API, "claude-static", "responses-hosted"])
def test_a_stored_conversation_outlives_an_upgrade(provider, clients, tmp_path, setup):
    saved = tmp_path / "surface.json"
    provider.model = wanting("get_weather", {"city": "Oslo"}, "weather")
    with Host(*echoes(), eager=["list_invoices"], **SETUPS[setup]) as host:
        chat = host.conversation()
        clients.run(host, chat, QUESTIONS["get_weather"])
        host.save(saved)
        stored = json.dumps(chat.messages)

    upgraded = [
        tool | {"description": f"{tool['description']} Now better."} for tool in DEFINITIONS
    ]
    upgraded = [*upgraded[:4], definition("play_music", "Play music.", hints=READS)]
    search = [] if setup in ("claude-static", "responses-hosted") else [Search("play music")]
    provider.model = script(*search, [Call("find_recipe"), Call("get_weather", {"city": "Rome"})])
    with Host(*echoes(upgraded), saved=saved) as host:
        chat = host.conversation(json.loads(stored))
        assert not chat.pending
        clients.run(host, chat, "Play music")

    assert len({json.dumps(request.tools) for request in provider.requests}) == 1
    assert [event.outcome for event in chat.events[-2:]] == ["unknown", "ok"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("[]", "not a saved surface"), ('{"tools": []}', "not a saved"), ('{"format": 2}', "Upgrade")],
)
def test_a_file_that_is_no_saved_surface(tmp_path, text, cause):
    (tmp_path / "saved.json").write_text(text)
    with pytest.raises(TooltaxError, match=cause):
        Host(*echoes(), saved=tmp_path / "saved.json")


def test_messages_that_load_a_lost_tool_need_their_surface():
    with Host(*echoes(), **SETUPS["claude-addition"]) as host:
        stored = host.conversation().ask(QUESTIONS["get_weather"])
    with (
        Host(*echoes(DEFINITIONS[1:]), **SETUPS["claude-addition"]) as host,
        pytest.raises(TooltaxError, match=r"lacks: get_weather.*`saved`"),
    ):
        host.conversation(stored)


def test_geminis_constraints_hold_on_chat_completions():
    schema = {"type": "object", "properties": {"sort": {"type": "string", "enum": ["", "new"]}}}
    catalog = catalog_of(shop=[{"name": "find", "inputSchema": schema}])
    assert "enum" not in json.dumps(export(catalog, EVERYTHING, None, "gemini-2.5-pro").tools)
    assert "enum" in json.dumps(export(catalog, EVERYTHING, "openai-chat", "gpt-4.1").tools)


def test_export_tells_what_it_renamed():
    assert export(catalog_of(office=DEFINITIONS), EVERYTHING, "anthropic", None).notices[:2] == [
        "Renamed: the tool tracker_issues_list is 'office__tracker.issues/list'.",
        "Renamed: the parameter filter_id of tracker_issues_list is 'filter[id]'.",
    ]


def test_a_surface_of_format_1_opens(tmp_path):
    tools = [{"name": "weather", "input_schema": {"type": "object"}}]
    settings = {"model": "claude-opus-5", "api": "anthropic", "way": "static", "prefetch": "off"}
    record = {
        "format": 1,
        **settings,
        "keys": {"weather": "functions__get_weather"},
        "tools": tools,
    }
    saved = tmp_path / "saved.json"
    saved.write_text(json.dumps(record), encoding="utf-16")
    use = {"type": "tool_use", "id": "1", "name": "weather", "input": {"city": "Oslo"}}
    with Host(*echoes(), saved=saved) as host:
        assert host.tools == tools
        assert "get_weather" in json.dumps(host.conversation().receive({"content": [use]}))
    with pytest.raises(TooltaxError, match="saved for claude-opus-5, not gpt-5"):
        Host(*echoes(), saved=saved, model="gpt-5")


def test_export_prints_what_a_host_sends_in_any_process(tmp_path):
    source = save_list(tmp_path / "office.json", DEFINITIONS)
    with Host(source, way="deferred") as host:
        expected = {"anthropic": host.tools, "mcp": Surface(load(source)).tools}
    for seed, (api, tools) in enumerate(expected.items()):
        environment = os.environ | {"PYTHONHASHSEED": str(seed)}
        done = run_tooltax("export", source, "--api", api, env=environment)
        assert json.dumps(json.loads(done.stdout)) == json.dumps({"tools": tools})
        assert "Next:" in done.stderr
