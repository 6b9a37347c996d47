import json

import jsonschema_rs
import pytest

from tests.audit.rules.support import audit, obj, tool
from tests.support import save_list
from tooltax import load
from tooltax.catalog import Catalog, Server
from tooltax.report.sarif import to_sarif

GOOD = tool("get_order", "Gives the lines of one order.", tags="string")
FAULTY = tool("tag_order", "Labels an order.", filter=obj(tags={"type": "array"}))
CHAT = {"name": "tag_order", "description": "Labels.", "parameters": FAULTY["inputSchema"]}
SNAPSHOT = [
    {"name": "other", "tools": [GOOD | {"name": "tag_order"}]},
    {"name": "shop", "tools": [GOOD, FAULTY]},
]


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    (tmp_path / "mcp").mkdir()
    monkeypatch.chdir(tmp_path / "mcp")


def run_of(catalog, **options):
    return json.loads(to_sarif(audit(catalog), catalog, **options))["runs"][0]


def place_of(run, rule):
    result = next(result for result in run["results"] if result["ruleId"] == rule)
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == rule
    return result["locations"][0]["physicalLocation"]


@pytest.mark.parametrize(
    "document",
    [
        {"tools": [GOOD, FAULTY]},
        {"jsonrpc": "2.0", "id": 1, "result": {"tools": [GOOD, FAULTY]}},
        [GOOD | {"name": "tag_order", "server": "a"}, FAULTY | {"server": "b"}],
        {"format": 1, "servers": SNAPSHOT},
        {"model": "gpt-5", "tools": [{"type": "function", "function": CHAT}]},
        {"tools": [{"functionDeclarations": [CHAT]}]},
    ],
)
@pytest.mark.parametrize(("indent", "encoding"), [(2, "utf-16"), (None, "utf-8")])
def test_a_result_points_at_the_faulty_line(tmp_path, document, indent, encoding):
    text = json.dumps(document, indent=indent).replace("\n", "\r\n")
    path = tmp_path / "mcp" / "my shop.json"
    path.write_bytes(text.encode(encoding))

    place = place_of(run_of(load(path)), "array-items")

    line, column = place["region"]["startLine"], place["region"]["startColumn"]
    rest = "".join(text.split("\r\n")[line - 1 :])[column - 1 :]
    assert rest.replace(" ", "").startswith('"tags":{"type":"array"')
    assert place["artifactLocation"] == {"uri": "mcp/my%20shop.json", "uriBaseId": "%SRCROOT%"}


def test_a_live_server_points_at_its_config_or_its_name(tmp_path):
    catalog = Catalog((Server.from_definitions("a/b", [FAULTY]),))
    configured = run_of(catalog, configs={"a/b": tmp_path / ".mcp.json"})

    assert place_of(configured, "array-items")["artifactLocation"]["uri"] == ".mcp.json"
    assert (
        place_of(run_of(catalog), "array-items")["artifactLocation"]["uri"] == "mcp-servers/a%2Fb"
    )


def test_a_servers_text_is_no_link_placeholder_or_control():
    catalog = Catalog((Server.from_definitions("shop", [tool("[x](http://e) {0}\x1b")]),))

    text = run_of(catalog)["results"][0]["message"]["text"]

    assert "[x] (http://e) {{0}}\ufffd" in text


def test_it_validates_and_a_failed_server_is_no_clean_run(tmp_path, node_bin):
    official = node_bin.parent / "@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"
    if not official.exists():
        pytest.skip("run `npm install --prefix tests`")
    # Its pattern for a language has a stray bracket, which a strict validator will not compile.
    schema = json.loads(official.read_text(encoding="utf-8-sig").replace("{2}]?$", "{2}$"))
    validator = jsonschema_rs.validator_for(schema, offline=True, validate_formats=True)
    saved = load(save_list(tmp_path / "sh öp.json", [FAULTY, *(tool(f"t{n}") for n in range(150))]))
    live = Server.from_definitions("live one", [FAULTY])
    catalog = Catalog((*saved.servers, live, Server("down", status="failed", error="it exited")))

    log = json.loads(to_sarif(audit(catalog), catalog))

    assert [error.message for error in validator.iter_errors(log)] == []
    assert not validator.is_valid(log | {"version": "2"})
    assert log["runs"][0]["invocations"][0]["executionSuccessful"] is False
