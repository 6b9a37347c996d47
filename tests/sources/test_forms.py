"""Saved lists and request bodies as SDKs, providers and logs write them."""

import json

import pytest
from mcp_types import Icon, ListToolsResult, Tool, ToolAnnotations

import tooltax
from tests.support import definition, run_tooltax, save_list
from tooltax.errors import TooltaxError
from tooltax.sources import parse_saved

TOOL = definition("get", "Gets a row.", ["id"], id="string")
OTHER = definition("put", "Puts a row.", ["id"], id="string")
HEAD = {"name": "get", "description": "Gets a row."}
SCHEMA = TOOL["inputSchema"]
BEDROCK = {"toolSpec": HEAD | {"inputSchema": {"json": SCHEMA}}}
DECLARED = {"functionDeclarations": [HEAD | {"parameters": SCHEMA}]}


def function(tool):
    head = {"name": tool["name"], "description": tool["description"]}
    return {"type": "function", "function": head | {"parameters": tool["inputSchema"]}}


def body(*tools, model="gpt-4o"):
    return {"model": model, "messages": [], "tools": [function(tool) for tool in tools]}


def reply(*tools, **fields):
    return {"jsonrpc": "2.0", "id": 1, "result": {"tools": list(tools), **fields}}


def lines(*documents):
    return "".join(json.dumps(document) + "\n" for document in documents)


def parsed(document):
    return parse_saved(document if isinstance(document, str) else json.dumps(document), "db.json")


def definitions(catalog):
    return [tool.definition for tool in catalog]


def save(path, document):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(document))
    return path


def audited(*arguments):
    return json.loads(run_tooltax("audit", *arguments, "--format=json").stdout)


@pytest.mark.parametrize(
    "document",
    [
        TOOL,
        BEDROCK,
        function(TOOL),
        HEAD | {"input_schema": SCHEMA},
        HEAD | {"args_schema": SCHEMA},
        [HEAD | {"args_schema": SCHEMA["properties"]}],
        [HEAD | {"args": SCHEMA["properties"]}],
        [HEAD | {"inputs": SCHEMA["properties"], "output_type": "string"}],
        {"request": {"body": json.dumps(body(TOOL))}},
        f"event: message\ndata: {{}}\nevent: message\ndata: {json.dumps(reply(TOOL))}",
        [HEAD | {"params_json_schema": SCHEMA}],
        [HEAD | {"inputSchema": {"jsonSchema": SCHEMA}}],
        [HEAD | {"arguments": [{"name": "id", "type": "string", "desc": ""}]}],
        [HEAD | {"parameters": [{"name": "id", "type": "string", "required": True}]}],
        [{"type": "namespace", "name": "rows", "tools": [HEAD | {"parameters": SCHEMA}]}],
        {"tools": {"get": {"description": "Gets a row.", "inputSchema": SCHEMA}}},
        {"tools": [BEDROCK, {"cachePoint": {"type": "default"}}]},
        {"messages": [], "toolConfig": {"tools": [BEDROCK]}},
        {"contents": [], "config": {"tools": [DECLARED]}},
        {"contents": [], "tools": DECLARED, "toolConfig": {"functionCallingConfig": {}}},
        {"input": [{"type": "additional_tools", "tools": [function(TOOL)]}]},
        {"custom_id": "a", "method": "POST", "body": body(TOOL)},
        {"request": {"body": body(TOOL)}, "response": {}},
        {"input": {"inputBodyJson": {"toolConfig": {"tools": [BEDROCK]}}}},
        [body(TOOL), body(TOOL)],
        lines(body(TOOL), body(model="gpt-4o-mini"), body(TOOL)),
        "// Asked twice.\n" + lines(reply(TOOL), reply(TOOL)),
        f"event: message\ndata: {json.dumps(reply(TOOL))}",
        f"HTTP/1.1 100 Continue\r\n\r\nHTTP/2 200 \r\na: b\r\n\r\n{json.dumps(reply(TOOL))}",
        ': ping\r\n\r\nid: 1\r\ndata:\r\n\r\ndata: {"method": "notifications/message"}\r\n\r\n'
        + "".join(f"data:{line}\r\n" for line in json.dumps(reply(TOOL), indent=1).split("\n")),
    ],
    ids=lambda document: str(document)[:50],
)
def test_each_form_gives_the_whole_tool(document):
    catalog = parsed(document)
    assert (definitions(catalog), catalog.servers[0].notices) == ([TOOL], ())
    assert not catalog.partial


def test_the_python_sdks_dump_reads_as_what_it_sends():
    tool = Tool(
        **HEAD,
        input_schema=SCHEMA,
        output_schema={"type": "object", "properties": {"row_id": {"default": None}}},
        annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False),
        icons=[Icon(src="data:,", mime_type="image/png")],
        _meta={"my_key": 1},
    )
    catalog = parsed(ListToolsResult(tools=[tool], next_cursor="2").model_dump_json())
    assert definitions(catalog) == [tool.model_dump(by_alias=True, exclude_none=True)]
    assert catalog.partial


def test_the_nulls_of_geminis_sdk_are_not_counted():
    unset = {"any_of": None, "default": None, "max_items": None}
    schema = {"type": "OBJECT", "properties": {"id": {"type": "STRING", **unset}}, **unset}
    declaration = HEAD | {"parameters": schema | {"required": ["id"]}, "response": None}
    entry = {"function_declarations": [declaration], "google_search": None}
    assert definitions(parsed({"contents": [], "config": {"tools": [entry]}})) == [TOOL]


def test_listed_arguments_are_required_unless_optional():
    tags = {"name": "tags", "type": "array", "items": {"type": "string"}, "optional": True}
    arguments = [{"name": "id", "type": "string", "desc": "The row"}, tags]
    get, now = parsed([HEAD | {"arguments": arguments}, {"name": "now", "description": "Time."}])
    assert get.input_schema == {
        "type": "object",
        "properties": {
            "id": {"type": "string", "description": "The row"},
            "tags": {"type": "array", "items": {"type": "string"}},
        },
        "required": ["id"],
    }
    assert now.input_schema == {"type": "object", "properties": {}}


def test_pages_are_joined_with_the_servers_instructions():
    hello = {"jsonrpc": "2.0", "id": 0, "result": {"instructions": "Read first."}}
    catalog = parsed(lines(hello, reply(TOOL, nextCursor="2"), reply(OTHER)))
    assert (definitions(catalog), catalog.partial) == ([TOOL, OTHER], False)
    assert catalog.servers[0].instructions == "Read first."


def test_tools_may_stand_one_on_each_line():
    assert definitions(parsed(lines(TOOL, OTHER))) == [TOOL, OTHER]


@pytest.mark.parametrize(
    "entry",
    [
        {"someSpec": {"name": "put", "description": "Puts a row."}},
        {"type": "function", "name": "put", "unheardOf": SCHEMA},
        {"toolSpec": {"name": "put", "inputSchema": {"xml": ""}}},
        {"type": "mcp", "server_label": "rows", "server_url": "https://example.com/mcp"},
        {"type": "mcp_toolset", "mcp_server_name": "rows"},
    ],
)
def test_what_cannot_be_read_makes_the_list_partial(entry):
    catalog = parsed({"tools": [function(TOOL), entry]})
    assert (len(catalog), catalog.partial, len(catalog.servers[0].notices)) == (1, True, 1)


def test_no_gate_passes_a_list_of_which_nothing_was_counted(tmp_path):
    path = save_list(tmp_path / "db.json", [{"type": "unheard_of"}])
    assert run_tooltax("audit", path, "--max-tokens=10").returncode == 1
    assert run_tooltax("diff", path, path).returncode == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lines(TOOL, TOOL) + '{"name": "fi', "line 3"),
        (lines(body(TOOL)) + '{"model": "gp\n' + lines(body(TOOL)), "line 2"),
        ('event: message\ndata: {"result": {"tools": [', "line 2"),
        ("event: endpoint\ndata: /messages?id=1\n\n", "holds no message"),
        ('data: {"jsonrpc": "2.0", "error": {"message": "Denied"}}', r"error reply \(Denied\)"),
        ('{"name": "app", "description": "A package.", "version": "1"}', "not a saved list"),
        ('{"name": "db", "description": "", "arguments": ["-v"]}', "not a saved list"),
        ('{"model": "m", "tools": {"db_*": false}, "mcp": {}}', "not a saved list"),
    ],
)
def test_what_is_damaged_or_no_list_is_refused(text, message):
    with pytest.raises(TooltaxError, match=message):
        parsed(text)


def test_the_requests_of_one_agent_count_once_and_saved_lists_add_up(tmp_path):
    logs, changed = tmp_path / "logs", TOOL | {"description": "Reads a row."}
    paths = [save(logs / "1.json", body(TOOL)), save(logs / "2.json", body(changed, OTHER))]
    save_list(logs / "db.json", [TOOL])
    for catalog in (tooltax.load(logs), tooltax.load(*paths, logs / "db.json")):
        assert [tool.key for tool in catalog] == ["db__get", "logs__get", "logs__put"]
        assert catalog.resolve("logs__get").description == "Reads a row."


def test_a_log_whose_requests_differ_says_so():
    (server,) = parsed(lines(body(TOOL), body(OTHER, model="gpt-4.1"))).servers
    assert len(server.tools) == 2
    assert "no one request holds all" in server.notices[0]
    assert "gpt-4.1, gpt-4o" in server.notices[1]


def test_a_body_is_counted_in_its_own_model_unless_another_is_chosen(tmp_path):
    path = save(tmp_path / "body.json", body(TOOL))
    clean = save_list(tmp_path / "db.json", [TOOL])
    own, chosen = audited(path), audited(path, "--model=gemini-2.5-pro")
    assert (own["model"], own["tokens"]) == ("gpt-4o", audited(clean, "--model=gpt-4o")["tokens"])
    assert chosen["model"] == "gemini-2.5-pro"


def test_an_unknown_model_leaves_the_default_and_a_notice():
    catalog = parsed(body(TOOL, model="my-deployment"))
    assert catalog.model is None
    assert "my-deployment" in catalog.servers[0].notices[0]


def test_deferred_tools_are_not_said_to_load_or_advised_to_be_deferred(tmp_path):
    tools = [
        {"name": f"tool_{letter}", "input_schema": SCHEMA, "defer_loading": letter != "a"}
        for letter in "abcdefghijklmnopqrstuvwxyz"
    ]
    path = save(tmp_path / "body.json", {"messages": [], "tools": tools})
    report = audited(path)
    assert report["deferred_tools"] == 25
    assert report["up_front_tokens"] < report["tokens"]
    assert "defer" not in [advice["action"] for advice in report["recommendations"]]
    assert "every request" not in run_tooltax("audit", path).stdout
